package script

import (
	"strings"
	"testing"

	"github.com/squall/squall/sim/document"
)

func parse(t *testing.T, text string) (Script, error) {
	t.Helper()
	file, err := document.Parse("squall.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return Read(file.Root()), file.Err()
}

func mustParse(t *testing.T, text string) Script {
	t.Helper()
	s, err := parse(t, text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestABadEntryIsNamedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"workload: {web: {files: {etc/a: x}}}":                 "absolute path",
		"workload: {web: {files: {/: x}}}":                     "absolute path",
		"workload: {web: {exec: [{command: web --version}]}}":  "list of words",
		"workload: {web: {exec: [{command: [a], code: 256}]}}": "from 0 to 255",
		"workload: {web: {exec: [{command: [a], stdot: x}]}}":  "stdot",
		"workload: {web: {http: [{path: /}]}}":                 "port must be",
		"workload: {web: {http: [{port: 80, path: '/a?b'}]}}":  "no query",
		"workload: {web: {http: [{port: 80, status: 99}]}}":    "from 200 to 599",
		"urls: {example.com: {body: x}}":                       "http or https",
		"partners: {db: {units: 0}}":                           "from 1 to 20",
		"relation-data: {db: {units: 1}}":                      "units",
		"options: {colour: []}":                                "expected a value",
	} {
		_, err := parse(t, "# A comment\n"+text)
		if err == nil || !strings.Contains(err.Error(), "squall.yaml:2") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q at line 2", text, err, want)
		}
	}
}

func TestTheLongestCommandAnswers(t *testing.T) {
	web := mustParse(t, "workload: {web: {exec: [{command: [web, check], stdout: long}, {command: [web], stdout: 1.10}]}}").Workload["web"]
	for command, want := range map[string]Text{
		"web": "1.10", "web serve": "1.10", "web check --all": "long", "/usr/bin/web check": "long", "myweb check": "",
	} {
		if got, found := web.Answer(strings.Fields(command)); got.Stdout != want || found != (want != "") {
			t.Errorf("%s: got %q, want %q", command, got.Stdout, want)
		}
	}
}

func TestAPathComesBeforeItsPort(t *testing.T) {
	web := mustParse(t, "workload: {web: {http: [{port: 80, status: 404}, {port: 80, path: /v, body: {n: 1}}]}}").Workload["web"]
	if got, _ := web.Route(80, "/v"); got.Status != 200 || strings.Join(strings.Fields(string(got.Body)), "") != `{"n":1}` {
		t.Errorf("/v: got %v", got)
	}
	if got, _ := web.Route(80, "/other"); got.Status != 404 {
		t.Errorf("/other: got %v", got)
	}
	if got, found := web.Route(81, "/v"); found {
		t.Errorf("another port: got %v", got)
	}
}

func TestTheClosestURLAnswers(t *testing.T) {
	s := mustParse(t, `urls: {"https://a.test/*": {body: any}, "https://a.test/b/*": {body: below}, "https://a.test/b/c": {body: exact}}`)
	for address, want := range map[string]Text{
		"https://a.test/x": "any", "https://a.test/b/x": "below", "https://a.test/b/c/?q=1": "exact", "http://a.test/x": "",
	} {
		if got, found := s.URL(address); got.Body != want || found != (want != "") {
			t.Errorf("%s: got %q, want %q", address, got.Body, want)
		}
	}
}
