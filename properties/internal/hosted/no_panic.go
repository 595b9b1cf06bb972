package hosted

import (
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/host"
)

func noPanic() judge.Invariant {
	return judge.Invariant{
		Name:    "no-panic",
		Promise: "The controller does not panic, even where a library recovers",
		Watch: func(_ *judge.History, check *judge.Check) func(sim.Event) {
			return func(e sim.Event) {
				if p, ok := e.Fact.(host.Panic); ok {
					check.Report(judge.Breach{Kind: "panic", Message: e.By.Name + " panicked: " + p.Value, Stack: p.Stack})
				}
			}
		},
	}
}
