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
				switch fact := e.Fact.(type) {
				case host.Panic:
					check.Report(judge.Breach{Kind: "panic", Message: e.By.Name + " panicked: " + fact.Value, Stack: fact.Stack})
				case judge.Settled:
					check.Held()
				}
			}
		},
	}
}
