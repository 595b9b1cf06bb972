package cli

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/properties/report"
)

func hunted(t *testing.T, r result) []bug {
	t.Helper()
	var out struct {
		Version int
		Bugs    []bug
	}
	if err := json.Unmarshal([]byte(r.stdout), &out); err != nil || out.Version != 1 {
		t.Fatalf("%v in\n%s", err, r.stdout)
	}
	return out.Bugs
}

func TestEveryDefectIsFoundBlindShrunkAndFixed_Long(t *testing.T) {
	found := hunted(t, squall(t, "bugs", "--seed", "2", "--format", "json").exits(t, exitHeld))
	if len(found) != 22 {
		t.Errorf("%d defects, want 22", len(found))
	}
	for _, b := range found {
		if !b.Found || !b.Fixed || b.Runs > 1000 || b.Steps > 8 || b.Steps != len(b.Scenario) {
			t.Errorf("%+v", b)
		}
	}
}

func TestBugsFailsWhenADefectIsNotFound(t *testing.T) {
	mustContain(t, squall(t, "bugs", "nested-mounts", "--seed", "1", "--runs", "1").exits(t, exitViolated).stdout, "NOT FOUND", "0 of 1 found")
}

func TestASeriesChoosesItsDefects(t *testing.T) {
	var names []string
	for _, d := range squall(t, "check", "--juju", "3.6", "--runs", "1", "--seed", "1", "--commands", "none", "--faults", "none", "--format", "json").summary(t).Defects {
		names = append(names, d.Name)
	}
	if !slices.Contains(names, "orphan-statefulset") || !slices.Contains(names, "service-reset") || slices.Contains(names, "unsorted-files") {
		t.Errorf("3.6 has %v", names)
	}
	mustContain(t, squall(t, "check", "--juju", "3.6", "--runs", "1").stdout, "reported against 3.6.13; fixed by PR 21786")
	mustContain(t, squall(t, "bugs", "--juju", "5.0").exits(t, exitUsage).stderr, `unknown Juju series "5.0"`)
}

// The regression scenarios must not lean on their own seed, which holds for one version of Squall only.
func TestEachDefectsScenarioBreaksWithItAndPassesWithout(t *testing.T) {
	for _, d := range defects.All() {
		t.Run(string(d.Name), func(t *testing.T) {
			path := filepath.Join("../../../fixtures/regressions", string(d.Name)+".yaml")
			for _, seed := range []string{"1", "2", "3"} {
				summary := squall(t, "run", path, "--seed", seed, "--format", "json").exits(t, exitHeld).summary(t)
				if summary.Scenarios[0].Expected == nil || summary.Defects[0].Name != string(d.Name) || summary.Defects[0].Outcome != report.Hit {
					t.Errorf("seed %s: the defect is not hit: %+v", seed, summary.Defects)
				}
				squall(t, "run", path, "--seed", seed, "--defects", "none").exits(t, exitHeld)
			}
		})
	}
}

func TestTheCatalogueNamesEverything(t *testing.T) {
	page := read(t, "../../../docs/catalogue.md")
	for _, what := range []string{"faults", "invariants", "defects"} {
		for _, item := range list(what) {
			if !strings.Contains(page, "| `"+item.Name) {
				t.Errorf("docs/catalogue.md has no row for %s", item.Name)
			}
		}
	}
}
