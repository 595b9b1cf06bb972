package invariant_test

import (
	"testing"

	"github.com/squall/squall/properties/internal/invariant"
	. "github.com/squall/squall/properties/internal/tracetest"
	"github.com/squall/squall/sim"
)

func TestQuietWorkers(t *testing.T) {
	crash := sim.Worker{Name: "w", Owner: "web", Crash: "boom"}
	logs := func(by sim.Identity, level sim.Level, message string) func(w *web) {
		return func(w *web) { w.Publish(by, sim.Log{Level: level, Owner: "web", Message: message}); w.Settle() }
	}
	cases{
		"a crash":                {"crash", func(w *web) { w.Publish(Subject, crash) }},
		"an error":               {"error", logs(Subject, sim.Error, "boom")},
		"a warning":              {Held, logs(Subject, sim.Warning, "boom")},
		"an expected error":      {Excused, logs(Subject, sim.Error, "it is too early")},
		"after a fault":          {Excused, func(w *web) { w.Publish(Fault, sim.Strike{}); w.Publish(Subject, crash) }},
		"for a cause in the way": {Excused, func(w *web) { w.owner.Obstructed = true; w.Publish(Subject, crash) }},
	}.test(t, invariant.QuietWorkers("too early"))
}
