package manifests

import (
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim"
)

func unitsConverge() judge.Invariant {
	return judge.Invariant{
		Name:    "units-converge",
		Promise: "The world settles",
		Watch: func(_ *judge.History, check *judge.Check) func(sim.Event) {
			return func(e sim.Event) {
				switch settled, ok := e.Fact.(judge.Settled); {
				case !ok:
				case settled.Restless == "":
					check.Held()
				default:
					check.Breach("unsettled", "", nil, "still changing after %.0f minutes, last with: %s",
						play.DefaultPatience.Minutes(), settled.Restless)
				}
			}
		},
	}
}
