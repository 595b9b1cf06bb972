package invariant

import (
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
)

// AsAsked returns the invariant that no request is ignored. A twin cannot see that, since it ignores the same.
func AsAsked() judge.Invariant {
	return judge.Invariant{
		Name:    "as-asked",
		Promise: "Once settled, the state is what a fresh start from the final wishes gives",
		Broad:   true,
		Watch: func(_ *judge.History, check *judge.Check) func(sim.Event) {
			return func(e sim.Event) {
				if start, ok := e.Fact.(judge.FreshStart); ok {
					compareWithFreshStart(start, check)
				}
			}
		},
	}
}

func compareWithFreshStart(start judge.FreshStart, check *judge.Check) {
	if start.Skipped != "" {
		check.Skip(start.Skipped)
		return
	}
	own, excuse := start.Own, start.Own.ExcuseBeside(start.Fresh)
	switch harm, tolerated := start.Differences(); {
	case len(harm) > 0 && excuse != "":
		check.Excuse(excuse)
	case len(harm) > 0:
		also := ""
		if start.IsHistoric(harm[0].Path) {
			also = ", and also when each step is given time to take effect"
		}
		check.Report(own.Differs(start.Fresh, harm, "after a fresh start"+also))
	default:
		countAlike(check, own, start.Fresh, tolerated, "chance, timing or history rightly decides the field")
	}
}
