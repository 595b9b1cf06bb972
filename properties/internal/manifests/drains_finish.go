package manifests

import (
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/workload"
	"github.com/squall/squall/sim"
)

// DrainsFinish takes the objects that the run's steps may apply.
func DrainsFinish(declared ...sim.Key) judge.Invariant {
	return judge.Invariant{
		Name:    "drains-finish",
		Promise: "A node can be drained",
		Watch: func(h *judge.History, check *judge.Check) func(sim.Event) {
			record := workload.NewRecord(h.Objects, declared...)
			return func(e sim.Event) {
				record.Observe(e)
				switch drain, ok := e.Fact.(play.Drained); {
				case !ok:
				case len(drain.Left) == 0:
					check.Held()
				case drain.TimedOut:
					check.Skip("the step's own timeout ended the drain")
				case drain.Restless:
					check.Skip("the world did not settle")
				default:
					judgeStayers(record.Survey(), drain, check)
				}
			}
		},
	}
}

func judgeStayers(survey workload.Survey, drain play.Drained, check *judge.Check) {
	for _, stayer := range drain.Left {
		switch t := survey.Unevicted(stayer.Pod, stayer.Refusal); t.Origin {
		case workload.Step:
			check.Excuse(t.Cause)
		case workload.Unmodelled:
			check.Skip(t.Cause)
		default:
			message := "node/" + drain.Node + " cannot be drained: " + stayer.String()
			if t.Cause != "" {
				message += "; " + t.Cause
			}
			involves := judge.Names(append(t.Involves, stayer.Pod)...)
			check.BreachOf("not-drained", judge.ID{Namespace: stayer.Pod.Namespace}, involves, "%s", message)
		}
	}
}
