package charm_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/sim/secret"
	check "github.com/squall/squall/sim/testdata/documenttest"
)

const bundleHead = "bundle: kubernetes\napplications:\n"

// readBundle reads b.yaml, and checks that each of its charms can be saved.
func readBundle(t *testing.T, texts files, overlays ...string) (*charm.Bundle, error) {
	t.Helper()
	dir := check.Folder(t, texts)
	for i, overlay := range overlays {
		overlays[i] = filepath.Join(dir, overlay)
	}
	b, err := library(t).ReadBundle(filepath.Join(dir, "b.yaml"), overlays...)
	if err != nil {
		return nil, err
	}
	checkBundle(t, b)
	return b, nil
}

// checkBundle checks that the charms can be saved, and that they allow all that the bundle asks of them.
func checkBundle(t *testing.T, b *charm.Bundle) {
	t.Helper()
	charms := map[string]*charm.Charm{}
	for _, app := range b.Applications {
		charms[app.Name] = app.Charm
		checkRoundTrip(t, app.Charm)
		_, err := app.Charm.CheckConfig(app.Config)
		check.OK(t, err)
	}
	for _, ends := range b.Relations {
		x, xEndpoint, _ := strings.Cut(ends[0], ":")
		y, yEndpoint, _ := strings.Cut(ends[1], ":")
		check.Equal(t, charm.Matches(charms[x], xEndpoint, charms[y], yEndpoint), [][2]string{{xEndpoint, yEndpoint}})
	}
}

func TestOverlaysMergeInOrder(t *testing.T) {
	b, err := readBundle(t, files{
		"b.yaml": `series: kubernetes
services:
  one: &base {charm: "cs:~me/thing-7", num_units: 2, options: {a: 1, b: 2, c: 3}, storage: {logs: 1G}}
  two: {<<: *base, channel: edge}
  gone: {charm: other}
relations: [[one, gone]]
---
applications:
  one: {scale: 3, options: {a: 4, b: }}
  gone:
`,
		"o.yaml": "applications:\n  one: {trust: yes, options: {a: 5, my-secret: x}}\n  two: {options: ~, storage: {logs: 2G}}\nrelations: [['one:out', 'two:in'], ['two:in', 'one:out']]",
	}, "o.yaml")
	check.OK(t, err)
	thing := b.Applications[0].Charm
	check.Equal(t, thing.Name, "thing")
	check.Equal(t, b.Applications, []*charm.Application{
		{
			Name: "one", Charm: thing, Scale: 3, Trust: true, Storage: map[string]charm.Directive{"logs": {SizeMiB: 1024}},
			Config: map[string]string{"a": "5", "c": "3", "my-secret": secret.StandIn("x")},
		},
		{Name: "two", Charm: thing, Scale: 2, Channel: "edge", Config: map[string]string{}, Storage: map[string]charm.Directive{"logs": {SizeMiB: 2048}}},
	})
	check.Equal(t, b.Relations, [][2]string{{"one:out", "two:in"}})
	check.Equal(t, thing.Stores, map[string]charm.Store{"logs": {}})
	check.Lines(t, b.Warnings, "no charm at hand for one, two")
}

func TestOverlayRules(t *testing.T) {
	const base = bundleHead + `
  a: {charm: a, scale: 2, expose: true, constraints: mem=1G, options: {x: "1"}}
  b: {charm: b}
saas: {far: {url: other.offer}}
relations: [["a:p", "b:q"], [a, far]]
---
saas: {far: ~}
`
	const a, b, related = "a a 2 false true mem=1G map[x:1]", "b b 0 false false", "a:p b:q"
	for overlay, want := range map[string][]string{
		"{a: {options: {}, scale: 0}, absent: ~}":      {a, b, related},
		"{a: {num_units: 0, options: ~}}":              {"a a 0 false true mem=1G", b, related},
		"{a: {expose: ~, constraints: ~}}":             {"a a 2 false false map[x:1]", b, related},
		"{a: ~}\n---\napplications: {a: {charm: new}}": {b, "a new 0 false false"},
	} {
		merged, err := readBundle(t, files{"b.yaml": base + "applications: " + overlay})
		check.OK(t, err)
		check.Equal(t, outline(merged), want)
		check.Lines(t, merged.NotModelled, `"saas" is not modelled`)
	}
}

func TestBundleCompletesItsCharms(t *testing.T) {
	b, err := readBundle(t, files{"charms/shop/metadata.yaml": sidecarMetadata, "old/metadata.yaml": podspecMetadata, "motd.txt": "hello", "b.yaml": bundleHead + `
  shop: {charm: shop, options: {extra: 1}, storage: {more: 1G}}
  old: {charm: ./old, options: {motd: "include-file://motd.txt"}}
  pg: {charm: pg}
saas: {far: {url: other.offer}}
relations: [["shop:db", pg], ["old:site", "shop:site"], [shop, far]]
`})
	check.OK(t, err)
	check.Equal(t, b.Relations, [][2]string{{"shop:db", "pg:sql"}, {"old:site", "shop:site"}})
	check.Equal(t, b.Applications[2].Charm.Stores, map[string]charm.Store{"data": {}})
	check.Equal(t, b.Applications[1].Config["motd"], "hello")
	check.Lines(t, b.Warnings, "b.yaml:8: relations to other models",
		"assumed option extra, storage more", "assumed option motd, endpoint site", "no charm at hand for pg", `b.yaml:7: "saas" is not modelled`)
}

func TestAmbiguousRelationIsReported(t *testing.T) {
	b, err := readBundle(t, files{
		"a/metadata.yaml": "name: a\nprovides: {p: i, q: i}", "b/metadata.yaml": "name: b\nrequires: {r: i}",
		"b.yaml": bundleHead + "  a: {charm: a}\n  b: {charm: b}\nrelations: [[a, b]]",
	})
	check.OK(t, err)
	check.Lines(t, b.Warnings, "b.yaml:5: the relation is ambiguous: took a:p and b:r")
}

func TestCharmPathIsRelativeToItsOwnFile(t *testing.T) {
	b, err := readBundle(t, files{
		"b.yaml": bundleHead + "  a: {charm: ./src}", "src/metadata.yaml": "name: near",
		"sub/o.yaml": "applications: {b: {charm: ./src}}", "sub/src/metadata.yaml": "name: far",
	}, "sub/o.yaml")
	check.OK(t, err)
	check.Equal(t, []string{b.Applications[0].Charm.Name, b.Applications[1].Charm.Name}, []string{"near", "far"})
}

func TestBundleProblems(t *testing.T) {
	const one = bundleHead + "  a: {charm: a, scale: 1}\n"
	var crowd strings.Builder
	for i := range charm.MaxApplications {
		fmt.Fprintf(&crowd, "  a%d: {charm: a}\n", i)
	}
	for text, want := range map[string]string{
		"":                              "1: the file is empty",
		bundleHead:                      "1: a bundle needs at least one application",
		"applications: {a: {scale: 1}}": "1: this is an overlay",
		"applications: {a: {charm: a}}": "1: this is a machine bundle, since",
		"bundle: Kubernetes\napplications: {a: {charm: a}}": "1: bundle must be one of kubernetes",
		one + "machines: {0: {}}":                           "4: this is a machine bundle",
		one + "---\nmachines: {0: {}}":                      "5: this is a machine bundle",
		one + "services: {b: {charm: b}}":                   "4: services is the old name",
		one + "  b: {scale: 1}":                             "4: application b has no charm",
		one + "  B: {charm: b}":                             `4: "B" is not an application name`,
		one + "  b: {charm: b, scale: -1}":                  "4: the scale must not be negative",
		one + "  b: {charm: b, scale: 9223372036854775807}": "4: the scale must not be negative, and a bundle's units are limited",
		one + "  b: {charm: b, scale: 1, num_units: 1}":     "4: give scale or num_units",
		one + "  b: {charm: b, storage: {s: 1Gi}}":          `4: "1Gi" is not a size`,
		one + "  b: {charm: b, constraints: mem=lots}":      "4: the constraint mem",
		one + "relations: [[a]]":                            "4: a relation must be a list of two ends",
		one + "relations: [[a, a]]":                         "4: a cannot be related to itself",
		one + "relations: [[a, z]]":                         `4: unknown application "z"`,
		one + crowd.String():                                "1: 5001 applications are over the limit of 5000",
	} {
		t.Run(want, func(t *testing.T) {
			_, err := readBundle(t, files{"b.yaml": text})
			check.Problems(t, err, "b.yaml:"+want)
		})
	}
}
