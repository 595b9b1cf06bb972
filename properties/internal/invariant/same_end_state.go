package invariant

import (
	"maps"
	"slices"

	"github.com/squall/squall/properties/internal/fieldpath"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
)

// SameEndState returns the invariant that faults leave no mark.
func SameEndState() judge.Invariant {
	return judge.Invariant{
		Name:    "same-end-state",
		Promise: "Where both accepted the same steps, a run ends as its fault-free twin does",
		Watch: func(_ *judge.History, check *judge.Check) func(sim.Event) {
			return func(e sim.Event) {
				ends, _ := e.Fact.(judge.Ends)
				for _, name := range slices.Sorted(maps.Keys(ends.Own)) {
					if ends.NoTwin != "" {
						check.Skip(ends.NoTwin)
					} else {
						compareEnds(ends.Own[name], ends.Twin[name], check)
					}
				}
			}
		},
	}
}

func compareEnds(own, twin judge.End, check *judge.Check) {
	if twin.Fields == nil || !slices.Equal(own.Accepted, twin.Accepted) {
		check.Skip("the twin accepted other steps")
		return
	}
	differences := fieldpath.Differences(twin.Fields, own.Fields)
	for _, field := range differences {
		if !own.Unsure(field.Path) && !twin.Unsure(field.Path) {
			check.BreachOf("differs", judge.ID{Namespace: own.Namespace, Name: own.Owner}, own.Involves,
				"%s ends as %s, but as %s with no faults", field.Path, field.New, field.Old)
			return
		}
	}
	if len(differences) > 0 {
		check.Excuse("timing alone decides the field")
	} else {
		check.Held()
	}
}
