package suites_test

import (
	"path/filepath"
	"testing"

	"github.com/squall/squall/properties/juju"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/suites/internal/blame"
)

// The scenarios say what they expect themselves. Several seeds keep them from leaning on one timing.
func TestModelBehavesAsItsScenariosSay(t *testing.T) {
	paths, err := filepath.Glob("testdata/model/*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scenarios: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			scenario, err := juju.ReadScenario(path, juju.Inputs{}, blame.CheckName)
			if err != nil {
				t.Fatal(err)
			}
			for seed := range uint64(5) {
				played, err := scenario.Play(t.Context(), juju.Options{Seed: seed}, report.New(seed))
				if err != nil {
					t.Fatal(err)
				}
				for _, f := range played.Findings {
					t.Errorf("seed %d: %s: %s", seed, f.Invariant, f.Message)
				}
			}
		})
	}
}
