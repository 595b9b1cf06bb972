package hosted

import (
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
)

// flapsInARow is more than a lagging cache explains.
const flapsInARow = 3

// steadyStatus reports the writes that the world overlooks, since they would keep every run from settling.
func steadyStatus(s *Subject) judge.Invariant {
	watch := func(h *judge.History, check *judge.Check) func(sim.Event) {
		flaps := map[types.UID]int{}
		return func(e sim.Event) {
			c, ok := e.Fact.(sim.Change)
			if !ok {
				return
			}
			isStatus := e.By.Role == sim.Subject && c.Op == sim.Modified && c.Kind.IsCustom()
			if c.IsProgress() {
				clear(flaps)
				if isStatus {
					check.Held()
				}
				return
			}
			// Scheduled work is something new.
			if c.Op == sim.Added && isSubstance(c.Kind) {
				clear(flaps)
			}
			if !isStatus {
				return
			}
			what, where := (&overlooker{Subject: s}).nothingNewBut(c)
			if what != statusOrder && what != statusTime {
				return
			}
			// On a cache that a fault holds back, each reconcile finds the same transition still to be made.
			if e.At < h.FaultsEnd() {
				check.Skip("a fault is at work")
				return
			}
			flaps[c.New.GetUID()]++
			if flaps[c.New.GetUID()] == flapsInARow {
				check.Report(flapping(c, e.By, what, where))
			}
		}
	}
	return judge.Invariant{
		Name: "steady-status", Watch: watch,
		Promise: "While nothing else changes, a status keeps its order and its times",
	}
}

func flapping(c sim.Change, by sim.Identity, what, where string) judge.Breach {
	advice := "A list from a cache or a map needs sorting"
	if what == statusTime {
		advice = "If it is meant as a heartbeat, name it in Ignore"
	}
	return judge.Breach{
		Kind: what, Namespace: c.New.GetNamespace(), Involves: judge.Names(c.New), Mild: true,
		Message: fmt.Sprintf("%s keeps writing %s with nothing new but the %s of %s. %s", by.Name, sim.KeyOf(c.New), what, where, advice),
	}
}
