package properties

import (
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/host"
)

func noPanic() Invariant {
	return Invariant{
		Name:    "no-panic",
		Promise: "The controller does not panic, even where a library recovers",
		Watch: func(_ *judge.History, report judge.Report) func(sim.Event) {
			return func(e sim.Event) {
				if p, ok := e.Fact.(host.Panic); ok {
					report(judge.Breach{Kind: "panic", Message: e.By.Name + " panicked: " + p.Value, Stack: p.Stack})
				}
			}
		},
	}
}
