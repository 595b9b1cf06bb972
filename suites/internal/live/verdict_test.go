package live

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/squall/squall/properties/juju"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/suites/internal/blame"
	"github.com/squall/squall/suites/internal/wire"
)

const reuse = "pvc-lookup-ignores-id"

func (c caller) redeploy() {
	c.do("juju deploy webapp", "juju deploy gateway")
	c.sleep(120)
	c.do("juju status", "juju remove-application webapp")
	c.sleep(120)
	c.do("juju deploy webapp")
	c.sleep(120)
}

// replay plays the only scenario that matches, as squall run does.
func (c caller) replay(pattern string) (*report.Summary, string) {
	c.Helper()
	paths, _ := filepath.Glob(filepath.Join(c.server.options.Out, pattern, report.ScenarioFile))
	if len(paths) != 1 {
		c.Fatalf("the scenarios are %v", paths)
	}
	s, err := juju.ReadScenario(paths[0], juju.Inputs{}, blame.CheckName)
	if err != nil {
		c.Fatal(err)
	}
	summary := report.New(*s.Seed)
	if _, err := s.Play(c.Context(), juju.Options{Release: blame.Choice{}.For(s.Wanted()).Model(), Seed: *s.Seed}, summary); err != nil {
		c.Fatal(err)
	}
	text, _ := os.ReadFile(paths[0])
	return summary, string(text)
}

func TestAViolationIsToldOnceAndSavedShrunk(t *testing.T) {
	c := newCaller(t, nil, reuse)
	c.ask(wire.Request{Kind: wire.Begin, Module: "test_a.py", Test: "test_again[../a b]"})
	c.redeploy()
	got := c.verdict("")
	c.has(got.Violation, "VIOLATION of pvc-never-reused", "Replay: squall run ")
	summary, text := c.replay("test_again-..-a-b/*")
	c.lacks(text, "gateway")
	if summary.Verdict != report.Violation || summary.Violations[0].Invariant != "pvc-never-reused" || len(summary.Warnings) > 0 {
		t.Errorf("the replay gives %+v", summary)
	}
	if again := c.verdict("").Violation + c.ask(wire.Request{Kind: wire.Stop}).Violation; again != "" {
		t.Errorf("it is told again:\n%s", again)
	}
}

func TestTheSameStepsHoldOnTheReferenceModel(t *testing.T) {
	c := newCaller(t, nil)
	c.redeploy()
	got, last := c.verdict(""), c.ask(wire.Request{Kind: wire.Stop})
	if _, err := os.Stat(c.server.options.Out); err == nil || got.Violation+got.Note+last.Violation+last.Doubt != "" {
		t.Errorf("a folder is made, or there is %+v and %+v", got, last)
	}
	c.has(last.Note, "Applications: gateway, webapp", "pvc-never-reused")
}

func TestAKnownViolationFailsNothingAndIsListed(t *testing.T) {
	c := newCaller(t, func(o *Options) { o.Controller.Known = []report.Known{{Invariant: "pvc-never-reused"}} }, reuse)
	c.redeploy()
	got := c.verdict("")
	if c.has(got.Note, "Known: pvc-never-reused"); got.Violation != "" {
		t.Error(got.Violation)
	}
	c.has(c.ask(wire.Request{Kind: wire.Stop}).Note, "judged no further")
}

func TestWithNoPluginDestroyModelGivesTheVerdict(t *testing.T) {
	c := newCaller(t, alone, reuse)
	c.do("juju add-model one")
	c.redeploy()
	c.has(string(c.try("juju status").Stderr), "pvc-never-reused has broken in the model one")
	got := c.try("juju destroy-model one --destroy-storage")
	if c.has(string(got.Stderr), "VIOLATION of pvc-never-reused"); got.Code != 1 || !c.server.IsOver() {
		t.Errorf("exit code %d, and the server is over: %t", got.Code, c.server.IsOver())
	}
}

func TestWithNoPluginStatusLetsTimePass(t *testing.T) {
	c := newCaller(t, alone)
	c.do("juju deploy webapp")
	var seen []string
	for range 5 {
		seen = append(seen, c.units("squall", "webapp")["webapp/0"].Workload.Current)
	}
	if seen[4] != "active" {
		t.Errorf("the statuses are %q", seen)
	}
}

func TestAFailureOfTheTestItselfIsSavedAsItWasPlayed(t *testing.T) {
	c := newCaller(t, nil)
	c.ask(wire.Request{Kind: wire.Begin, Module: "test_a.py", Test: "test_own"})
	c.do("juju add-model one", "juju add-model unused --no-switch", "juju deploy webapp")
	for range 30 {
		c.sleep(1)
		c.do("juju status")
	}
	c.do("juju destroy-model one --destroy-storage")
	got := c.verdict("AssertionError")
	if c.has(got.Note, "squall run "); got.Violation != "" {
		t.Error(got.Violation)
	}
	summary, text := c.replay("*")
	if c.has(text, "juju deploy webapp\n  - wait 39.3s\n", "juju destroy-model"); summary.Verdict != report.Pass {
		t.Errorf("the replay gives %+v", summary)
	}
}

func TestAPassThatDeployedNothingIsDoubted(t *testing.T) {
	c := newCaller(t, nil)
	c.do("juju add-model one")
	c.has(c.ask(wire.Request{Kind: wire.Stop}).Doubt, "no test deployed")
}

// faultsOf plays one module, whose models have names of their own, and returns each run's faults.
func faultsOf(t *testing.T, prefix string, runs ...int) (struck []string) {
	c := newCaller(t, nil)
	for _, run := range runs {
		name := fmt.Sprint(prefix, run)
		c.ask(wire.Request{Kind: wire.Begin, Module: "test_a.py", Test: "test_scale", Run: run})
		c.do("juju add-model "+name, "juju deploy webapp")
		for _, scale := range []int{3, 1} {
			c.do(fmt.Sprint("juju scale-application webapp ", scale))
			// A test's timeout allows for no fault.
			c.do("juju status")
			c.sleep(120)
			if units := c.units(name, "webapp"); len(units) != scale || units["webapp/0"].Workload.Current != "active" {
				t.Errorf("in run %d the units are %v, after %q", run, units, c.server.models[0].Faults())
			}
			if got := c.verdict(""); got.Violation != "" {
				t.Error(got.Violation)
			}
		}
		struck = append(struck, strings.Join(c.server.models[0].Faults(), "; "))
	}
	return struck
}

func TestEachRunButTheFirstHasFaultsOfItsOwn(t *testing.T) {
	all := faultsOf(t, "a", 0, 1, 2, 3, 4, 5, 6, 7, 8)
	if distinct := slices.Compact(slices.Sorted(slices.Values(all))); all[0] != "" || len(distinct) < 7 {
		t.Errorf("the faults are %q", all)
	}
	if alone := faultsOf(t, "b", 5); alone[0] != all[5] {
		t.Errorf("run 5 has %q by itself, and %q among the others", alone[0], all[5])
	}
}
