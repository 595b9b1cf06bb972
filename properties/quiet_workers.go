package properties

import (
	"slices"
	"strings"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// QuietWorkers returns the invariant that nothing goes wrong by itself.
func QuietWorkers() Invariant { return quietApartFrom(nil) }

func quietApartFrom(expected []string) Invariant {
	return Invariant{
		Name:    "quiet-workers",
		Promise: "With no fault, no worker crashes or logs an error, except for a cause that the scenario supplies",
		Watch:   func(h *judge.History, report judge.Report) func(sim.Event) { return watchWorkers(h, report, expected) },
	}
}

func watchWorkers(h *judge.History, report judge.Report, expected []string) func(sim.Event) {
	disturbed := false
	excused := func(name string) bool {
		owner := h.Latest(name)
		return disturbed || (owner != nil && owner.Obstructed)
	}
	return func(e sim.Event) {
		switch fact := e.Fact.(type) {
		case sim.Strike:
			disturbed = true
		case sim.Change:
			// No worker can do without its namespace.
			disturbed = disturbed || (fact.Kind == kind.Namespace && e.By.Role == sim.User && fact.BeginsDeletion())
		case sim.Worker:
			if fact.Crash != "" && !excused(fact.Owner) {
				report.Breach("crash", fact.Owner, nil, "with no fault, %s crashed: %s", fact.Name, fact.Crash)
			}
		case sim.Log:
			if fact.Level == sim.Error && !excused(fact.Owner) && !slices.ContainsFunc(expected, func(part string) bool { return strings.Contains(fact.Message, part) }) {
				report.Breach("error", fact.Owner, nil, "with no fault, %s logged an error: %s", e.By.Name, fact.Message)
			}
		}
	}
}
