package juju

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// removalSlack is for a worker that restarts, or a cache that has yet to hear of an object.
const removalSlack = 10 * time.Second

// removalWatch judges when an application's name is freed: in time if that is forced, and else not too soon.
type removalWatch struct {
	*ledger
	check *judge.Check
	// added holds when Juju made each object that is still there.
	added map[types.UID]time.Duration
}

func (w *removalWatch) observe(e sim.Event) {
	switch fact := e.Fact.(type) {
	case sim.Change:
		if fact.Op == sim.Added && e.By.Role == sim.Subject && fact.Kind != kind.Claim {
			w.added[fact.New.GetUID()] = e.At
		} else if fact.Op == sim.Deleted {
			delete(w.added, fact.Old.GetUID())
		}
	case status.Application:
		app := w.applications[fact.Name]
		if fact.Life == status.Removed && app.force != nil {
			w.judgeForced(app, e.At)
		} else if fact.Life == status.Removed {
			w.judgeUnforced(app, e.At)
		}
	case judge.Settled:
		for _, app := range w.all() {
			if _, exists := w.status.Application(app.Name); exists && app.force != nil && fact.Restless == "" {
				w.judgeForced(app, e.At)
			}
		}
	}
}

func (w *removalWatch) judgeForced(app *application, now time.Duration) {
	if late := now - max(app.force.until, w.FaultsEnd()); late > removalSlack {
		w.check.Breach("force-late", app.Name, []string{"application " + app.Name},
			"%s was still there %s after its forced removal was due to end", app.Name, late.Round(time.Second))
	} else {
		w.check.Held()
	}
}

func (w *removalWatch) judgeUnforced(app *application, now time.Duration) {
	excuse := ""
	for _, o := range w.byApplication.Get(app.Name) {
		added, isJujus := w.added[o.GetUID()]
		switch {
		case !isJujus || w.OwnerOf(o) != app.Owner:
		case now < max(added, w.FaultsEnd())+removalSlack:
			excuse = "Juju may not have heard of the object yet"
		default:
			w.check.Breach("gone-early", app.Name, append(judge.Names(o), "application "+app.Name),
				"%s is gone with no --force, but %s is still there", app.Name, sim.KeyOf(o))
			return
		}
	}
	if excuse != "" {
		w.check.Excuse(excuse)
	} else {
		w.check.Held()
	}
}
