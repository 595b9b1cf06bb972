package juju

import (
	"regexp"
	"strings"
	"testing"

	"github.com/squall/squall/properties/report"
)

const usesServices = `
def ask(action, *names): return pebble("POST", "services", {"action": action, "services": names})["status-code"]
def merge(**service):
	layer = json.dumps({"services": {"api": {"override": "merge", **service}}})
	return pebble("POST", "layers", {"action": "add", "label": "own", "format": "yaml", "combine": True, "layer": layer})["status-code"]
`

func TestAnImagesServiceIsAssumedForACharmThatCallsIt(t *testing.T) {
	for name, code := range map[string]string{"as it is": "pass", "with a layer merged in": `merge(command="api")`} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := probe{script: "workload: {web: {http: [{port: 80, body: here}]}}", code: usesServices + `if hook == "web-pebble-ready": ` + code +
				`; ask("replan"); say(urllib.request.urlopen("http://localhost").read().decode())`,
			}.play(t, "juju deploy probe; settle; fault container-restart probe/0 web").breaks("")
			p.is(p.said("probe/0"), "here; here")
			if p.Verdict != report.Pass || len(p.NotModelled) != 1 {
				t.Errorf("the verdict is %s, with %q", p.Verdict, p.NotModelled)
			}
		})
	}
}

func TestAServiceThatTheCharmHasNotAddedIsItsOwnMistake(t *testing.T) {
	for name, p := range map[string]probe{
		"it adds layers elsewhere":   {code: `def later(container): container.add_layer()`},
		"it has added another":       {code: `if hook == "web-pebble-ready": serve()`},
		"the image is known to lack": {script: `workload: {web: {files: {/var/lib/pebble/default/layers/: ""}}}`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p.code = usesServices + p.code + "\n" + `if hook == "web-pebble-ready": assert ask("start", "api") == 202`
			if played := p.play(t, "juju deploy probe").breaks("hooks-succeed AssertionError"); len(played.NotModelled) > 0 {
				t.Errorf("the gaps are %q", played.NotModelled)
			}
		})
	}
}

func TestWhatHasNoAnswerIsNeverBlamedOnTheCharm(t *testing.T) {
	entry := regexp.MustCompile(`squall\.yaml[^:]*: (.*)$`)
	for name, code := range map[string]string{
		"a request to the workload":        `serve(); urllib.request.urlopen("http://localhost:8080/version")`,
		"an image's layer to replan":       `ask("replan"); assert pebble("GET", "services")["result"]`,
		"an image's service to start":      `assert ask("start", "api") == 202`,
		"an image's service to merge into": `assert merge(environment={"A": "b"}) == 200`,
		"an image's startup":               `merge(command="api"); ask("replan"); assert pebble("GET", "services")["result"][0]["startup"] == "enabled"`,
		"a URL":                            `urllib.request.urlopen("https://example.com/site?page=1")`,
		"a file of the image":              `found = pebble("GET", "files?action=list&path=/etc/web.conf"); assert found["status-code"] == 200, found`,
		"a file of the base":               `open("/etc/lsb-release-of-squall")`,
		"a resource's command":             `assert subprocess.run(["no-such-tool", "list"], capture_output=True).stdout`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			asker := probe{code: usesServices + `if hook == "web-pebble-ready": ` + code}
			p := asker.play(t, "juju deploy probe").breaks("")
			if p.Verdict != report.Inconclusive || len(p.NotModelled) != 1 || !entry.MatchString(p.NotModelled[0]) {
				t.Fatalf("the verdict is %s, with %q", p.Verdict, p.NotModelled)
			}
			asker.script = strings.ReplaceAll(entry.FindStringSubmatch(p.NotModelled[0])[1], `""`, "something")
			if p = asker.play(t, "juju deploy probe"); p.Verdict != report.Pass || len(p.NotModelled) > 0 {
				t.Errorf("with %s the verdict is %s, with %q", asker.script, p.Verdict, p.NotModelled)
			}
		})
	}
}

func TestAMissingCharmLibraryIsToBeFetched(t *testing.T) {
	p := probe{code: "import charms.other.v0.lib"}.play(t, "juju deploy probe").breaks("")
	p.is(strings.Join(p.NotModelled, ""), "probe: its lib lacks charms: run `charmcraft fetch-libs`")
}

func TestAGapDoesNotHideWhatJujuRefuses(t *testing.T) {
	probe{code: `
if hook == "install": subprocess.run(["no-such-tool"])
if hook == "start": subprocess.run(["status-set", "--application", "active"], check=True)
`}.play(t, "juju deploy probe -n 2").breaks("hooks-succeed CalledProcessError")
}

func TestTheWorkloadAnswersOnlyWhileItServes(t *testing.T) {
	p := probe{script: "workload: {web: {http: [{port: 80, body: {version: 1}}]}}", code: `
def ask(host):
	try:
		return json.load(urllib.request.urlopen("http://" + host + "/any"))["version"]
	except OSError as error:
		return type(error.reason).__name__
if hook == "greet":
	before = ask("localhost")
	serve()
	say(before, ask("localhost"), ask(socket.getfqdn()), ask("probe.squall.svc"), ask("probe-7.probe-endpoints"))
`}.play(t, "juju deploy probe; settle; juju run probe/0 greet name=a").breaks("")
	p.is(p.said("probe/0"), "ConnectionRefusedError 1 1 1 gaierror")
}

func TestAScriptedPartner(t *testing.T) {
	p := probe{script: `partners: {in: {app-data: {ports: [1, 2]}, unit-data: {host: "{host}"}, secrets: {login: {user: bob}}}}`, code: `
if hook == "in-relation-changed" and env["JUJU_REMOTE_UNIT"]:
	say(tool("relation-get", "host"), tool("relation-get", "--app", "ports"), tool("secret-get", tool("relation-get", "--app", "login"), "user"))
`}.play(t, "juju deploy probe; juju deploy in-partner db; settle; juju integrate probe db").breaks("")
	said := strings.Split(p.said("probe/0"), "; ")
	p.is(said[len(said)-1], "db-0.db-endpoints.squall.svc.cluster.local [1,2] bob")
}

const patchesItsSet = `
def limit(memory):
	patch = {"spec": {"template": {"spec": {"containers": [{"name": "web", "resources": {"limits": {"memory": memory}}}]}}}}
	return kubernetes("PATCH", "/apis/apps/v1/namespaces/squall/statefulsets/probe", patch, "application/strategic-merge-patch+json")
`

func TestACharmMayReplaceItsOwnPod(t *testing.T) {
	patcher := probe{code: patchesItsSet + `if hook == "config-changed": say(limit("1Gi"))`}
	p := patcher.play(t, "juju deploy probe --trust; settle; fault reboot; settle; juju refresh probe").breaks("")
	if hooks := p.hooks("probe/0"); strings.Count(hooks, "upgrade-charm") != 2 || len(p.NotModelled) > 0 {
		t.Errorf("the hooks are %s, with %q", hooks, p.NotModelled)
	}
	p = patcher.play(t, "juju deploy probe").breaks("")
	p.is(p.said("probe/0"), "403")
	p.is(strings.Join(p.NotModelled, ""), "probe: it may not patch statefulsets.apps, since it is not trusted: deploy it with --trust")
}

func TestAFaultOfTheAPIExcusesTheHookThatItStrikes(t *testing.T) {
	p := probe{code: `if hook == "config-changed": assert kubernetes("GET", "/api/v1/namespaces/squall/services/probe") == 200`}.
		play(t, "juju deploy probe; settle; fault throttle 20s; juju config probe colour=blue").breaks("")
	if checked := p.Checked["hooks-succeed"]; checked.Excused == 0 {
		t.Errorf("no hook was struck: %+v", checked)
	}
}

func TestACharmsChurn(t *testing.T) {
	for name, c := range map[string]struct{ code, breach string }{
		"data that is rewritten as it was": {`if hook == "update-status": tool("relation-set", "-r", "0", "a=b")`, ""},
		"a status that tells the time":     {`if hook == "update-status": tool("status-set", "active", str(time.time()))`, ""},
		"data that tells the time":         {`if hook == "update-status": tool("relation-set", "-r", "0", f"a={time.time()}")`, "no-churn charm-key"},
		"units that answer each other": {
			`if hook == "ring-relation-changed": tool("relation-set", f"n={int(tool('relation-get', 'n') or 0) + 1}")`, "no-churn charm-key",
		},
		"a restart in each update-status": {
			`if hook == "update-status": serve(); pebble("GET", "changes/" + pebble("POST", "services", {"action": "restart", "services": ["web"]})["change"] + "/wait")`,
			"no-churn charm-process",
		},
		"a new limit in each pod": {patchesItsSet + `if hook == "start" and get("is-leader"): limit(f"{int(time.time()) % 9999 + 1}Mi")`, "no-churn charm-object"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			probe{code: c.code}.play(t, "juju deploy probe -n 2 --trust").breaks(c.breach)
		})
	}
}

func TestACharmsEndIsComparedWithWhatItShouldBe(t *testing.T) {
	const writes = `def write(value): tool("relation-set", "-r", "0", "word=" + value)` + "\n"
	for name, c := range map[string]struct{ code, steps, breach string }{
		"a service that is started once": {
			`if hook == "start" and not os.path.exists("done"): serve(); open("done", "w")`, "fault container-restart probe/0 web", "same-end-state charm-missing",
		},
		"an option that is read once": {
			writes + `if hook == "start": write(tool("config-get", "colour"))`, "juju config probe colour=blue", "as-asked charm-differs",
		},
		"an address that is read once": {
			writes + `if hook == "ring-relation-created": write(tool("network-get", "ring", "--bind-address"))`, "fault reboot node", "same-end-state charm-differs",
		},
		"an address that is kept up": {
			writes + `if hook in ("start", "update-status"): write(tool("network-get", "ring", "--bind-address"))`, "fault reboot node", "",
		},
		"a value that is drawn": {
			"import random\n" + writes + `if hook == "start": write(str(random.randrange(10**6)))`, "fault reboot node; juju config probe colour=blue", "",
		},
		"a key that is drawn": {
			"import random\n" + `if hook == "install": tool("state-set", f"key=k{random.randrange(10**6)}")
if hook == "start": tool("relation-set", "-r", "0", tool("state-get", "key") + "=a")`, "juju add-unit probe; fault hook-kill probe/1", "",
		},
		"a status that stop has left": {`if hook == "start" and tool("state-get", "begun"): tool("status-set", "maintenance")
tool("state-set", "begun=" + ("yes" if hook == "start" else tool("state-get", "begun")))`, "kubectl delete pod probe-0", "honest-status stale-progress"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			probe{code: c.code}.play(t, "juju deploy probe; settle; "+c.steps).breaks(c.breach)
		})
	}
}

func TestABlockedCharmMayKeepWhatItHad(t *testing.T) {
	const code = patchesItsSet + `
if hook in ("config-changed", "start"):
	tool("status-set", "active" if tool("config-get", "colour") == "red" else "STATUS")
	if tool("config-get", "colour") == "red":
		tool("relation-set", "-r", "0", "--app", KEYS)
		limit("1Gi")
		kubernetes("POST", "/api/v1/namespaces/squall/configmaps", {"metadata": {"name": "own"}, "data": {"a": "b"}})
`
	for _, c := range []struct{ status, keys, breach string }{
		{"blocked", `"a=b"`, ""}, {"waiting", `"a=b"`, ""}, {"active", `"a="`, "as-asked differs"},
	} {
		t.Run(c.status, func(t *testing.T) {
			t.Parallel()
			probe{code: strings.NewReplacer("STATUS", c.status, "KEYS", c.keys).Replace(code)}.
				play(t, "juju deploy probe --trust; settle; juju config probe colour=blue").breaks(c.breach)
		})
	}
}

func TestALeftoverIsNotJudgedByARunThatAnErrorHasHalted(t *testing.T) {
	const steps = "juju deploy probe; settle; juju config probe colour=green; juju config probe colour=blue; settle; juju config probe colour=red"
	for name, c := range map[string]struct{ green, breach string }{
		"halted":       {"sys.exit(1)", ""},
		"only ignored": {"sys.exit(0)", "as-asked charm-surplus"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// Only a run that gives each step time meets green.
			probe{code: `
if hook == "config-changed":
	if tool("config-get", "colour") == "green": open("green", "w")
	if os.path.exists("green"): ` + c.green + `
	if tool("config-get", "colour") == "blue": tool("secret-add", "--label", "left", "word=over")
`}.play(t, steps).breaks(c.breach)
		})
	}
}

func TestScriptedFilesBelowAMountBeginOnTheVolume(t *testing.T) {
	p := probe{
		script: "workload: {web: {files: {/data/seed: a, /data/folder/: '', /database: b}}}",
		code: `
if hook == "web-pebble-ready":
	paths = ["/data/seed", "/data/folder", "/database"]
	say(*[path for path in paths if pebble("GET", "files?action=list&path=" + path)["status-code"] == 200], os.path.exists("/srv/seed"))
	pebble("POST", "files", {"action": "remove", "paths": [{"path": "/data/seed"}, {"path": "/database"}]})
`,
	}.play(t, "juju deploy probe; settle; kubectl delete pod/probe-0").breaks("")
	p.is(p.said("probe/0"), "/data/seed /data/folder /database True; /data/folder /database False")
}
