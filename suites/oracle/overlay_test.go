package oracle

import (
	"fmt"
	"path/filepath"
	"strings"

	juju "github.com/juju/charm/v12"
)

const (
	nodeMetadata = `summary: s
description: d
storage: {data: {type: filesystem}, logs: {type: filesystem}}
provides: {site: http, metrics: scrape}
requires: {backend: http}
`
	nodeConfig = "options: {string: {type: string}, int: {type: int}, float: {type: float}, boolean: {type: boolean}}"
)

func compareOverlays(c *tally) {
	dir, charms := c.t.TempDir(), map[string]juju.Charm{}
	write(c.t, dir, "note.txt", "a note\n")
	for _, name := range []string{"node", "other"} {
		write(c.t, dir, name+"/metadata.yaml", "name: "+name+"\n"+nodeMetadata)
		write(c.t, dir, name+"/config.yaml", nodeConfig)
		folder, err := readWithJuju(packed(c.t, filepath.Join(dir, name)))
		require(c.t, err)
		charms[name], charms["ch:"+name], charms[filepath.Join(dir, name)] = folder, folder, folder
	}
	for d := range seeded(3000) {
		// An overlay is a file of its own, or a further document of the one before.
		texts := []string{d.base()}
		for range d.IntN(3) {
			if d.oneIn(2) {
				texts = append(texts, d.overlay())
			} else {
				texts[len(texts)-1] += "---\n" + d.overlay()
			}
		}
		var paths []string
		for i, text := range texts {
			paths = append(paths, write(c.t, dir, fmt.Sprint(i, ".yaml"), text))
		}
		c.compareBundles(strings.Join(texts, "# overlay\n"), paths, charms)
	}
}

// block is a mapping with one key on each line.
func block(pairs ...string) (text string) {
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != absent {
			text += pairs[i] + ": " + pairs[i+1] + "\n"
		}
	}
	return text
}

func (d *dice) base() string {
	deployed := func() string {
		return d.application(d.mostly("node|ch:node|./node|other", "-|./missing|node-7|cs:~owner/node"))
	}
	applications := mapping("a", deployed(), "b", deployed(), d.mostly("c", "C"), d.mostly(d.maybe(deployed()), "null"))
	return block(
		"bundle", d.mostly("kubernetes", "-|k8s"),
		"machines", d.mostly("-", "-|-|{'0': {}}"),
		"saas", d.of("-|-|{far: {url: admin/other.far}}"),
		d.of("applications|applications|applications|services"), applications,
		"relations", d.of("-|[[a:site, b:backend]]|[[a:site, b:backend], [b:site, a:backend]]|[[a:backend, b]]"))
}

func (d *dice) overlay() string {
	changed := func() string {
		if d.oneIn(2) {
			return d.of("-|-|-|null|{}")
		}
		return d.application(d.of("-|-|-|other"))
	}
	relation := d.mostly("-|-|-|[[b:site, d:backend]]|[[d:site, a]]|[[a:backend, far:site]]",
		"[[a:site, b:backend]]|[[a, b]]|[[a:site, a:backend]]|[[a:site, b:site]]|"+
			"[[a:metrics, b:backend]]|[[a:db, b:db]]|[[a]]")
	added, saas := d.of("-|-|null"), d.of("-|-|-|{far: null}")
	if strings.Contains(relation, " d:") || strings.Contains(relation, "[d:") {
		added = d.application("node")
	}
	if strings.Contains(relation, "far:") {
		saas = "{far: {url: admin/other.far}}"
	}
	return block(d.mostly("applications", "services"), mapping("a", changed(), "b", d.maybe(changed()), "d", added),
		"saas", saas, "relations", relation)
}

func (d *dice) application(charm string) string {
	// A bundle has several applications, so each must be odd more seldom.
	seldom := func(usual, odd string) string { return d.mostly(usual, usual+"|"+usual+"|"+odd) }
	optionType := d.of("string|int|float|boolean")
	options := mapping(
		optionType, seldom(d.of(values[optionType]+"|null"), oddValues+"|include-file://note.txt|include-base64://note.txt"),
		"trust", d.of("-|-|-|-|-|true"))
	if d.oneIn(40) {
		options = d.of("{colour: red}|{kubernetes-service-type: loadbalancer}|{string: include-file://missing}")
	}
	storage := mapping("data", d.of("-|1G|.5G|null|'kubernetes,1,10G'"), seldom("logs", "pg_logs"), d.of("-|2G"))
	scale, otherScale := "scale", "num_units"
	if d.oneIn(2) {
		scale, otherScale = otherScale, scale
	}
	return mapping(
		"charm", charm,
		"channel", d.of("-|-|stable|1.0/edge|null"),
		"revision", seldom("-", "7"),
		scale, seldom("-|-|0|1|3|0x2|null", `-1|many|"2"`),
		otherScale, seldom("-|-|-|-|-|0", "2"),
		"trust", d.of("-|-|true|false|yes|null"),
		"expose", d.of("-|-|-|true|false|null"),
		"constraints", d.of("-|-|-|mem=1G|cpu-power=200 mem=2G|''|null"),
		"options", d.of("-|null|{}|"+options+"|"+options+"|"+options),
		"storage", d.of("-|-|null|{}|"+storage+"|"+storage))
}
