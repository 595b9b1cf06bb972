package suites_test

import (
	"context"
	"testing"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/properties/juju"
)

func TestInterruptKeepsTheFindingsSoFar(t *testing.T) {
	search, err := juju.Load(juju.Inputs{})
	if err != nil {
		t.Fatal(err)
	}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	summary, err := search.Check(ctx, juju.Options{
		Release: model.WithDefects(defects.UnitCounterSurvives), Seed: 1, Runs: 1000,
		Progress: func(_, violations int) {
			if violations > 0 {
				interrupt()
			}
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	if summary.Runs >= 1000 || len(summary.Violations) == 0 || len(summary.Violations[0].Recording.Events) == 0 {
		t.Errorf("%d runs and %d violations: want an early end, with a recorded finding", summary.Runs, len(summary.Violations))
	}
}
