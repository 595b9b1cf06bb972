package properties

import (
	"slices"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim"
)

// optIn holds the invariants that a correct operator may break: it may delete its own claims, and repair drift.
var optIn = []string{StorageKept().Name, ForeignFieldsKept().Name}

// invariants returns all that an outside controller can be held to. Of two that one event breaks, the earlier says more.
func (s *prepared) invariants(h *hosted) []Invariant {
	all := []Invariant{
		noPanic(), noHotLoop(), noDeadlock(h), PVCNeverReused(), StorageKept(), ForeignFieldsKept(), controllerChurn(h),
		objectsConverge(h), NoLeaks(), quietApartFrom(s.ExpectedErrors), MountsBounded(), SameEndState(),
	}
	for _, p := range s.Promises {
		all = append(all, p.invariant(h.Cluster))
	}
	return all
}

func (s *prepared) invariantNames() []string {
	names := []string{noSockets.Name, play.Expectation, play.EventBudget}
	for _, i := range s.invariants(&hosted{}) {
		names = append(names, i.Name)
	}
	return names
}

func (s *prepared) checks(invariant string) bool {
	return !slices.Contains(s.Disable, invariant) && (!slices.Contains(optIn, invariant) || slices.Contains(s.Enable, invariant))
}

// seat puts the subject's records and invariants on a panel.
func (s *prepared) seat(panel *judge.Panel, h *hosted) {
	panel.Follow(h.ledger.observe)
	for _, invariant := range s.invariants(h) {
		if !s.checks(invariant.Name) {
			continue
		}
		watch := invariant.Watch
		invariant.Watch = func(history *judge.History, report judge.Report) func(sim.Event) {
			return watch(history, func(b judge.Breach) {
				if !s.excuses(invariant.Name, b, h.ledger) {
					report(b)
				}
			})
		}
		panel.Add(invariant)
	}
}

// excuses asks about the object that a breach is first of all about, and about its owner.
func (s *prepared) excuses(invariant string, b judge.Breach, l *ledger) bool {
	return s.Excuse != nil && slices.ContainsFunc(append([]string{b.Owner}, b.Involves[:min(1, len(b.Involves))]...), func(name string) bool {
		return l.seen[name] != nil && s.Excuse(invariant, s.typed(l.seen[name]))
	})
}
