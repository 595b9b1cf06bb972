package juju

import (
	"github.com/squall/squall/properties/internal/invariant"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
)

// mostTurns is how often a worker may run in a second while nothing changes. One that polls stays far below it.
const mostTurns = 25

// quietWorkers adds a worker that spins, which for a controller is the affair of no-hot-loop.
func quietWorkers() judge.Invariant {
	shared := invariant.QuietWorkers()
	watchErrors := shared.Watch
	shared.Watch = func(h *judge.History, check *judge.Check) func(sim.Event) {
		errors := watchErrors(h, check)
		return func(e sim.Event) {
			// What a charm logs is not a worker's error.
			if line, ok := e.Fact.(sim.Log); !ok || !line.Loose {
				errors(e)
			}
			settled, _ := e.Fact.(judge.Settled)
			if who := settled.Busiest; settled.PerSecond > mostTurns && who.Role != sim.Cluster {
				check.Breach("spins", "", []string{who.Name}, "%s runs %.0f times a second, though nothing changes", who.Name, settled.PerSecond)
			}
		}
	}
	return shared
}
