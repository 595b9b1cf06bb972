package juju

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/sim"
)

const probeMetadata = `
name: probe
containers: {web: {resource: image, mounts: [{storage: data, location: /data}]}}
resources: {image: {type: oci-image}}
storage: {data: {type: filesystem, location: /srv}}
peers: {ring: ring}
provides: {out: link}
requires: {in: {interface: link, limit: 1}}
config: {options: {colour: {default: red}, size: {type: int, default: 3}, key: {type: secret}}}
actions: {greet: {params: {name: {type: string}, times: {type: integer, default: 2}}, required: [name]}}
`

// probePrelude needs no package, so that these tests download nothing.
const probePrelude = `
import http.client, json, os, socket, subprocess, sys, time, urllib.request
hook, unit, env = os.environ["JUJU_DISPATCH_PATH"].split("/")[-1], os.environ["JUJU_UNIT_NAME"], os.environ
def tool(*args):
    done = subprocess.run(args, capture_output=True, text=True)
    return (done.stdout + done.stderr).strip()
def get(*args): return json.loads(tool(*args, "--format=json"))
def say(*parts): tool("juju-log", "--", " ".join(map(str, parts)))
def pebble(method, path, body=None, **headers):
    connection = http.client.HTTPConnection("localhost")
    connection.sock = socket.socket(socket.AF_UNIX)
    connection.sock.connect("/charm/containers/web/pebble.socket")
    connection.request("POST" if body else method, "/v1/" + path, body and json.dumps(body), {"Content-Type": "application/json"})
    return json.load(connection.getresponse())
def serve():
    layer = {"services": {"web": {"override": "replace", "command": "web", "startup": "enabled"}}}
    pebble("POST", "layers", {"action": "add", "combine": True, "label": "web", "format": "yaml", "layer": json.dumps(layer)})
    pebble("GET", "changes/" + pebble("POST", "services", {"action": "replan"})["change"] + "/wait")
def kubernetes(method, path, body=None, kind="application/json"):
    request = urllib.request.Request("https://" + env["KUBERNETES_SERVICE_HOST"] + path, body and json.dumps(body).encode(), {"Content-Type": kind}, method=method)
    try:
        return urllib.request.urlopen(request).status
    except urllib.error.HTTPError as error:
        return error.code
if hook == "start":
    tool("status-set", "active")
`

// probe is a charm that runs some Python in each hook.
type probe struct{ code, script string }

type probed struct {
	*testing.T
	*report.Summary
	events []sim.Event
}

func (p probe) write(t *testing.T, dir string) {
	t.Helper()
	code := probePrelude + strings.ReplaceAll(p.code, "\t", "    ")
	if err := errors.Join(
		os.MkdirAll(filepath.Join(dir, "src"), 0o755), os.WriteFile(filepath.Join(dir, "src", "charm.py"), []byte(code), 0o644),
		os.WriteFile(filepath.Join(dir, "charmcraft.yaml"), []byte(probeMetadata), 0o644),
		os.WriteFile(filepath.Join(dir, "squall.yaml"), []byte(p.script), 0o644),
	); err != nil {
		t.Fatal(err)
	}
}

func mustRunCode(t *testing.T, err error) {
	t.Helper()
	if errors.Is(err, charm.ErrCannotRun) && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// play takes the steps with the probe beside them. Others of the same name lie in the folders v2, v3 and so on.
func (p probe) play(t *testing.T, steps string, later ...probe) probed {
	t.Helper()
	dir := t.TempDir()
	p.write(t, filepath.Join(dir, "probe"))
	for i, other := range later {
		other.write(t, filepath.Join(dir, "v"+string(rune('2'+i))))
	}
	file := "version: 1\ncharm-code: true\nsteps:\n  - " + strings.ReplaceAll(steps, "; ", "\n  - ")
	s, err := ParseScenario(filepath.Join(dir, "s.yaml"), []byte(file), Inputs{}, nil)
	mustRunCode(t, err)
	summary := report.New(1)
	played, err := s.Play(t.Context(), Options{Seed: 1}, summary)
	if err != nil {
		t.Fatal(err)
	}
	return probed{t, summary, played.Recording.Events}
}

// after leaves out the events before a step.
func (p probed) after(step string) probed {
	p.Helper()
	i := slices.IndexFunc(p.events, func(e sim.Event) bool { return e.Fact.Type() == "step" && strings.HasPrefix(e.Fact.String(), step) })
	if i < 0 {
		p.Fatalf("no step %q", step)
	}
	p.events = p.events[i:]
	return p
}

// hooks returns those that a unit has begun, less some whose place is open.
func (p probed) hooks(unit string, without ...string) string {
	var names []string
	for _, e := range p.events {
		h, ok := e.Fact.(status.Hook)
		isLeftOut := func(part string) bool { return strings.Contains(h.Name, part) }
		if ok && h.Stage == status.Begun && h.Unit() == unit && !slices.ContainsFunc(append(without, "update-status"), isLeftOut) {
			names = append(names, strings.TrimSuffix(h.Name+"@"+h.Remote, "@"))
		}
	}
	return strings.Join(names, " ")
}

// said returns what a unit has logged.
func (p probed) said(unit string) string {
	var lines []string
	for _, e := range p.events {
		if line, ok := e.Fact.(sim.Log); ok && strings.HasPrefix(line.Message, unit+": ") {
			lines = append(lines, strings.TrimPrefix(line.Message, unit+": "))
		}
	}
	return strings.Join(lines, "; ")
}

func (p probed) is(got, want string) {
	p.Helper()
	if got != want {
		p.Errorf("\n got: %s\nwant: %s", got, want)
	}
}

// breaks holds the run to one first violation, given as "invariant kind", or to none.
func (p probed) breaks(want string) probed {
	p.Helper()
	got, message := "", ""
	if len(p.Violations) > 0 {
		got, message = p.Violations[0].Invariant+" "+p.Violations[0].Kind, p.Violations[0].Message+"\n"+p.Violations[0].Stack
	}
	if got != want {
		p.Fatalf("the violation is %q, want %q: %s", got, want, message)
	}
	return p
}
