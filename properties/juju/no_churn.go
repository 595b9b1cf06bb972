package juju

import (
	"github.com/squall/squall/model"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/invariant"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// noChurn adds Juju's units to what the shared invariant says of objects and pods.
func noChurn(l *ledger) judge.Invariant {
	shared := invariant.NoChurn(invariant.CountedCauses)
	watchObjects := shared.Watch
	shared.Watch = func(h *judge.History, check *judge.Check) func(sim.Event) {
		objects := watchObjects(h, check)
		units := &unitChurn{ledger: l, check: check, alive: map[string]map[int]string{}}
		charms := newCharmChurn(l, check)
		return func(e sim.Event) {
			objects(e)
			if l.runsCode {
				charms.observe(e)
			}
			switch fact := e.Fact.(type) {
			case status.Unit:
				units.observe(fact)
			case sim.Change:
				if e.By.Role == sim.Subject && fact.New != nil && kind.Replicas(fact.New) != nil && !model.IsOperators(fact.New) {
					units.scaled(fact, e.By)
				}
			}
		}
	}
	return shared
}

type unitChurn struct {
	*ledger
	check *judge.Check
	// alive holds the provider id of each living unit, by application and number.
	alive map[string]map[int]string
}

// scaled objects to pods that nobody asked for, however briefly they run: each may leave a claim.
func (w *unitChurn) scaled(c sim.Change, by sim.Identity) {
	owner, before, after := w.OwnerOf(c.New), 0, int(**kind.Replicas(c.New))
	if c.Old != nil {
		before = int(**kind.Replicas(c.Old))
	}
	switch {
	case owner == nil || after <= before:
	case after <= owner.Ceiling:
		w.check.Held()
	default:
		w.check.Breach("scaled-up", owner.Name, judge.Names(c.New),
			"%s scaled %s up to %d, though no more than %d was asked for", by.Name, sim.KeyOf(c.New), after, owner.Ceiling)
	}
}

func (w *unitChurn) observe(u status.Unit) {
	if w.alive[u.Application] == nil {
		w.alive[u.Application] = map[int]string{}
	}
	app, alive := w.applications[u.Application], w.alive[u.Application]
	before, wasAlive := alive[u.Number]
	if u.Life == status.Alive {
		alive[u.Number] = u.ProviderID
		if before != "" && before != u.ProviderID {
			w.check.Breach("unit-moved", app.Name, []string{"unit " + u.Name()},
				"unit %s was %s's, and is now %s's", u.Name(), before, u.ProviderID)
		}
		return
	}
	delete(alive, u.Number)
	switch {
	case !wasAlive || app.Removed:
	case w.hadCauseToGo(app, u):
		w.check.Held()
	default:
		w.check.Breach("unit-replaced", app.Name, []string{"unit " + u.Name(), "pod/" + u.ProviderID},
			"unit %s is being removed, though the scale has not been below %d", u.Name(), app.Floor)
	}
}

func (w *unitChurn) hadCauseToGo(app *application, u status.Unit) bool {
	stem, ordinal, numbered := kind.CutOrdinal(u.ProviderID)
	switch {
	case app.charm.Sidecar:
		return u.Number >= app.Floor
	case u.ProviderID == "":
		return len(w.alive[app.Name]) >= app.Floor // It stood for a pod that is not coming.
	case numbered && stem == app.Name:
		return ordinal >= app.Floor
	}
	// A stateless unit goes with its pod, and why the pod went is judged apart.
	pod := w.podOf(u)
	return pod == nil || pod.DeletionTimestamp != nil
}
