package cli

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/properties/report"
)

var replays = flag.Int("charm-replays", 4, "how many runs of the example charms to make twice")

const (
	smallMetadata = "name: small\npeers: {ring: ring}\nconfig: {options: {colour: {default: red}}}\n"
	// leaks fails once it has put a secret's content everywhere that it can.
	leaks = `
import json, os, subprocess
hook = os.environ["JUJU_HOOK_NAME"]
def tool(*args): return subprocess.run(args, check=True, capture_output=True, text=True).stdout.strip()
def own(): return json.loads(tool("secret-get", "--label", "own", "--format=json"))["word"]
if hook == "leader-elected":
    tool("secret-add", "--label", "own", "word=" + "tell" + "nobody")
if hook == "start":
    word = own()
    tool("relation-set", "-r", "0", "plain=" + word, "admin-password=" + "hush" * 3)
    tool("status-set", "active", word)
    tool("juju-log", "it is " + word)
if hook == "ring-relation-changed" or hook == "update-status":
    raise ValueError(own())
`
)

// withCode is [squall] for a command that needs a sandbox.
func withCode(t *testing.T, args ...string) result {
	t.Helper()
	r := squall(t, args...)
	if strings.Contains(r.stderr, charm.ErrCannotRun.Error()) && os.Getenv("CI") != "true" {
		t.Skip(r.stderr)
	}
	return r
}

func TestCodeRunsOnlyWhenAskedFor(t *testing.T) {
	inFolder(t, "small/charmcraft.yaml", smallMetadata, "small/src/charm.py", "raise SystemExit(1)", "bare/metadata.yaml", "name: bare")
	r := squall(t, "check", "small", "--runs", "2", "--seed", "1").exits(t, exitHeld)
	mustContain(t, r.stderr, "small has code, which is not run: give --charm-code")
	r = withCode(t, "check", "small", "--runs", "1", "--seed", "1", "--charm-code").exits(t, exitViolated)
	mustContain(t, r.stdout, "the install hook of small/0 failed", "Cause:   charm", "--charm-code --seed 1 --only-run 0")
	mustContain(t, r.stderr, "run 0 breaks hooks-succeed. Shrinking it")
	mustContain(t, squall(t, "check", "bare", "--charm-code").exits(t, exitUsage).stderr, "--charm-code needs a sidecar charm that has code")
	mustContain(t, squall(t, "check", "small", "--venv", ".").exits(t, exitUsage).stderr, "--venv needs --charm-code")
}

func TestNoCodeRunsWithoutASandbox(t *testing.T) {
	inFolder(t, "small/charmcraft.yaml", smallMetadata, "small/src/charm.py", "pass")
	command := asProcess(t, "check", "small", "--charm-code")
	command.Env = append(command.Env, "PATH="+t.TempDir())
	output, _ := command.CombinedOutput()
	if code := command.ProcessState.ExitCode(); code != exitBroken {
		t.Errorf("exit code %d: %s", code, output)
	}
	mustContain(t, string(output), charm.ErrCannotRun.Error())
}

func TestTheBundledHintsDoNotApplyToCode(t *testing.T) {
	inFolder(t, "t/metadata.yaml", "name: traefik-k8s", "t/src/charm.py", "pass")
	const args = "check t --seed 1 --runs 4 --commands none --faults reboot --defects service-reset"
	mustContain(t, given(t, args).exits(t, exitViolated).stderr, "makes its Service a LoadBalancer")
	mustLack(t, withCode(t, append(strings.Fields(args), "--charm-code")...).exits(t, exitHeld).stderr, "LoadBalancer")
}

func TestFailOnCharmToleratesWhatABlankCharmMeetsToo(t *testing.T) {
	inFolder(t, "small/charmcraft.yaml", smallMetadata, "small/src/charm.py", "pass", "broken/charmcraft.yaml", smallMetadata,
		"broken/src/charm.py", "1 / 0", "s.yaml", steps("juju deploy small", "juju scale-application small 3"))
	args := []string{"run", "s.yaml", "--charm-code", "--defects", "early-scale-lost", "--format"}
	s := withCode(t, append(args, "json")...).exits(t, exitViolated).summary(t)
	if f := s.Violations[0]; f.Cause != "juju" || f.Tolerated {
		t.Errorf("the finding is %+v", f)
	}
	s = squall(t, append(args, "json", "--fail-on", "charm")...).exits(t, exitHeld).summary(t)
	if s.Verdict != report.Pass || len(s.Violations) == 0 || !s.Violations[0].Tolerated || s.Scenarios[0].Verdict != report.Pass {
		t.Errorf("the summary is %+v", s)
	}
	mustContain(t, squall(t, append(args, "junit", "--fail-on", "charm")...).exits(t, exitHeld).stdout, `failures="0"`, "caused by Juju")
	squall(t, "check", "broken", "--charm-code", "--runs", "1", "--seed", "1", "--fail-on", "charm").exits(t, exitViolated)
	mustContain(t, squall(t, "check", "--fail-on", "juju").exits(t, exitUsage).stderr, "--fail-on")
}

func TestASearchThatRanNoHookIsNoPass(t *testing.T) {
	inFolder(t, "broken/charmcraft.yaml", smallMetadata, "broken/src/charm.py", "1 / 0")
	// This seed's first run destroys the model before the unit has a pod.
	r := withCode(t, "check", "broken", "--charm-code", "--runs", "1", "--seed", "34",
		"--faults", "none", "--commands", "destroy-model").exits(t, exitBroken)
	mustContain(t, r.stdout, "no hook of a charm's code was judged")
}

func TestAPackedCharmsFindingReplaysFromItsFolderAndHoldsNoSecret(t *testing.T) {
	inFolder(t, "small_amd64.charm", packed(map[string]string{
		"metadata.yaml": "name: small\npeers: {ring: ring}", "src/charm.py": "import helper\nexec(helper.CODE)",
		"manifest.yaml": "{}", "venv/helper.py": "CODE = " + strconv.Quote(leaks),
	}))
	r := withCode(t, "check", "small_amd64.charm", "--charm-code", "--seed", "1", "--runs", "1",
		"--faults", "none", "--commands", "none", "--out", "out", "--format", "json")
	f := r.exits(t, exitViolated).summary(t).Violations[0]
	mustContain(t, f.Message+f.Stack+f.Log, "ValueError: redacted", `File "src/charm.py", line 2`, "it is redacted")
	if err := os.Remove("small_amd64.charm"); err != nil {
		t.Fatal(err)
	}
	again := squall(t, "run", filepath.Join(f.Dir, "scenario.yaml")).exits(t, exitViolated)
	mustLack(t, again.stderr, "the trace differs")
	all := r.stdout + r.stderr + again.stdout
	if err := filepath.WalkDir("out", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			all += read(t, path)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	mustContain(t, all, "adds the key admin-password")
	mustLack(t, all, "tellnobody", "hushhushhush")
}

func TestACharmThatIsNotPythonGoesThroughItsDispatch(t *testing.T) {
	inFolder(t, "small/charmcraft.yaml", smallMetadata, "small/dispatch", "#!/bin/sh\nstatus-set active \"$(config-get colour)\"\n",
		"s.yaml", steps("juju deploy small --config colour=blue", "settle", "expect status small/leader active blue"))
	withCode(t, "run", "s.yaml", "--charm-code").exits(t, exitHeld)
}

func TestAnInterfaceLibraryFromPyPI(t *testing.T) {
	charms, _ := filepath.Abs("testdata")
	inFolder(t, "s.yaml", steps("juju deploy certificates ca", "juju deploy certificates web", "juju integrate ca:issue web:request",
		"settle", "fault reboot", "settle", "expect status web/0 active 1 certificates"))
	args := []string{"run", "s.yaml", "--charm-code", "--charms", charms, "--format", "json", "--out", "out"}
	first := withCode(t, args...).exits(t, exitHeld).summary(t)
	if again := squall(t, args...).exits(t, exitHeld).summary(t); again.Digest != first.Digest || len(first.NotModelled) > 0 {
		t.Errorf("the digests are %s and %s, with %q", first.Digest, again.Digest, first.NotModelled)
	}
	trace := read(t, "out/trace.jsonl")
	mustContain(t, trace, "BEGIN CERTIFICATE REQUEST")
	mustLack(t, trace, `PRIVATE KEY-----\n+ MII`)
}

func TestTheExampleCharmsReplayExactlyAcrossProcessesAndJobs(t *testing.T) {
	args := []string{"check", "../../examples/charms/bundle.yaml", "--charm-code", "--seed", "2", "--runs", strconv.Itoa(*replays), "--format", "json"}
	one := withCode(t, append(args, "--jobs", "2")...).exits(t, exitHeld).summary(t)
	output, err := asProcess(t, append(args, "--jobs", "3")...).Output()
	if err != nil {
		t.Fatal(err)
	}
	if other := (result{stdout: string(output)}).summary(t); other.Digest != one.Digest || other.Runs != *replays {
		t.Errorf("the digests are %s and %s", one.Digest, other.Digest)
	}
}
