package invariant

import (
	"maps"
	"slices"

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
				ends, ok := e.Fact.(judge.Ends)
				if !ok {
					return
				}
				for _, name := range slices.Sorted(maps.Keys(ends.Own)) {
					if ends.NoTwin != "" {
						check.Skip(ends.NoTwin)
					} else {
						compareEnds(ends, name, check)
					}
				}
			}
		},
	}
}

func compareEnds(ends judge.Ends, name string, check *judge.Check) {
	own := ends.Own[name]
	if !own.Comparable(ends.Twin[name]) {
		check.Skip("the twin accepted other steps")
		return
	}
	switch harm, timed := ends.Differences(name); {
	case len(harm) > 0 && ends.Excuse(name) != "":
		check.Excuse(ends.Excuse(name))
	case len(harm) > 0:
		check.Report(own.Differs(ends.Twin[name], harm, "with no faults"))
	default:
		countAlike(check, own, ends.Twin[name], timed, "timing alone decides the field")
	}
}

// countAlike counts two ends that differ only in some tolerated fields. Those are one case, and all the other fields
// are another: a drawn password takes nothing from their comparison.
func countAlike(check *judge.Check, own, other judge.End, tolerated int, reason string) {
	if tolerated > 0 {
		check.Excuse(reason)
	}
	if tolerated == 0 || own.SharesField(other) {
		check.Held()
	}
}
