package suites_test

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/squall/squall/suites"
	"github.com/squall/squall/suites/internal/realtest"
)

// This is the whole of a user's test.
func TestExampleBundle(t *testing.T) {
	suites.Check(t, suites.Options{Runs: 20}, "../fixtures/examples/shop.yaml")
}

type recorder struct {
	testing.TB
	failure string
}

func (r *recorder) Error(args ...any) { r.failure += fmt.Sprint(args...) }

func TestCheckFailsTheTestWithTheShrunkSteps(t *testing.T) {
	t.Setenv("SQUALL_SEED", "5")
	r := &recorder{TB: t}
	summary := suites.Check(r, suites.Options{Juju: "3.1", Faults: []string{"reboot"}, Commands: []string{}, Runs: 10}, "../fixtures/examples/shop.yaml")
	for _, want := range []string{"VIOLATION of foreign-fields-kept by gateway", "juju deploy gateway\n    settle\n    fault reboot", "service-reset: hit"} {
		if !strings.Contains(r.failure, want) {
			t.Errorf("no %q in:\n%s", want, r.failure)
		}
	}
	if summary.Seed != 5 {
		t.Errorf("the seed is %d, want the environment's", summary.Seed)
	}
}

func TestCheckExploresAScenarioWithItsOwnDefects(t *testing.T) {
	r := &recorder{TB: t}
	suites.Check(r, suites.Options{Runs: 2}, "../fixtures/regressions/service-reset.yaml")
	if !strings.Contains(r.failure, "service-reset: hit") {
		t.Errorf("the test failed with:\n%s", r.failure)
	}
	suites.Check(t, suites.Options{Runs: 2, Defects: []string{}}, "../fixtures/regressions/service-reset.yaml")
}

func (r *recorder) Fatal(args ...any) {
	r.Error(args...)
	runtime.Goexit()
}

// failureOf returns what a check fails its test with.
func failureOf(t *testing.T, o suites.Options) string {
	r := &recorder{TB: t}
	var ended sync.WaitGroup
	ended.Go(func() { suites.Check(r, o, "../fixtures/charms/gateway") })
	ended.Wait()
	return r.failure
}

func TestAPassNeverErasesAFailure(t *testing.T) {
	out := t.TempDir()
	t.Setenv("SQUALL_OUT", out)
	passing := suites.Options{Faults: []string{"reboot"}, Commands: []string{}, Runs: 4}
	failing := passing
	failing.Defects = []string{"service-reset"}
	// The two names are the same as folders.
	t.Run("a.b", func(t *testing.T) { failureOf(t, failing); failureOf(t, passing) })
	t.Run("a,b", func(t *testing.T) { failureOf(t, passing) })
	t.Run("other", func(t *testing.T) { failureOf(t, passing) })

	summaries, _ := filepath.Glob(filepath.Join(out, "*", "summary.json"))
	scenarios, _ := filepath.Glob(filepath.Join(out, t.Name()+"_a_b", "*", "scenario.yaml"))
	if len(summaries) != 4 || len(scenarios) == 0 {
		t.Errorf("left the summaries %q and the scenarios %q", summaries, scenarios)
	}
}

func TestZeroRunsAreNoPass(t *testing.T) {
	t.Setenv("SQUALL_RUNS", "0")
	if failure := failureOf(t, suites.Options{Runs: 1}); !strings.Contains(failure, "nothing would be checked") {
		t.Errorf("it failed with %q", failure)
	}
}

func TestCheckTakesItsBackendFromTheEnvironment_Long(t *testing.T) {
	realtest.Program(t, "kube-apiserver")
	t.Setenv("SQUALL_BACKEND", "envtest")
	o := suites.Options{Defects: []string{"service-reset"}, Faults: []string{"reboot"}, Commands: []string{}, Runs: 1}
	r := &recorder{TB: t}
	summary := suites.Check(r, o, "../fixtures/charms/gateway")
	// Only a run in memory is saved with the digest of its trace.
	if len(summary.Violations) != 1 || strings.Contains(string(summary.Violations[0].Recording.Scenario()), "trace:") {
		t.Errorf("it did not fail on a real server:\n%s", r.failure)
	}
}
