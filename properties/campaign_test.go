package properties_test

import (
	"context"
	"errors"
	"flag"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/properties/report"
)

// childRole is set for a copy of the test binary that a test has started, and for that one's workers.
const childRole = "SQUALL_TEST_CHILD"

func child(t *testing.T, role string, environment ...string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	command.Env = slices.Concat(os.Environ(), []string{childRole + "=" + role, "TMPDIR=" + t.TempDir()}, environment)
	return command
}

func panicsWhenBad(t *testing.T) properties.Subject {
	return copier(t, whenBad(func(context.Context, client.Client) { panic("boom") }))
}

func runFolders(t *testing.T, dir string) []string {
	t.Helper()
	found, err := filepath.Glob(filepath.Join(dir, "*", report.ScenarioFile))
	must(t, err)
	return found
}

func mustHold(t *testing.T, path string, texts ...string) {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	mustSay(t, errors.New(string(content)), texts...)
}

// heldOnceSaved stands still in the first run after a finding has been saved, with a connection open to the address.
func heldOnceSaved(t *testing.T, address string) properties.Subject {
	s, out := panicsWhenBad(t), filepath.Join(os.Getenv("SQUALL_OUT"), t.Name())
	s.Prepare = func(*properties.Cluster) error {
		if address == "nobody" || len(runFolders(t, out)) == 0 {
			return nil
		}
		connection, err := net.Dial("tcp", address)
		if err == nil {
			_, err = io.ReadAll(connection)
		}
		return err
	}
	return s
}

func TestASearchThatIsKilledLosesNoFinding(t *testing.T) {
	if address := os.Getenv(childRole); address != "" {
		properties.Check(t, heldOnceSaved(t, address))
		return
	}
	for _, jobs := range []string{"", "1"} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		shared := t.TempDir()
		out, environment := filepath.Join(shared, t.Name()), []string{"SQUALL_OUT=" + shared, "SQUALL_JOBS=" + jobs}
		var said strings.Builder
		search := child(t, listener.Addr().String(), environment...)
		search.Stdout = &said
		must(t, search.Start())
		ended := make(chan error, 1)
		go func() { ended <- errors.Join(search.Wait(), listener.Close()) }()
		shrinking, err := listener.Accept()
		if err != nil {
			t.Fatalf("it ended with %v before it shrank:\n%s", <-ended, &said)
		}
		must(t, search.Process.Kill())
		mustSay(t, <-ended, "killed")
		// This waits for the end of whichever process was playing: a worker must go with its parent.
		_, _ = io.ReadAll(shrinking)
		must(t, shrinking.Close())

		mustSay(t, errors.New(said.String()), "squall: searching with seed 1, up to 25 runs", "breaks no-panic", "squall: shrinking run")
		saved, err := report.ReadCampaign(out)
		must(t, err)
		found := saved.Summary().Violations
		if len(found) != 1 || !found[0].Unshrunk || saved.Ended {
			t.Fatalf("with SQUALL_JOBS=%s it left %+v", jobs, found)
		}
		mustHold(t, filepath.Join(found[0].Dir, report.ScenarioFile), "set configmap/a bad")
		mustHold(t, filepath.Join(found[0].Dir, "trace.jsonl"), "boom")
		mustHold(t, filepath.Join(out, "junit.xml"), `failures="1"`)
		if jobs == "" {
			continue
		}

		output, _ := child(t, "nobody", environment...).CombinedOutput()
		mustSay(t, errors.New(string(output)), "going on with the campaign", "is shrunk to", "Shrunk from run", "FAIL: 1 violation")
		if left := runFolders(t, out); len(left) != 1 || filepath.Dir(left[0]) == found[0].Dir {
			t.Errorf("the shrunk steps should have replaced %s, and there is %q", found[0].Dir, left)
		}
	}
}

func TestOnlyTheSameSearchIsResumed(t *testing.T) {
	s, rights := copier(t, nil), filepath.Join(t.TempDir(), "role.yaml")
	allow := func(verbs string) {
		must(t, os.WriteFile(rights, []byte(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: r},
  rules: [{apiGroups: ["*"], resources: ["*"], verbs: [`+verbs+`]}]}`), 0o600))
	}
	// afterAKill asks for one run of a folder that holds an unfinished campaign.
	afterAKill := func() int {
		saved, err := report.ReadCampaign(s.Out)
		must(t, err)
		saved.Ended, s.Runs = false, 1
		must(t, saved.Save(s.Out, saved.Summary()))
		summary, err := properties.Explore(t, s)
		must(t, err)
		return summary.Runs
	}
	allow(`"*"`)
	s.Runs, s.RBAC = 2, []string{rights}
	properties.Check(t, s)
	if runs := afterAKill(); runs != 2 {
		t.Errorf("the same search has %d runs, and should have kept its 2", runs)
	}
	allow(`"*", get`)
	if runs := afterAKill(); runs != 1 {
		t.Errorf("with other roles it has %d runs, and should have started afresh", runs)
	}
}

func TestATimeLimitEndsASearchThatHasNoOther(t *testing.T) {
	s := copier(t, nil)
	s.Runs = 1
	t.Setenv("SQUALL_FOR", "1ns")
	_, err := properties.Explore(t, s)
	mustSay(t, err, "inconclusive: no run ended")
	saved, err := report.ReadCampaign(s.Out)
	must(t, err)
	if !saved.Ended || saved.Planned != -1 {
		t.Errorf("ended: %t, with %d runs planned", saved.Ended, saved.Planned)
	}

	t.Setenv("SQUALL_RUNS", "7")
	_, err = properties.Explore(t, s)
	mustSay(t, err, "SQUALL_FOR ended the search after 0 of 7 runs")
}

func TestShardsMergeIntoTheWholeSearch(t *testing.T) {
	s, shards := copier(t, nil), t.TempDir()
	s.Runs = 5
	whole, err := properties.Explore(t, s)
	must(t, err)
	for _, shard := range []string{"0", "1"} {
		t.Setenv("SQUALL_SHARD", shard+"/2")
		t.Setenv("SQUALL_OUT", filepath.Join(shards, shard))
		properties.Check(t, s)
	}
	merged, missing, err := report.Merge(shards)
	must(t, err)
	summary := merged.Summary()
	if diff := cmp.Diff(whole.Commands, summary.Commands); diff != "" || summary.Runs != 5 || summary.Verdict != report.Pass {
		t.Errorf("%s, missing %v\n%s", summary.Headline(), missing, diff)
	}
	mustHold(t, filepath.Join(shards, "1", t.Name(), "junit.xml"), `<testcase name="no-panic" classname="squall.`+t.Name())

	s.Runs, s.Ignore = 1, []string{".status"}
	t.Setenv("SQUALL_OUT", filepath.Join(shards, "other"))
	properties.Check(t, s)
	_, _, err = report.Merge(shards)
	mustSay(t, err, "its Subject, strategy or backend is not that of the shards before it")
}

func TestARunThatPassesCanBeSaved(t *testing.T) {
	s := copier(t, nil)
	t.Setenv("SQUALL_ONLY_RUN", "3")
	properties.Check(t, s)
	mustHold(t, filepath.Join(s.Out, "trace.jsonl"), `"kind":"Secret"`)

	out := t.TempDir()
	t.Setenv("SQUALL_ONLY_RUN", "")
	t.Setenv("SQUALL_OUT", out)
	script := start(t, s)
	must(t, script.Do("create configmap/a", "settle"))
	must(t, script.Stop())
	mustHold(t, filepath.Join(out, t.Name()+"-script", "trace.jsonl"), `"kind":"Secret"`)

	t.Setenv("SQUALL_REPLAY", filepath.Join(out, t.Name()+"-script"))
	properties.Check(t, s)
	mustHold(t, filepath.Join(out, t.Name(), "trace.jsonl"), `"kind":"Secret"`)
}

func TestABadVariableIsRefusedByName(t *testing.T) {
	for name, value := range map[string]string{
		"SQUALL_FOR": "10", "SQUALL_JOBS": "-1", "SQUALL_SHARD": "2/2", "SQUALL_KEEP_GOING": "on", "SQUALL_ONLY_RUN": "last",
	} {
		t.Setenv(name, value)
		_, err := properties.Explore(t, copier(t, nil))
		mustSay(t, err, name+" takes ", `, not "`+value+`"`)
	}
}

var fuzzBroken = flag.Bool("fuzz-broken", false, "has FuzzCopier try a controller that panics")

func FuzzCopier(f *testing.F) {
	s := copier(f, nil)
	if *fuzzBroken {
		s = copier(f, whenBad(func(context.Context, client.Client) { panic("boom") }))
	}
	properties.Fuzz(f, s)
}

func TestAFuzzTargetShrinksAndSavesWhatFails(t *testing.T) {
	out := t.TempDir()
	target := child(t, "fuzz", "SQUALL_OUT="+out)
	target.Args = append(target.Args, "-test.run=^FuzzCopier$", "-test.failfast", "-fuzz-broken")
	output, _ := target.CombinedOutput()
	mustSay(t, errors.New(string(output)), "VIOLATION of no-panic", "Shrunk from run 0", "Replay: SQUALL_REPLAY="+out)
}
