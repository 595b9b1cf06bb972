package juju

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/squall/squall/model/diagnose"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// This test is here for the generator's sake. Some of its scenarios end with something in the way, such as an image
// that cannot be fetched. There diagnose should say what is stuck, but must blame no defect.
func TestDiagnoseFindsNothingInHealthyRuns_Long(t *testing.T) {
	const wanted = 200
	healthy, hindered, struck := 0, 0, 0
	cases := rapid.Custom(drawCase)
	for seed := 0; healthy < wanted && seed < 2*wanted; seed++ {
		c := cases.Example(seed)
		result, err := play.Play(t.Context(), c, play.Options{Record: true, NoTwin: true, NoFreshStart: true})
		if err != nil {
			t.Fatal(err)
		}
		run, dir := report.Record(c, result, play.Ground{}), t.TempDir()
		// Diagnose passes over the objects in a trace, which take most of the time to save.
		run.Events = slices.DeleteFunc(slices.Clone(run.Events), func(e sim.Event) bool {
			_, isChange := e.Fact.(sim.Change)
			return isChange
		})
		summary := report.New(c.Seed)
		summary.AddScenario("generated", "", "", run, result)
		if err := summary.Save(dir); err != nil {
			t.Fatal(err)
		}
		inTheWay := strings.Contains(string(run.StatusJSON), `"current":"error"`) || slices.ContainsFunc(run.Objects, kind.Terminating)
		if inTheWay {
			hindered++
		} else {
			healthy, struck = healthy+1, struck+min(len(result.Struck), 1)
		}
		for _, part := range []string{"", []string{"status.json", "cluster.json", "debug.log"}[seed%3]} {
			found, err := diagnose.Files([]string{filepath.Join(dir, part)}, nil)
			if err != nil {
				t.Fatalf("case %d: %v", seed, err)
			}
			for _, f := range found.Findings {
				// A log alone cannot show that a failure at its end was mended.
				if f.Defect != "" || (!inTheWay && part != "debug.log") {
					t.Errorf("case %d, %q: %+v\n%s", seed, part, f, strings.Join(run.Steps(), "\n"))
				}
			}
			if part == "" && strings.Contains(run.Status, " error ") && len(found.Findings) == 0 {
				t.Errorf("case %d: nothing was found in\n%s", seed, run.Status)
			}
		}
	}
	t.Logf("%d healthy runs, %d of them with faults, and %d with something in the way", healthy, struck, hindered)
	if healthy < wanted || struck < wanted/2 {
		t.Error("too few")
	}
}
