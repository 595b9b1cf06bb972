package manifests

import (
	"fmt"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/workload"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// unitsConverge takes the objects that the run's steps may apply.
func unitsConverge(declared []sim.Key) judge.Invariant {
	return judge.Invariant{
		Name:    "units-converge",
		Promise: "Workloads become ready, rollouts end and deletions finish",
		Watch: func(h *judge.History, check *judge.Check) func(sim.Event) {
			record := workload.NewRecord(h.Objects, declared...)
			return func(e sim.Event) {
				record.Observe(e)
				switch settled, ok := e.Fact.(judge.Settled); {
				case !ok:
				case settled.Restless == "":
					check.Held()
					judgeAtRest(record.Survey(), check)
				default:
					last := settled.Restless
					if rejection := record.Rejection(); rejection != "" {
						last += "; " + rejection
					}
					check.Breach("unsettled", "", nil, "still changing, though no rollout has made progress for %.0f minutes; last with: %s",
						play.DefaultPatience.Minutes(), last)
				}
			}
		},
	}
}

func judgeAtRest(survey workload.Survey, check *judge.Check) {
	for _, o := range survey.Workloads() {
		judgeTrouble(check, "not-ready", o, survey.NotReady(o))
	}
	for _, o := range survey.Deleting() {
		judgeTrouble(check, "not-deleted", o, survey.Undeleted(o))
	}
}

func judgeTrouble(check *judge.Check, breach string, o kind.Object, t *workload.Trouble) {
	switch {
	case t == nil:
		check.Held()
	case t.Origin == workload.Step:
		check.Excuse(t.Cause)
	case t.Origin == workload.Unmodelled && kind.Terminating(o):
		check.Skip(t.Cause)
	case t.Origin == workload.Unmodelled:
		check.Skip(couldNotStart(o, t))
	default:
		involves := judge.Names(append([]kind.Object{o}, t.Involves...)...)
		check.BreachOf(breach, judge.ID{Namespace: o.GetNamespace()}, involves, "%s %s: %s", sim.KeyOf(o), t.State, t.Cause)
	}
}

func couldNotStart(o kind.Object, t *workload.Trouble) string {
	return fmt.Sprintf("could not start %s: %s", sim.KeyOf(o), t.Cause)
}
