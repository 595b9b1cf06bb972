package properties

import (
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
)

func noDeadlock(h *hosted) Invariant {
	return Invariant{
		Name:    "no-deadlock",
		Promise: "None of the controller's work blocks for good",
		Watch: func(_ *judge.History, report judge.Report) func(sim.Event) {
			return func(e sim.Event) {
				// Looking at every goroutine is slow, so it is done only where there is something to explain, and when the run ends.
				if settled, ok := e.Fact.(judge.Settled); !ok || settled.Restless != "" || len(h.pending()) == 0 {
					return
				}
				if trouble := h.host.Stuck(); trouble != nil {
					report(judge.Breach{Kind: string(trouble.Ailment), Message: trouble.Message, Stack: trouble.Stack, Involves: h.ledger.names()})
				}
			}
		},
	}
}
