package printed_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/squall/squall/model/internal/printed"
)

func read(t *testing.T, text string) []*printed.Status {
	t.Helper()
	all, err := printed.Read("f", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func one(t *testing.T, text string) *printed.Status {
	t.Helper()
	all := read(t, text)
	if len(all) != 1 {
		t.Fatalf("found %d statuses", len(all))
	}
	return all[0]
}

// facts lists what every form of a status shows.
func facts(s *printed.Status) []string {
	lines := []string{fmt.Sprint("model ", s.Model.Name, " ", s.Model.Cloud, " ", s.Model.Version, s.Unread)}
	add := func(values ...any) { lines = append(lines, strings.Join(strings.Fields(fmt.Sprintln(values...)), " ")) }
	for _, a := range s.Applications {
		add("app", a.Name, a.Charm, a.Channel, a.Revision, a.Scale, a.Exposed, a.Status.Current, a.Status.Message)
		for _, u := range a.Units {
			add("unit", u.Name, u.Leader, u.Workload.Current, u.Agent.Current, u.Workload.Message)
		}
	}
	for _, r := range s.Relations {
		add("relation", slices.Sorted(slices.Values([]string{fmt.Sprint(r.Ends[0]), fmt.Sprint(r.Ends[1])})))
	}
	for _, v := range s.Storage {
		add("storage", v.ID, v.Unit, v.Status.Current, v.Pool, v.MiB)
	}
	for _, n := range slices.Concat(s.Remotes, s.Offers) {
		add("other", n.Name)
	}
	slices.Sort(lines)
	return lines
}

func sample(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestEveryFormAndPasteGivesTheSameStatus(t *testing.T) {
	want := []string{
		"app db postgresql-k8s 14/stable 1495 3 false waiting installing agent",
		"app front storefront 0 1 true active no backend",
		"model shop microk8s 3.6.14[]", "other loki", "other pg",
		"relation [{db database} {front db}]", "relation [{db peers} {db peers}]", "relation [{front logging} {loki logging}]",
		"storage pgdata/0 db/0 attached kubernetes 2048", "storage pgdata/1 db/1 pending 0", "storage pgdata/2 detached kubernetes 1024",
		"unit db/0 true active idle Primary", "unit db/1 false waiting allocating installing agent", "unit front/0 true active idle",
	}
	table, asYAML := sample(t, "3.6.txt"), sample(t, "3.6.yaml")
	compact, _ := yaml.YAMLToJSON([]byte(asYAML))
	var indented bytes.Buffer
	_ = json.Indent(&indented, compact, "", "\t")
	forms := map[string]string{
		"table": table, "collapsed": regexp.MustCompile(` +`).ReplaceAllString(table, " "),
		"double-spaced": strings.ReplaceAll(table, "\n", "\n\n"),
		"yaml":          asYAML, "json": string(compact) + "\n", "indented json": indented.String() + "\n",
	}
	each := func(prefix string) func(string) string {
		return func(s string) string { return prefix + strings.ReplaceAll(s, "\n", "\n"+prefix) }
	}
	pastes := map[string]func(string) string{
		"plain":   func(s string) string { return s },
		"crlf":    func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"prompts": func(s string) string { return "me@host:~$ juju status\n" + s + "me@host:~$ " },
		"fence": func(s string) string {
			return "The model: it is in error 3 times.\n```\n" + s + "```\nit is in error 3 times\n"
		},
		"colour":   func(s string) string { return strings.ReplaceAll(s, "active", "\x1b[32mactive\x1b[0m") },
		"indented": each("    "), "quoted": each("> "), "ci": each("2026-01-02T10:00:00.1234567Z "),
		"utf-16": func(s string) string {
			s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return s
		},
	}
	for form, text := range forms {
		for paste, change := range pastes {
			t.Run(form+"/"+paste, func(t *testing.T) {
				if diff := cmp.Diff(want, facts(one(t, change(text)))); diff != "" {
					t.Error(diff)
				}
			})
		}
	}
}

func TestLinesCountFromTheTopOfTheFile(t *testing.T) {
	all := read(t, "$ juju status\n"+sample(t, "3.6.txt")+sample(t, "3.6.yaml")+sample(t, "3.6.yaml")+sample(t, "3.6.txt"))
	var lines []int
	for _, s := range all {
		lines = append(lines, s.Application("db").Status.Line)
	}
	table, document := strings.Count(sample(t, "3.6.txt"), "\n"), strings.Count(sample(t, "3.6.yaml"), "\n")
	if want := []int{9, 23 + table, 23 + table + document, 9 + table + 2*document}; !slices.Equal(lines, want) {
		t.Errorf("got %v, want %v", lines, want)
	}
}

func TestOtherTables(t *testing.T) {
	for text, want := range map[string]string{
		"App Version Status Scale Charm Store Rev OS Address Notes\nzk  zk:3 active 2/3 zookeeper jujucharms 7 kubernetes 10.0.0.1 exposed":  "app zk zookeeper 7 3 true active",
		"App Version Status Scale Charm Store Channel Rev OS Address Message\nzk waiting 0/1 zookeeper charmhub edge 7 kubernetes no leader": "app zk zookeeper edge 7 1 false waiting no leader",
		"App  Status  Scale  Charm  Channel  Rev  Address  Message\nzk   active  1      zookeeper  7  no leader":                             "app zk zookeeper 7 1 false active no leader",
		"App Version Status Scale Charm Chan\nzk active 1 zookeeper":                                                                         "app zk zookeeper 0 1 false active",
		"zk  waiting  0/1  zookeeper  3/edge  7  redacted  no  installing agent":                                                             "app zk zookeeper 3/edge 7 1 false waiting installing agent",
		"zk/4*  error  idle  10.1.0.1  hook failed":                                                                                          "app zk 0 1 false",
	} {
		if got := facts(one(t, text))[0]; got != want {
			t.Errorf("%s\ngot  %s\nwant %s", text, got, want)
		}
	}
}

func TestARowThatCannotBeReadIsNoted(t *testing.T) {
	s := one(t, strings.Replace(sample(t, "3.6.txt"), "waiting    1/3", "wait\ning    1/3", 1))
	if !slices.Equal(s.Unread, []int{8, 9}) {
		t.Errorf("got %v", s.Unread)
	}
}

func TestOtherTextHoldsNoStatus(t *testing.T) {
	for _, text := range []string{
		"", "bundle: kubernetes\napplications:\n  a: {charm: b, options: {model: c}}\n", "applications:\n  a: [\n",
		`{"kind": "List", "items": []}`, `{"level": "info", broken`, "the unit is in error 3 times",
	} {
		if all := read(t, text); len(all) != 0 {
			t.Errorf("%q gave %v", text, facts(all[0]))
		}
	}
}

func TestABrokenStatusNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"$ juju status\n{\"model\": {\"name\": \"m\"},\n\"applications\": {\n": "f:3: the JSON is cut short",
		"$ x\nmodel: {name: m}\napplications:\n  a: {scale: many}\n":           "f:4: scale must be a whole number",
		strings.Repeat("a/0 active idle\n", 1001):                              "f:1001: over the limit of 1,000",
	} {
		if _, err := printed.Read("f", []byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestEndsArePairedByInterfaceThenName(t *testing.T) {
	s := one(t, `
model: {name: m}
applications:
  a:
    relations:
      logs: [{related-application: b, interface: loki}]
      metrics: [{related-application: b, interface: scrape}]
      p: [c]
      q: [c]
      same: [c]
      up: [gone]
  b:
    relations:
      in: [{related-application: a, interface: scrape}]
      out: [{related-application: a, interface: loki}]
  c:
    relations: {same: [a], x: [a], y: [a]}
`)
	var got []string
	for _, r := range s.Relations {
		got = append(got, fmt.Sprint(r.Ends, r.Guessed))
	}
	want := []string{
		"[{a logs} {b out}] false", "[{a metrics} {b in}] false", "[{a same} {c same}] false",
		"[{a p} {c x}] true", "[{a q} {c y}] true", "[{a up} {gone }] false",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestPartsKeepAListWithItsKey(t *testing.T) {
	var got []string
	for p := range printed.Parts([]byte("$ x\nitems:\n- a: 1\nkind: List\n- prose\n {\"a\": 1}$ y\n"), []string{"items", "kind"}) {
		got = append(got, fmt.Sprintf("%d %d %s", p.Kind, p.Line, p.Text))
	}
	want := []string{"0 1 $ x\n", "1 2 items:\n- a: 1\nkind: List\n", "0 5 - prose\n", `2 6 {"a": 1}`, "0 6 $ y\n"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
