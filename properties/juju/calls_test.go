package juju

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestCallsShowTheModel(t *testing.T) {
	t.Parallel()
	c := probe{code: `
if hook == "start":
	tool("open-port", "80")
	tool("application-version-set", "1.2")
	tool("relation-set", "-r", "0", "said=hello")
`}.call(t)
	c.ok("status", "test   k8s", `Model "admin/test" is empty.`)
	c.ok("deploy ./probe -n 2", `Deploying "probe" from local charm "probe", revision 0`, "missing OCI images for: image")
	c.ok("status --format json", `"juju-status":{"current":"allocating","since":"02 Jan 2030 03:00:00Z"}`)
	c.ok("deploy db --channel 14/edge --revision 7 --base ubuntu@24.04", "revision 7 in channel 14/edge on ubuntu@24.04/stable")
	c.ok("integrate probe:in db")
	c.exits(1, "integrate db probe:in", "already exists")
	c.exits(1, "integrate probe:none db", `application "probe" has no "none" relation`)
	c.live.Wait(time.Minute)

	c.ok("status --format json", `"model":{"name":"test","type":"caas","controller":"k8s"`, `"machines":{}`, `"timestamp":"03:01:00Z"`,
		`"charm":"local:probe-0"`, `"charm-origin":"charmhub","charm-name":"db","charm-rev":7`, `"open-ports":["80/tcp"]`, `"version":"1.2"`,
		`"in":[{"related-application":"db","interface":"link","scope":"global"}],"ring":[{"related-application":"probe"`,
		`"workload-status":{"current":"active","since":"02 Jan 2030 03:00:`, `"juju-status":{"current":"idle"`, `"provider-id":"probe-1"`)
	c.ok("status --format yaml", "    version: \"1.2\"\n", "machines: {}\n")
	c.ok("status --relations --storage", "db/0*", "probe:ring  ring", "/srv")
	c.omits("status probe/1 --format json", `"probe-0"`)
	c.omits("status d* --format json", `"probe-0"`)
	c.ok("show-unit probe/0 --endpoint ring --format json", `"opened-ports":["80/tcp"]`, `"probe/1":{"in-scope":true`, `"said":"hello"`)
	c.omits("show-unit probe/0 --endpoint ring", "db/0")
	c.ok("show-status-log probe/0", "running install hook", "workload   active")
	c.ok("show-application probe", "arch: amd64")
	c.ok("storage --format json", `"kind":"filesystem"`)
	c.ok("actions probe --schema", "default: 2")

	c.exits(1, "refresh probe", "requires either --path or --switch")
	c.ok("refresh probe --path probe", `Added local charm "probe", revision 1`)
	c.exits(1, "refresh probe --path probe --resource other=nginx", `unrecognized resource "other"`)
	c.exits(2, "remove-unit probe/1", "do not support removing named units")
	c.ok("remove-unit probe --num-units 1", "scaling down to 1 units")
	c.exits(1, "remove-application none db", "will remove application db", `application "none" not found`)
	c.live.Wait(time.Minute)
	c.omits("status --format json", `"db"`)

	c.exits(2, "status --fromat json", "ERROR option provided but not defined: --fromat")
	c.exits(2, "status --format xml", "unknown format")
	c.exits(2, "stauts", "not a juju command")
	c.lacks("export-bundle", "juju export-bundle")
	c.lacks("upgrade-model --dry-run", "juju upgrade-model")
	c.lacks("integrate probe other.db", "relations between models")
}

func TestCallsRunTasks(t *testing.T) {
	t.Parallel()
	p := probe{code: `
if hook == "greet":
	given = get("action-get")
	tool("action-log", "greeting")
	tool("action-set", "given.all=" + json.dumps(given, sort_keys=True), "given.none=")
	if given["name"] == "no": tool("action-fail", "not that")
	if given["name"] == "slow": time.sleep(90)
	if given["name"] == "crash": sys.exit("oh")
`}
	c := p.call(t)
	c.ok("deploy ./probe")
	c.ok("wait-for unit probe/0")
	c.write("params.yaml", "name: '007'\ntimes: 3\ntext: 'true'\nmore: {list: [1, b]}\n")
	c.ok("run probe/leader greet --params params.yaml more.on=yes --format json", `{"probe/0":{"id":"2","log":["2030-01-02 03:`, ` UTC greeting"]`,
		`{\"more\": {\"list\": [1, \"b\"], \"on\": true}, \"name\": \"007\", \"text\": \"true\", \"times\": 3}","none":""}`,
		`"return-code":0},"status":"completed"`, "Running operation 1 with 1 task\n  - task 2 on unit-probe-0")
	c.ok("run probe/0 greet name=no --string-args", "Action id 4 failed: not that\ngiven:\n")
	c.exits(1, "run probe/0 greet name=crash --format json", `"message":"exit status 1"`, `"stderr":"oh\n"`, "the following task failed")
	c.exits(1, "run probe/0 greet name=slow", "ERROR timed out waiting for results from: unit probe/0")
	c.ok("status", "executing", "(greet)")
	c.ok("show-task 8 --format json", `"status":"running"`)
	c.ok("show-operation 7 --wait 1m", "status: completed")
	for line, want := range map[string]string{
		"probe/7 greet":                `unit "probe/7" not found`,
		"probe/0 wave":                 `action "wave" not defined on unit "probe/0"`,
		"probe/0 greet":                `validation failed: (root) : "name" property is missing and required`,
		"probe/0 greet name=1":         "(root).name : must be of type string, given 1",
		"probe/0 greet name=a times=x": "(root).times : must be of type integer",
	} {
		if out := c.ok("run --format json "+line, "failed to schedule any tasks", want); out != "" {
			t.Errorf("juju run %s prints %s", line, out)
		}
	}
	c.prints(`exec --unit probe/0 -- echo 'a  $b' '|' tr a A`, "A  $b\n")
	c.exits(1, "exec -a probe --format yaml 'config-get size; exit 3'", "return-code: 3", "status: completed", "with return code 3")
	c.exits(1, "exec --machine 0 true", "unable to target machines")
	c.lacks("exec -u probe/0 /charm/bin/pebble plan", "/charm/bin/pebble")
	c.ok("deploy db")
	c.lacks("run db/0 backup", "stand-in")
	c.replays(p)
}

func TestCallsConfigure(t *testing.T) {
	t.Parallel()
	c := probe{code: `if hook == "update-status": say("updated")`}.call(t)
	c.write("options", "probe: {size: 5, colour: green}")
	c.write("colour.txt", "blue\n")
	c.ok("set-model-constraints mem=1G cores=2")
	c.prints("model-constraints --format json", `{"cores":2,"mem":1024}`+"\n")
	c.ok("deploy ./probe --config options --config size=6 --constraints mem=2G --constraints cpu-power=100")
	c.prints("constraints probe", "arch=amd64 cores=2 cpu-power=100 mem=2048M\n")
	c.ok("config probe --format json", `"size":{"default":3,"description":"","source":"user","type":"int","value":6}`,
		`"key":{"description":"","source":"unset","type":"secret"}`, `"type":"bool","value":false`)
	c.ok("config probe colour=@colour.txt trust=true --reset size")
	c.prints("config probe colour", "blue\n\n")
	c.prints("config probe size", "3\n")
	c.prints("config probe trust", "true\n")
	c.ok("config probe --file options")
	c.prints("config probe size", "5\n")
	c.exits(1, "config probe size=big", `ERROR parsing settings for application: option "size" expected int, got "big"`)
	c.exits(1, "config probe szie=1", "unknown option \"szie\"\n")
	c.exits(1, "config probe key=plain", "expected secret")
	c.exits(1, "trust probe", "--scope=cluster")

	updatesIn := func(d time.Duration) int {
		before := strings.Count(strings.Join(c.live.Log(), "\n"), "updated")
		c.live.Wait(d)
		return strings.Count(strings.Join(c.live.Log(), "\n"), "updated") - before
	}
	usual := updatesIn(2 * time.Minute)
	c.ok("model-config update-status-hook-interval=10s logging-config='<root>=DEBUG' own=1", `key "own" is not defined`)
	fast := updatesIn(time.Minute)
	c.ok("model-config --format json", `"update-status-hook-interval":{"Value":"10s","Source":"model"}`, `"test-mode":{"Value":false`)
	c.ok("model-config update-status-hook-interval=1h")
	if slow := updatesIn(30 * time.Minute); usual != 0 || fast < 4 || slow != 0 {
		t.Errorf("update-status ran %d times unasked, %d when fast and %d when slow", usual, fast, slow)
	}
	c.ok("model-config --reset update-status-hook-interval")
	c.prints("model-config update-status-hook-interval", "5m\n")
	c.exits(1, "model-config update-status-hook-interval=soon", "invalid update status hook interval")
	if warnings := strings.Join(c.live.Warnings(), "\n"); !strings.Contains(warnings, "logging-config is not modelled") {
		t.Errorf("the warnings are\n%s", warnings)
	}
}

func TestCallsKeepSecrets(t *testing.T) {
	t.Parallel()
	c := probe{}.call(t)
	c.write("content.yaml", "user: me\npassword#base64: aHVudGVyMg==\n")
	uri := strings.TrimSpace(c.ok("add-secret login --file content.yaml --info first", "secret:"))
	c.exits(1, "add-secret login user=you", "already exists")
	c.ok("show-secret "+uri+" --reveal --format json", `"owner":"<model>","description":"first","name":"login"`,
		`"created":"2030-01-02T03:00:00Z"`, `"content":{"Data":{"password":"hunter2","user":"me"}}`)
	c.ok("deploy ./probe")
	c.ok("grant-secret login probe")
	c.ok("exec -u probe/0 secret-get "+uri, "hunter2")
	c.ok("update-secret login user=you")
	c.ok("update-secret login user=them --name renamed --auto-prune")
	// The unit still reads the first revision.
	c.ok("show-secret renamed --revision 1 --reveal", "user: me", "target: application-probe", "description: first")
	c.exits(1, "show-secret renamed --revision 2", "not found")
	c.ok("exec -u probe/0 -- secret-get --refresh "+uri, "them")
	c.omits("show-secret renamed --revisions", "revision: 1")
	if again := c.ok("add-secret login user=new"); strings.Contains(again, uri) {
		t.Errorf("two secrets have the URI %s", uri)
	}
	c.ok("exec -u probe/0 -- secret-add --owner unit --label own token=abc")
	c.ok("secrets --owner unit-probe-0 --format json", `"owner":"probe/0","label":"own"`)
	c.omits("secrets --owner probe/0", "renamed")
	c.ok("remove-secret " + uri)
	c.exits(1, "show-secret renamed", "not found")
	for _, step := range c.live.played.Steps {
		if strings.Contains(strings.Join(step.Words, " "), "hunter2") {
			t.Errorf("a saved step holds the secret: %q", step.Words)
		}
	}
}

func TestCallsVisitContainers(t *testing.T) {
	t.Parallel()
	p := probe{code: `
if hook == "web-pebble-ready": serve()
if hook == "web-pebble-custom-notice": tool("status-set", "blocked", env["JUJU_NOTICE_KEY"])
`}
	c := p.call(t)
	c.ok("deploy ./probe")
	c.live.Wait(time.Minute)
	c.prints(`ssh ubuntu@probe/0 pwd '; echo "[$JUJU_UNIT_NAME]"; ls -m' /charm/containers`, "/var/lib/juju\n[]\nweb\n")
	c.exits(3, "ssh probe/0 exit 3", "exit code 3")
	c.client.Stdin = []byte("typed\x00")
	c.prints("ssh probe/leader cat", "typed\x00")
	c.client.Stdin = nil

	c.write("up/one", "1\t\r\n")
	c.write("up/in/two", "it's 2")
	c.ok("scp -- -r up probe/0:/srv")
	c.prints("ssh --container web probe/0 cat /data/up/one /data/up/in/two", "1\t\r\nit's 2")
	c.ok("scp --container web up/one probe/0:/etc/web/conf")
	c.ok("scp --container web probe/0:/etc/web down")
	c.holds("down/conf", "1\t\r\n")
	c.ok("scp probe/0:agents/unit-probe-0/charm/src/charm.py .")
	c.holds("charm.py", "def serve")
	c.exits(1, "scp probe/0:/srv/none .", "no such file")
	c.exits(1, "ssh --container web probe/0 cat /data/none", "No such file")
	c.exits(1, "ssh --container db probe/0 ls", "must be one of charm, web")

	c.ok("ssh --container web probe/0 /charm/bin/pebble plan", "command: web")
	c.ok("ssh --container web probe/0 'pebble stop web && pebble services'", "web      enabled  inactive")
	c.exits(1, "ssh --container web probe/0 pebble start none", `service "none" does not exist`)
	c.ok("ssh --container web probe/0 pebble notify example.com/hello a=b", "Recorded notice")
	c.ok(`wait-for unit probe/0 --query 'workload-message=="example.com/hello"'`)
	c.prints("exec -u probe/0 -- PEBBLE_SOCKET=/charm/containers/web/pebble.socket /charm/bin/pebble exec -- ls /data", "up\n")
	c.lacks("ssh --container web probe/0 psql -l", `"psql -l" has no answer`)
	c.lacks("ssh --container web probe/0 cat /etc/os-release", "may hold /etc/os-release")
	c.lacks("scp --container web probe/0:/etc/passwd .", "may hold /etc/passwd")
	c.lacks("ssh probe/0", "no command")
	if gaps := c.live.Gaps(); len(gaps) > 0 {
		t.Errorf("what the user has asked for is held against the charm: %q", gaps)
	}
	c.replays(p)
}

func TestCallsSupplyFileResources(t *testing.T) {
	t.Parallel()
	c := probe{}.call(t)
	c.write("probe/charmcraft.yaml", "name: probe\nresources: {seed: {type: file}}")
	c.write("first.json", "one")
	c.write("second", "two")
	c.exits(1, "deploy ./probe --resource seed=none", `file for resource "seed"`)
	c.ok("deploy ./probe --resource seed=first.json")
	c.prints(`exec -u probe/0 'cat $(resource-get seed)'`, "one\n")
	c.ok("attach-resource probe seed=second")
	c.live.Wait(2 * time.Minute)
	c.prints(`exec -u probe/0 'cat $(resource-get seed)'`, "two\n")
}

func TestCallsNeverSucceedInSilenceOrPanic(t *testing.T) {
	t.Parallel()
	c := probe{}.call(t)
	c.ok("deploy ./probe")
	c.ok("add-secret login user=me")
	c.live.Wait(time.Minute)
	c.write("list.yaml", "[1]")
	commands := strings.Fields(`status show-status-log show-unit show-application storage show-storage run exec actions show-task
		show-operation ssh scp config trust model-config constraints model-constraints set-constraints set-model-constraints deploy refresh
		attach-resource add-unit remove-unit scale-application remove-application integrate remove-relation resolved expose remove-storage
		add-secret update-secret remove-secret grant-secret secrets show-secret`)
	words := append(strings.Fields(`probe probe/0 probe/9 probe/0: probe/0:/tmp login greet list.yaml - -- = a= =b name=[ a.=1 [ 0 -1 @ a=@ data/0
		--file --params --config --resource --reset --format --unit --container --revision --wait --type -n`), "")
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		line := []string{commands[random.IntN(len(commands))]}
		for range random.IntN(5) {
			line = append(line, words[random.IntN(len(words))])
		}
		call, err := instanceOf(c.live.run.Run).Call(c.client, line)
		if err != nil || len(call.Steps) > 0 {
			continue
		}
		if reply := call.Reply(nil); reply.Stdout+reply.Stderr == "" && line[0] != "scp" && !slices.Contains(line, "--file") {
			t.Errorf("juju %q does nothing, and says nothing", line)
		}
	}
}
