package properties

import (
	"maps"
	"slices"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
)

// SameEndState returns the invariant that faults leave no mark.
func SameEndState() Invariant {
	return Invariant{
		Name:    "same-end-state",
		Promise: "Where both accepted the same steps, a run ends as its fault-free twin does",
		Watch: func(_ *judge.History, report judge.Report) func(sim.Event) {
			return func(e sim.Event) {
				ends, _ := e.Fact.(judge.Ends)
				for _, name := range slices.Sorted(maps.Keys(ends.Own)) {
					if own, twin := ends.Own[name], ends.Twin[name]; slices.Equal(own.Accepted, twin.Accepted) && twin.Fields != nil {
						compareEnds(own, twin, report)
					}
				}
			}
		},
	}
}

func compareEnds(own, twin judge.End, report judge.Report) {
	for _, field := range judge.Differences(twin.Fields, own.Fields) {
		if !own.Unsure(field.Path) && !twin.Unsure(field.Path) {
			report.Breach("differs", own.Owner, own.Involves, "%s ends as %s, but as %s with no faults", field.Path, field.New, field.Old)
			return
		}
	}
}
