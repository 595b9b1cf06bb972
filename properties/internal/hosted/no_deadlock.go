package hosted

import (
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
)

func noDeadlock(h *instance) judge.Invariant {
	return judge.Invariant{
		Name:    "no-deadlock",
		Promise: "None of the controller's work blocks for good",
		Watch: func(_ *judge.History, check *judge.Check) func(sim.Event) {
			return func(e sim.Event) {
				if settled, ok := e.Fact.(judge.Settled); !ok || settled.Restless != "" {
					return
				}
				// Looking at every goroutine is slow, so it is done only where there is something to explain,
				// and when the run ends.
				if !h.anyPending() {
					return
				}
				if trouble := h.host.Stuck(); trouble != nil {
					check.Report(judge.Breach{
						Kind: string(trouble.Ailment), Message: trouble.Message, Stack: trouble.Stack, Involves: h.ledger.names(),
					})
				}
			}
		},
	}
}
