package oracle

import (
	"slices"
	"strings"

	"github.com/squall/squall/model/charm"
)

func compareMetadata(c *tally) {
	for d := range seeded(4000) {
		text := d.metadata()
		c.compareFiles(text, charm.Files{"metadata.yaml": []byte(text)})
	}
}

func compareOptions(c *tally) {
	for d := range seeded(2000) {
		optionType := d.mostly("string|int|float|boolean|secret|-", "list|Int|null")
		option := mapping("type", optionType, "default", d.value(optionType), "description", d.mostly("text|-", "7"))
		text := "options: " + d.mostly(mapping("size", option), "null|{}|{size: null}|[size]|{size: {}, size: {}}")
		files := charm.Files{"metadata.yaml": []byte("{name: a, summary: s, description: d}"), "config.yaml": []byte(text)}
		c.compareFiles(text, files)
	}
}

func compareExtensions(c *tally) {
	for framework := range strings.FieldsSeq("django expressjs fastapi flask go spring-boot") {
		for _, base := range []string{"ubuntu@24.04", "ubuntu@26.04"} {
			dir := c.t.TempDir()
			write(c.t, dir, "charmcraft.yaml", mapping("name", "a", "summary", "s", "description", "d", "base", base,
				"extensions", "["+framework+"-framework]", "requires", "{login: {interface: oauth}}"))
			c.compareFolder(dir)
		}
	}
}

var values = map[string]string{
	"int":     `0|80|-5|+5|0x10|0X1f|0o17|0b101|010|-010|1_000|1__0|"80"|'010'|"0x10"|9223372036854775807`,
	"float":   `0.5|.5|5.|-1.50|1e3|1.0E-2|1_000.5|3|010|0x10|.inf|-.Inf|.NaN`,
	"boolean": `true|False|yes|NO|on|Off|y|N|"true"|"F"|"1"|t`,
	"secret":  `""|secret:abc|null|-`,
	"string":  `text|two words|""|"80"|"010"|'yes'|"a\nb"|1.2.3|12:30|2020-01-02|!!str 5|é|null|~|-`,
}

const oddValues = `text|80|1.10|true|yes|"yes"|tRuE|1|09|1e3|"0.5"|inf|_1|0x|""|9223372036854775808|[a]|{a: b}|null`

// value is mostly one of an option's type.
func (d *dice) value(optionType string) string {
	if d.oneIn(6) {
		return d.of(oddValues)
	}
	if usual, known := values[optionType]; known {
		return d.of(usual)
	}
	return d.of(values["string"])
}

func (d *dice) metadata() string {
	store := d.mostly("data|data|pg_data|Data|db-0", "my.data|data-")
	pairs := []string{
		"name", d.mostly("shop|shop-k8s|a1", "Shop|shop-1|shop_k8s|-"),
		"summary", d.mostly("text", "-"),
		"description", d.mostly("text", "-|null"),
		"subordinate", d.mostly("-|-|false", "true"),
		"maintainers", d.of("-|[someone]"),
		"storage", mapping(store, d.store(), "DATA", d.mostly("-", "-|-|-|{type: filesystem}")),
		"resources", mapping(
			"image", d.mostly("{type: oci-image}|{type: oci-image, upstream-source: a/b}", "{type: docker}|{filename: a}|-"),
			"licence", d.mostly("-|{filename: a.txt}|{type: file, filename: a}", "{type: file}|{filename: a/b}")),
		"provides", d.mostly(d.maybe(mapping(d.mostly("site|web_ui", "db|juju-site"), d.endpoint())), "null|[site]"),
		"requires", d.maybe(mapping("db", d.endpoint())),
		"peers", d.maybe(mapping("ring", d.endpoint())),
	}
	podspec := []string{
		"series", d.mostly("[kubernetes]", "-|[focal]|[focal, kubernetes]|kubernetes|[]"),
		"min-juju-version", d.mostly("-|2.7.0|2.8-beta1|2.9.49|'3.4.3'", "2.8|'2.8'|new"),
		"deployment", d.maybe(mapping(
			"type", d.mostly("-|stateless|stateful|daemon", "job"),
			"service", d.mostly("-|cluster|loadbalancer|external|omit", "nodeport"),
			"mode", d.mostly("-|workload|operator", "both"))),
	}
	sidecar := []string{
		"assumes", d.mostly(d.maybe(d.requirements(2)), "k8s-api|null|{juju: 3}"),
		"charm-user", d.mostly("-|-|root|sudoer|non-root", "nobody"),
		"containers", d.maybe(mapping(d.mostly("web|web_app|web-1", "Web|web.app"), d.container(store))),
	}
	switch {
	case d.oneIn(25):
		return mapping(slices.Concat(pairs, podspec, sidecar)...)
	case d.oneIn(3):
		return mapping(slices.Concat(pairs, podspec)...)
	}
	return mapping(slices.Concat(pairs, sidecar)...)
}

func (d *dice) store() string {
	size := d.of("1|512|1.5|.5|5.|0.001|0|010") + d.of("M|G|T|MB|GB|GiB|TiB")
	return mapping(
		"type", d.mostly("filesystem|filesystem|filesystem|block", "-|disk"),
		"location", d.of("-|-|-|/srv"),
		"minimum-size", d.mostly(d.maybe(size), `"100"|100|1Gi|1g|1K|1 G|-1G|G|.G|1.2.3G|1e3M|1P|8E|1Z`),
		"read-only", d.mostly(`-|-|true|false|yes|"true"`, `"yes"|maybe`),
		"shared", d.of("-|-|-|false|true"),
		"multiple", d.maybe(mapping("range", d.mostly("1|2|0x1|0-1|00-1|0-|0+|1-|1+|1-3|2-4", `0|"1"|0-0|-1|many|1..3|-`))))
}

func (d *dice) container(store string) string {
	id := func() string { return d.mostly(`-|-|-|0|999|10000|584792|0x10|"170"`, "1000|9999|-1|root|4294967296") }
	mount := func() string {
		return mapping("storage", d.mostly(store, "other|-"), "location", d.mostly("/srv|/var/lib/a", "-"))
	}
	return mapping("resource", d.mostly("image|image|image|-", "licence|other"), "uid", id(), "gid", id(),
		"mounts", d.maybe(d.list(2, mount)))
}

func (d *dice) endpoint() string {
	name := d.mostly("http|sql_client", "juju-info|null|''")
	if d.oneIn(3) {
		return name
	}
	return mapping("interface", name, "limit", d.mostly("-|1|null", "many"), "optional", d.of("-|true"),
		"scope", d.mostly("-|global|container", "local"))
}

func (d *dice) requirements(depth int) string {
	return d.list(3, func() string {
		switch {
		case depth > 0 && d.oneIn(3):
			return mapping(d.mostly("any-of|all-of", "one-of"), d.mostly(d.requirements(depth-1), "null|juju"))
		case d.oneIn(3):
			return d.mostly("k8s-api|k8s-api|juju|k8s-api >= 1.25|lxd", "K8s|x|3|null|[juju]|{any-of: [], all-of: []}")
		}
		return "juju" + d.mostly(" >= | < |>=|  <", " > | <= | == | ") +
			d.mostly("2.9|2.9.49|3|3.4.3|3.5|3.6-beta1|3.6-rc|3.4.2.1|4.0.0", "3.x|v3|3.|3.6.0-rc1")
	})
}
