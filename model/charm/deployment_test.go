package charm_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/sim/secret"
	check "github.com/squall/squall/sim/testdata/documenttest"
)

func sampleFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile("../internal/" + path)
	check.OK(t, err)
	return string(data)
}

func outline(b *charm.Bundle) (lines []string) {
	for _, a := range b.Applications {
		line := fmt.Sprintln(a.Name, a.Charm.Name, a.Channel, a.Scale, a.Trust, a.Expose, a.Constraints, a.Config, a.Storage)
		lines = append(lines, strings.Join(strings.Fields(strings.ReplaceAll(line, "map[]", "")), " "))
	}
	for _, r := range b.Relations {
		lines = append(lines, r[0]+" "+r[1])
	}
	return lines
}

func TestStatusIsADeployment(t *testing.T) {
	for _, form := range []string{"3.6.yaml", "3.6.txt"} {
		b, err := readBundle(t, files{
			"b.yaml": "$ juju status\n" + sampleFile(t, "printed/testdata/"+form),
			"o.yaml": "applications: {db: {trust: true, options: {a: b}, constraints: mem=1G}}",
		}, "o.yaml")
		check.OK(t, err)
		check.Equal(t, outline(b), []string{
			"db postgresql-k8s 14/stable 3 true false mem=1G map[a:b] map[pgdata:kubernetes,2048M]",
			"front storefront 1 false true", "db:database front:db",
		})
		check.Equal(t, b.JujuVersion, "3.6.14")
		check.Equal(t, b.Applications[0].Charm.Endpoints["peers"], charm.Endpoint{Role: charm.Peers, Interface: "pg_peers"})
		check.Lines(t, b.NotModelled, "charm revisions", "storage that no unit", "applications of other models", "the one to loki", "offers are")
		check.Lines(t, b.Warnings[:1], "b.yaml:2: juju status does not show config, trust or constraints")
	}
}

func TestWhatAStatusShowsOfItsCharms(t *testing.T) {
	b, err := readBundle(t, files{"charms/shop/metadata.yaml": sidecarMetadata, "b.yaml": `
model: {name: m, type: caas, version: 2.9-rc3}
applications:
  shop: {charm: "cs:~me/shop-3", series: kubernetes, scale: 1, relations: {db: [zk], up: [filtered]}}
  zk: {charm: zookeeper-x, version: "res:image@1234567", scale: 1, units: {zk/0: {provider-id: zk-0}}, relations: {client: [shop]}}
  web: {charm: web, life: dying, units: {web/0: {provider-id: 8c1b4a52-0000-4000-8000-000000000000}}}
  bare: {charm: bare, units: {bare/0: {address: 10.1.0.1, subordinates: {sub/0: {}}}}}
  set: {charm: set, scale: 1, version: "set:1", units: {set/0: {address: 10.1.0.2, provider-id: set-0}}}
  sub: {charm: sub, subordinate-to: [bare]}
storage: {storage: {data/0: {attachments: {units: {zk/0: {}}}}}}
`})
	check.OK(t, err)
	var got []string
	for _, app := range b.Applications {
		got = append(got, fmt.Sprintln(app.Scale, app.Charm.Sidecar, app.Charm.WorkloadKind().Kind, len(app.Charm.Stores)))
	}
	check.Lines(t, got, "1 true StatefulSet 2", "1 false StatefulSet 1", "1 false Deployment 0", "1 true StatefulSet 0",
		"1 false StatefulSet 0", "1 true StatefulSet 1")
	check.Equal(t, b.Applications[1].Charm.Endpoints["client"], charm.Endpoint{Role: charm.Provides, Interface: "sql"})
	check.Equal(t, b.JujuVersion, "2.9.0")
	check.Lines(t, b.Warnings,
		"b.yaml:5: no charm at hand for zk: assumed a stateful podspec charm, since its version is an image", "for web: assumed a stateless",
		"for set: assumed a stateful", "does not show config", "b.yaml:6: web is dying", "bare has units and no scale", "subordinates are not", "filtered is not in the status",
		"no charm at hand for bare, sub")
}

func TestSharedEndpointsKeepTheirNames(t *testing.T) {
	b, err := readBundle(t, files{"b.yaml": `model: {name: m}
applications:
  a: {charm: a, relations: {x: [b]}}
  c: {charm: c, relations: {z: [d]}}
  d: {charm: d, relations: {w: [c, b]}}
  b: {charm: b, relations: {y: [a, d]}}
`})
	check.OK(t, err)
	check.Equal(t, b.Relations, [][2]string{{"a:x", "b:y"}, {"c:z", "d:w"}, {"d:w", "b:y"}})
}

func TestPlanIsADeployment(t *testing.T) {
	b, err := readBundle(t, files{"b.yaml": "$ terraform show -json tfplan\n" + sampleFile(t, "deployment/testdata/plan.json") + "$ "})
	check.OK(t, err)
	check.Equal(t, outline(b), []string{
		"blue storefront edge 2 true true mem=1G map[login:" + secret.StandIn("opensesame") + " motd:include-file://x]",
		"redis-k8s redis-k8s 1 false false", "valkey-k8s valkey-k8s 0 false false",
		"postgresql-k8s postgresql-k8s 1 false false map[pgdata:2048M]", "vault vault 1 false false",
		"blue:db postgresql-k8s:database", "valkey-k8s:storefront blue:storefront", "redis-k8s:backend postgresql-k8s:database", "blue:tls vault:tls",
	})
	check.Lines(t, b.NotModelled,
		"config.key-id is not known until apply", "cache[0]: units is not known", `"resources" is not modelled`, "charm revisions",
		"the one to juju_offer.db", "juju_integration.lost is left out", "offers are", "juju_secret is not", "destroys is left out: juju_application.old")
}

func state(resources ...string) string {
	return `{"format_version": "1.0", "values": {"root_module": {"resources": [` + strings.Join(resources, ",") + `]}}}`
}

func applied(name, more string) string {
	return fmt.Sprintf(`{"address": "juju_application.%s", "type": "juju_application", "name": %[1]q,
		"values": {"name": %[1]q, "charm": [{"name": "shop"}], %s}}`, name, more)
}

func TestSensitiveValuesKeepTheirTypes(t *testing.T) {
	texts := files{
		"shop/metadata.yaml": "name: shop", "shop/config.yaml": "options: {port: {type: int}, login: {type: string}}",
		"b.yaml": state(applied("a", `"config": {"port": "80", "login": "me"}}, "sensitive_values": {"config": true`)),
	}
	b, err := readBundle(t, texts)
	check.OK(t, err)
	check.Equal(t, b.Applications[0].Config, map[string]string{"port": "80", "login": secret.StandIn("me")})
	check.Lines(t, b.Warnings, "the sensitive option port is not masked")

	texts["b.yaml"] = strings.Replace(texts["b.yaml"], `"80"`, `"hidden"`, 1)
	_, err = readBundle(t, texts)
	check.Problems(t, err, `expected int, got "redacted-`)
}

func TestModelsAreNeverMerged(t *testing.T) {
	table := sampleFile(t, "printed/testdata/3.6.txt")
	for _, text := range []string{
		state(applied("db", `"model": "shop"`), applied("other", `"model": "test"`)),
		state(applied("db", `"model_uuid": "1"`), applied("other", `"model_uuid": "2"`),
			`{"mode": "data", "type": "juju_model", "name": "m", "values": {"name": "shop", "uuid": "1"}}`),
		table + strings.NewReplacer("shop", "test", "db", "other").Replace(table),
	} {
		l := library(t)
		_, err := l.ParseBundle("f", []byte(text))
		check.Problems(t, err, "several models: choose one with squall check --model, from shop (applications: ")
		l.UseModel("shop")
		check.Lines(t, l.Unused(), "--model is not used")
		b, err := l.ParseBundle("f", []byte(text))
		check.OK(t, err)
		check.Equal(t, b.Applications[0].Name, "db")
		check.Lines(t, l.Unused())
		check.Lines(t, b.NotModelled[len(b.NotModelled)-1:], "only the model shop is taken")
		l.UseModel("nowhere")
		_, err = l.ParseBundle("f", []byte(text))
		check.Problems(t, err, "--model nowhere is not in the file")
	}
	b, err := library(t).ParseBundle("f", []byte(state(
		applied("vm", `"model": "x", "model_type": "iaas"`),
		applied("db", `"model": "y", "storage": [{"label": "a", "size": "1G", "count": 1}, {"label": "b", "count": 0}]`))))
	check.OK(t, err)
	check.Equal(t, outline(b), []string{"db shop 1 false false map[a:1024M]"})
	check.Lines(t, b.NotModelled, "only the model y is taken, and not x (applications: 1, on machines)")
}

func TestTheLastWholeStatusIsTaken(t *testing.T) {
	table := sampleFile(t, "printed/testdata/3.6.txt")
	b, err := library(t).ParseBundle("f", []byte(table+strings.Replace(table, "1/3", "1/5", 1)+"$ juju status | grep db/\ndb/0 active idle\n"))
	check.OK(t, err)
	check.Equal(t, b.Applications[0].Scale, 5)
}

func TestWhatToRunInstead(t *testing.T) {
	for text, want := range map[string]string{
		"# main\nresource \"juju_application\" \"db\" {\n}":                                   "f:2: this is Terraform source",
		`{"resource": {"juju_application": {}}}`:                                              "f:1: this is Terraform source",
		`{"version": 4, "terraform_version": "1.9.0", "lineage": "x"}`:                        "f:1: this is Terraform's own state file",
		`{"@module": "terraform.ui"}` + "\n" + `{"@module": "terraform.ui"}`:                  "f:1: this is the log of `terraform plan -json`",
		"  # juju_application.db will be created":                                             "f:1: this is Terraform's output for people",
		"PK\x03\x04" + strings.Repeat("\x00", 26) + "tfplan":                                  "f: this is Terraform's binary plan",
		`{"format_version": "1.0"}`:                                                           "f:1: the state is empty",
		`{"format_version": "2.0"}`:                                                           "f:1: not a format of Terraform's",
		`{"format_version": "1.0", "errored": true}`:                                          "f:1: Terraform could not finish",
		"$ x\n" + `{"format_version": "1.0", "values": {`:                                     "f:2: the JSON is cut short",
		state(`{"type": "aws_vpc"}`):                                                          "f:1: Terraform's output has no juju_application",
		state(applied("a", `"trust": "maybe"`)):                                               "f:1: juju_application.a: trust is not of the type",
		state(applied("a", `"units": 1`), applied("a", `"units": 2`)):                         "its model has an application a already",
		state(applied("a", `"units": 50001`)):                                                 "units are limited to 50000",
		state(applied("a", `"placement": "0,1"`)):                                             "this is a machine model",
		"model:\n  type: iaas\napplications: {a: {charm: a}}":                                 "f:2: this is a machine model",
		"App Version Status Scale Charm Store Rev OS Notes\na active 1 a local 1 ubuntu":      "f:1: this is a machine model",
		state(applied("a", `"units": "n/a"`)):                                                 "juju_application.a: units and revision must be numbers",
		"Unit  Workload  Agent  Machine  Public address\na/0  active  idle  0":                "f:1: this is a machine model",
		"Model  Controller  Cloud/Region  Version\nm  c  k8s  3.6.1\n\nModel \"m\" is empty.": "f:1: the model has no applications",
		"- db/0: 10.1.0.1 (agent:idle, workload:active)":                                      "f:1: this form of juju status names no charms",
	} {
		t.Run(want, func(t *testing.T) {
			check.Equal(t, charm.IsDeployment("f", []byte(text)), true)
			_, err := library(t).ParseBundle("f", []byte(text))
			check.Problems(t, err, want)
		})
	}
	dir := check.Folder(t, files{"a/main.tf": "", "a/.docs.yml": "", "b/main.tf": "", "b/pod.yaml": ""})
	check.Problems(t, charm.TerraformFolder(filepath.Join(dir, "a")), "terraform show -json")
	check.OK(t, charm.TerraformFolder(filepath.Join(dir, "b")))
}

func TestOtherFilesAreNoDeployments(t *testing.T) {
	table := sampleFile(t, "printed/testdata/3.6.txt")
	for _, text := range []string{"", "\x00", "containers: []", "me@host:~$ juju deploy db\n" + table, "steps:\n- juju deploy db"} {
		check.Equal(t, charm.IsDeployment("f", []byte(text)), false)
	}
}

func TestNewModelsAreToldApartByTheirReferences(t *testing.T) {
	var planned, configured []string
	for _, name := range []string{"a", "b"} {
		planned = append(planned, applied(name, `"units": 1`),
			fmt.Sprintf(`{"address": "juju_model.%s", "type": "juju_model", "name": %[1]q, "values": {"name": "m%[1]s"}}`, name))
		configured = append(configured,
			fmt.Sprintf(`{"address": "juju_application.%s", "expressions": {"model_uuid": {"references": ["juju_model.%[1]s.uuid"]}}}`, name))
	}
	plan := fmt.Sprintf(`{"format_version": "1.2", "planned_values": {"root_module": {"resources": [%s]}},
		"configuration": {"root_module": {"resources": [%s]}}}`, strings.Join(planned, ","), strings.Join(configured, ","))
	_, err := library(t).ParseBundle("f", []byte(plan))
	check.Problems(t, err, "from ma (applications: 1), mb (applications: 1)")
}
