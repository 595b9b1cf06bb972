package juju

import (
	"strings"
	"testing"
	"time"

	"github.com/squall/squall/model/status"
)

func TestSetUpAndTeardown(t *testing.T) {
	p := probe{code: `
if hook in ("install", "ring-relation-created"):
	say(hook, get("relation-ids", "ring"), get("is-leader"))
if "storage" in hook:
	say(hook, env["JUJU_STORAGE_ID"], tool("storage-get", "location"))
`}.play(t, "juju deploy probe; settle; juju remove-application probe").breaks("")
	p.is(p.hooks("probe/0", "pebble", "storage-attached"),
		"install ring-relation-created leader-elected config-changed start data-storage-detaching stop remove")
	p.is(p.said("probe/0"), "install [] True; ring-relation-created ['ring:0'] True; "+
		"data-storage-attached data/0 /srv; data-storage-detaching data/0 /srv")
}

func TestWhatEachRestartKeeps(t *testing.T) {
	keeper := probe{code: `
if hook == "web-pebble-ready" and not tool("state-get", "begun"):
	tool("state-set", "begun=yes")
	for path in ("folder", "/container", "/srv/volume"):
		open(path, "w").close()
	serve()
	pebble("POST", "files", {"action": "make-dirs", "dirs": [{"path": "/workload"}]})
elif hook == "web-pebble-ready":
	kept = [os.path.basename(path) for path in ("folder", "/container", "/srv/volume") if os.path.exists(path)]
	kept += [path for path in ("/workload", "/data/volume") if pebble("GET", "files?action=list&path=" + path)["status-code"] == 200]
	say(*kept, *[service["name"] for service in pebble("GET", "services")["result"]])
	serve()
`}
	const newPod = "stop upgrade-charm config-changed start web-pebble-ready"
	for step, want := range map[string]struct{ hooks, kept string }{
		"kubectl delete pod/probe-0":            {newPod, "volume /data/volume"},
		"juju refresh probe":                    {newPod, "volume /data/volume"},
		"fault container-restart probe/0 charm": {"start web-pebble-ready", "folder volume /workload /data/volume web"},
		"fault container-restart probe/0 web":   {"web-pebble-ready", "folder container volume /data/volume"},
		"fault reboot node":                     {"start web-pebble-ready", "folder volume /data/volume"},
		"fault reboot controller":               {"start web-pebble-ready", "folder container volume /workload /data/volume web"},
	} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			p := keeper.play(t, "juju deploy probe; settle; "+step).breaks("").after(step)
			p.is(p.hooks("probe/0", "leader"), want.hooks)
			p.is(p.said("probe/0"), want.kept)
		})
	}
}

func TestARefreshStopsWithTheOldCodeAndStartsWithTheNew(t *testing.T) {
	saying := func(version string) probe {
		return probe{code: `if hook in ("stop", "upgrade-charm"): say(hook, "` + version + `")`}
	}
	p := saying("old").play(t, "juju deploy probe; settle; juju refresh probe --path ./v2", saying("new")).breaks("")
	p.is(p.said("probe/0"), "stop old; upgrade-charm new")
}

func TestASlowStartKeepsPebbleFromTheFirstHooks(t *testing.T) {
	p := probe{code: `if hook == "start": pebble("GET", "system-info")`}.play(t, "fault slow-start probe/0 1m; juju deploy probe")
	p.breaks("hooks-succeed FileNotFoundError")
	p.is(p.Violations[0].Cause, "charm")
	if stack := p.Violations[0].Stack; !strings.Contains(stack, `File "src/charm.py", line`) {
		t.Errorf("the traceback names no line of the charm:\n%s", stack)
	}
}

var failsOnBlue = probe{code: `
if hook == "config-changed":
	colour = tool("config-get", "colour")
	tool("state-set", "colour=" + colour)
	tool("relation-set", "-r", "0", "colour=" + colour)
	tool("open-port", {"red": "80", "blue": "81", "green": "82"}[colour])
	say(tool("state-get", "colour"))
	sys.exit(colour == "blue")
if hook == "greet":
	say(tool("state-get", "colour"), tool("relation-get", "-r", "0", "colour", unit), tool("opened-ports"))
`}

func TestWritesAreHeldUntilAHookSucceeds(t *testing.T) {
	p := failsOnBlue.play(t, "juju deploy probe; settle; juju config probe colour=blue; wait 3s; juju run probe/0 greet name=a; "+
		"wait 100ms; expect status probe/0 error; juju config probe colour=red; settle; expect status probe/0 active")
	p.breaks("hooks-succeed failed")
	p.is(p.after("juju config").said("probe/0"), "blue; red red 80/tcp; red")
}

func TestAFailedHookIsRetriedLessAndLessOften(t *testing.T) {
	p := failsOnBlue.play(t, "juju deploy probe; settle; juju config probe colour=blue; wait 20m").after("juju config")
	var failedAt, limit time.Duration
	retries := 0
	for _, e := range p.events {
		switch h, _ := e.Fact.(status.Hook); {
		case h.Stage == status.Failed:
			failedAt, limit = e.At, min(max(2*limit, 5*time.Second), 5*time.Minute)
		case h.Stage == status.Begun && limit > 0:
			retries++
			if waited := e.At - failedAt; h.Name != "config-changed" || waited < limit*3/4 || waited > limit+4*time.Second {
				t.Errorf("%s runs %s after the failure, want config-changed after about %s", h.Name, waited, limit)
			}
		}
	}
	if retries < 8 {
		t.Errorf("%d retries in 20 minutes", retries)
	}
}

func TestResolved(t *testing.T) {
	const fails = "juju deploy probe; settle; juju config probe colour=blue; wait 10m; juju config probe colour=green; "
	for _, flag := range []string{"", "--no-retry"} {
		p := failsOnBlue.play(t, fails+"juju resolved probe/0 "+flag+"; wait 8s; expect status probe/0 active; juju resolved probe/0; expect refused")
		p.is(p.after("juju resolved").said("probe/0"), "green")
		skips := 0
		for _, e := range p.events {
			if h, _ := e.Fact.(status.Hook); h.Stage == status.Skipped {
				skips++
			}
		}
		if len(p.Violations) != 1 || (skips == 1) != (flag != "") {
			t.Errorf("resolved %s: %d hooks skipped, %d violations", flag, skips, len(p.Violations))
		}
	}
}

func TestAKilledHookKeepsItsFilesAndLosesItsHeldWrites(t *testing.T) {
	p := probe{code: `
if hook == "config-changed" and tool("config-get", "colour") == "blue":
	say(os.path.exists("tried"), get("state-get"))
	open("tried", "w").close()
	tool("state-set", "tried=yes")
	time.sleep(60)
`}.play(t, "juju deploy probe; settle; juju config probe colour=blue; wait 20s; fault container-restart probe/0 charm").breaks("")
	p.is(p.said("probe/0"), "False {}; True {}")
	p.is(p.after("fault").hooks("probe/0"), "config-changed start web-pebble-ready")
}

func TestARelationsHooks(t *testing.T) {
	p := probe{code: `
if hook == "out-relation-created":
	tool("relation-set", "from=" + unit)
	say(tool("relation-set", "--app", "colour=red"))
if hook.startswith("in-"):
	say(hook[12:], get("relation-list"), len(get("relation-ids", "in")), env.get("JUJU_DEPARTING_UNIT", "-"),
		env["JUJU_REMOTE_UNIT"] and tool("relation-get", "from") or tool("relation-get", "--app", "colour") or "-")
`}.play(t, "juju deploy probe a; juju deploy probe b; settle; juju integrate a:in b:out; settle; juju add-unit b; settle; "+
		"juju deploy probe c; juju integrate a:in c:out; expect refused; settle; juju remove-unit b --num-units 1; settle; juju remove-relation a b").breaks("")
	// A unit can be seen to join before its own relation-created has given its data.
	first, last := "joined ['b/0', 'b/1'] 1 - ", "changed ['b/0', 'b/1'] 1 - b/1; departed ['b/0'] 1 b/1 b/1; departed [] 1 b/0 b/0; broken [] 0 - red"
	if said := p.after("juju add-unit").said("a/0"); !strings.HasPrefix(said, first) || !strings.HasSuffix(said, last) {
		t.Errorf("a/0 has seen %s", said)
	}
	p.is(p.said("b/1"), "ERROR cannot write relation settings")
	leaver := p.after("juju remove-unit").hooks("b/1")
	if strings.Contains(leaver, "ring-relation-broken") || !strings.Contains(leaver, "ring-relation-departed@b/0") ||
		!strings.HasPrefix(leaver, "data-storage-detaching") || !strings.Contains(leaver, "out-relation-broken") {
		t.Errorf("the unit that is scaled away runs %s", leaver)
	}
}

func TestOnlyANetChangeIsHeard(t *testing.T) {
	p := probe{code: `
if hook == "greet":
	for value in tool("action-get", "name").split(","):
		tool("relation-set", "-r", "0", "--app", "word=" + value)
		tool("relation-set", "-r", "0", "word=" + value)
`}.play(t, "juju deploy probe; settle; juju add-unit probe; settle; juju run probe/0 greet name=a; settle; "+
		"juju run probe/leader greet name=b,a; settle").breaks("")
	// The leader hears of its own write to its peers' application data, and never of its own unit's.
	p.is(p.after("juju run").hooks("probe/0"), "ring-relation-changed")
	p.is(p.after("juju run").hooks("probe/1"), "ring-relation-changed ring-relation-changed@probe/0")
}

func TestLeases(t *testing.T) {
	const two = "juju deploy probe; settle; juju add-unit probe; settle; "
	asker := probe{code: `if hook == "config-changed": say(get("is-leader"))`}
	t.Run("a pod that is soon back stays the leader", func(t *testing.T) {
		p := asker.play(t, two+"kubectl delete pod probe-0").breaks("").after("kubectl")
		if hooks := p.hooks("probe/0") + p.hooks("probe/1"); strings.Contains(hooks, "leader-elected") || p.said("probe/0") != "True" {
			t.Errorf("the hooks are %s, and is-leader says %s", hooks, p.said("probe/0"))
		}
	})
	t.Run("a dead leader is replaced once its lease has run out", func(t *testing.T) {
		p := asker.play(t, two+"fault crash-loop pod/probe-0 5m").breaks("").after("fault")
		for _, e := range p.events {
			if h, _ := e.Fact.(status.Hook); h.Name == "leader-elected" && h.Number == 1 {
				if waited := e.At - p.events[0].At; waited < 30*time.Second {
					t.Errorf("probe/1 leads after %s", waited)
				}
				return
			}
		}
		t.Error("probe/1 never leads")
	})
	t.Run("nobody leads while a lease runs out", func(t *testing.T) {
		p := asker.play(t, two+"fault leader-change probe; juju config probe colour=blue").breaks("").after("fault")
		p.is(p.said("probe/0")+" "+p.said("probe/1"), "False False")
		if hooks := p.hooks("probe/0") + p.hooks("probe/1"); strings.Count(hooks, "leader-elected") != 1 {
			t.Errorf("the hooks are %s", hooks)
		}
	})
}

func TestALeaseThatLapsesDuringAHook(t *testing.T) {
	const lapse = "juju deploy probe; settle; juju config probe colour=blue; wait 5s; fault leader-change probe"
	writer := func(condition, seconds string) probe {
		return probe{code: `
if hook == "leader-elected":
	tool("relation-set", "-r", "ring:0", "--app", "colour=blue")
if hook == "config-changed" and tool("config-get", "colour") == "blue" and ` + condition + `:
	time.sleep(` + seconds + `)
	if refusal := tool("relation-set", "-r", "ring:0", "--app", "colour=blue"):
		sys.exit(refusal)
	say("written")
`}
	}
	excused := func(p probed) int { return p.Checked["hooks-succeed"].Excused }
	t.Run("a true is-leader is good for 30 seconds", func(t *testing.T) {
		p := writer(`get("is-leader")`, "25").play(t, lapse).breaks("")
		p.is(p.said("probe/0"), "written")
		if excused(p) != 0 {
			t.Errorf("%d hooks have failed", excused(p))
		}
	})
	t.Run("a write after that is refused, and excused", func(t *testing.T) {
		if p := writer(`get("is-leader")`, "31").play(t, lapse).breaks(""); excused(p) != 1 {
			t.Errorf("%d hooks are excused", excused(p))
		}
	})
	t.Run("also if the unit leads again by the hook's end", func(t *testing.T) {
		p := probe{code: `
if hook == "config-changed" and tool("config-get", "colour") == "blue" and get("is-leader"):
	time.sleep(31)
	if refusal := tool("relation-set", "-r", "ring:0", "--app", "colour=blue"):
		time.sleep(120)
		sys.exit(refusal)
`}
		if p := p.play(t, lapse).breaks(""); excused(p) != 1 {
			t.Errorf("%d hooks are excused", excused(p))
		}
	})
	t.Run("one that had lapsed before the hook is no excuse", func(t *testing.T) {
		writer("True", "0").play(t, "juju deploy probe; settle; fault leader-change probe; juju config probe colour=blue").
			breaks("hooks-succeed failed")
	})
}

func TestSecretsHooks(t *testing.T) {
	p := probe{code: `
if hook == "out-relation-created":
	uri = tool("secret-add", "--label", "own", "--rotate", "daily", "word=first")
	tool("secret-grant", uri)
	tool("relation-set", "uri=" + uri)
if hook == "in-relation-changed" and tool("relation-get", "uri"):
	say(tool("secret-get", tool("relation-get", "uri"), "--label", "theirs", "word"))
if hook == "secret-rotate":
	tool("secret-set", env["JUJU_SECRET_ID"], "word=second")
if hook == "secret-changed":
	say(*[get("secret-get", "--label", env["JUJU_SECRET_LABEL"], *flag)["word"] for flag in ([], ["--peek"], [], ["--refresh"], [])])
if hook == "secret-remove":
	say(env["JUJU_SECRET_LABEL"], env["JUJU_SECRET_REVISION"])
`}.play(t, "juju deploy probe a; juju deploy probe b; juju integrate a:in b:out; settle; wait 25h").breaks("")
	p.is(p.after("wait").hooks("b/0"), "secret-rotate secret-remove")
	p.is(p.said("b/0"), "own 1")
	p.is(p.said("a/0"), "first; first second first second second")
}

func TestAUsersSecret(t *testing.T) {
	p := probe{code: `
if hook in ("config-changed", "secret-changed") and tool("config-get", "key"):
	say(hook, tool("secret-get", "--refresh", tool("config-get", "key")).split()[0])
`}.play(t, "juju deploy probe; juju add-secret mine old=hunter2hunter2; settle; juju config probe key=secret:mine; settle; "+
		"juju grant-secret mine probe; juju config probe size=4; settle; juju update-secret mine new=swordfish; settle; "+
		"juju revoke-secret mine probe; juju update-secret mine newer=x; settle; juju remove-secret mine; juju remove-secret mine; expect refused").breaks("")
	p.is(p.said("probe/0"), "config-changed ERROR; config-changed old:; secret-changed new:")
}

func TestActionsAndExec(t *testing.T) {
	p := probe{code: `
if hook == "greet":
	tool("action-set", "said=" + tool("action-get", "name") * get("action-get")["times"])
	if tool("action-get", "name") == "no": tool("action-fail", "not that")
`}.play(t, "juju deploy probe; settle; juju run probe/0 greet; expect refused; juju run probe/0 greet name=a times=x; expect refused; "+
		"juju run probe/0 greet name=hi; juju run probe/0 greet name=no times=1; juju exec --unit probe/0 -- config-get size; "+
		"settle; expect status probe/0 active").breaks("")
	var tasks []string
	for _, e := range p.events {
		if task, ok := e.Fact.(status.Task); ok {
			tasks = append(tasks, task.String())
		}
	}
	p.is(strings.Join(tasks, "\n"), `task of probe/0 completed: greet return-code="0" said="hihi"
task of probe/0 failed: greet: not that return-code="0" said="no"
task of probe/0 completed return-code="0" stdout="3\n"`)
}

func TestNoticesAndChecks(t *testing.T) {
	p := probe{code: `
if hook == "web-pebble-ready":
	check = {"checks": {"up": {"override": "replace", "tcp": {"port": 80}}}}
	pebble("POST", "layers", {"action": "add", "label": "check", "format": "yaml", "layer": json.dumps(check)})
	pebble("POST", "notices", {"action": "add", "type": "custom", "key": "example.com/hello"})
if hook == "web-pebble-check-failed":
	serve()
if hook.startswith("web-pebble-c"):
	say(hook, env.get("JUJU_NOTICE_KEY") or env["JUJU_PEBBLE_CHECK_NAME"])
`}.play(t, "juju deploy probe").breaks("")
	p.is(p.said("probe/0"), "web-pebble-custom-notice example.com/hello; web-pebble-check-failed up; web-pebble-check-recovered up")
}

func TestALivenessCheckThatIsDownRestartsItsContainer(t *testing.T) {
	p := probe{code: `
if hook == "greet":
	check = {"checks": {"up": {"override": "replace", "level": "alive", "tcp": {"port": 80}}}}
	pebble("POST", "layers", {"action": "add", "label": "check", "format": "yaml", "layer": json.dumps(check)})
`}.play(t, "juju deploy probe; settle; juju run probe/0 greet name=a").breaks("")
	p.is(p.after("juju run").hooks("probe/0", "check"), "web-pebble-ready")
}
