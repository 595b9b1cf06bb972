package state

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
)

// unitSet is some of an application's units, sorted by number.
type unitSet []*Unit

func (set unitSet) position(number int) (int, bool) {
	return slices.BinarySearchFunc(set, number, func(u *Unit, number int) int { return u.Number - number })
}

// put adds a unit to the set, or takes it out.
func (set *unitSet) put(u *Unit, member bool) {
	i, found := set.position(u.Number)
	switch {
	case member && !found:
		*set = slices.Insert(*set, i, u)
	case !member && found && (*set)[i] == u: // A removed unit's number may be another's by now.
		*set = slices.Delete(*set, i, i+1)
	}
}

// unitIndex finds an application's units by their state, so that no transaction has to look at them all.
type unitIndex struct {
	// leaving holds the dying units and the dead ones.
	alive, leaving, dying unitSet
	// running holds the alive units whose pod is ready, and unassigned those that have had no pod.
	running, unassigned unitSet
	// connected holds the alive units that have an agent.
	connected unitSet
	// detaching holds the units that have a dying attachment.
	detaching unitSet
	// touched holds the units that have changed since their status was published.
	touched unitSet

	byProviderID map[string]*Unit
	byPod        map[types.UID]unitSet
	watchers     []unitWatcher
}

type unitWatcher struct {
	actor  *sim.Actor
	notify func(*Unit)
}

// Touch must follow each change of a unit's fields. Only a unit that was touched moves on, shows in status and is
// reported to the watchers.
func (u *Unit) Touch() {
	index, exists := &u.App.index, u.Life != status.Removed
	u.App.Units.put(u, exists)
	index.touched.put(u, exists)
	index.alive.put(u, u.Alive())
	index.leaving.put(u, exists && !u.Alive())
	index.dying.put(u, u.Life == status.Dying)
	index.running.put(u, u.Alive() && u.Container.Current == Running)
	index.unassigned.put(u, u.Alive() && u.ProviderID == "")
	index.connected.put(u, u.Alive() && u.Agent != nil)
	index.detaching.put(u, slices.ContainsFunc(u.Attachments, (*Attachment).dying))
	index.putByCloud(u)
	for _, w := range index.watchers {
		if w.actor.Alive() {
			w.notify(u)
		}
	}
}

func (index *unitIndex) putByCloud(u *Unit) {
	var id string
	if u.Alive() {
		id = u.ProviderID
	}
	if id != u.indexedID {
		delete(index.byProviderID, u.indexedID)
		if id != "" {
			index.byProviderID[id] = u
		}
		u.indexedID = id
	}
	var pod types.UID
	if u.Life != status.Removed {
		pod = u.Pod
	}
	if pod != u.indexedPod {
		index.putByPod(u.indexedPod, u, false)
		index.putByPod(pod, u, pod != "")
		u.indexedPod = pod
	}
}

func (index *unitIndex) putByPod(pod types.UID, u *Unit, member bool) {
	units := index.byPod[pod]
	units.put(u, member)
	index.byPod[pod] = units
	if len(units) == 0 {
		delete(index.byPod, pod)
	}
}

// WatchUnits calls notify with each unit now, and then with each one that is touched, while the actor lives.
func (app *Application) WatchUnits(a *sim.Actor, notify func(*Unit)) {
	index := &app.index
	index.watchers = slices.DeleteFunc(index.watchers, func(w unitWatcher) bool { return !w.actor.Alive() })
	index.watchers = append(index.watchers, unitWatcher{a, notify})
	for _, u := range app.Units {
		notify(u)
	}
}

// Unit returns the unit of this number, or nil.
func (app *Application) Unit(number int) *Unit {
	i, found := app.Units.position(number)
	if !found {
		return nil
	}
	return app.Units[i]
}

// AliveUnits returns how many units are alive.
func (app *Application) AliveUnits() int { return len(app.index.alive) }

// UnitWithID returns the alive unit that has a provider id, or nil.
func (app *Application) UnitWithID(id string) *Unit { return app.index.byProviderID[id] }

// The lists below are sorted by number, and hold only until a unit changes.

// LeavingUnits returns the units that are dying or dead.
func (app *Application) LeavingUnits() []*Unit { return app.index.leaving }

// DyingUnits returns the units whose teardown is not over.
func (app *Application) DyingUnits() []*Unit { return app.index.dying }

// UnassignedUnits returns the alive units that have no provider id.
func (app *Application) UnassignedUnits() []*Unit { return app.index.unassigned }

// UnitsInPod returns the units that a pod has been told that it is.
func (app *Application) UnitsInPod(pod types.UID) []*Unit { return app.index.byPod[pod] }

// DyingAttachments returns the attachments that wait to be removed.
func (app *Application) DyingAttachments() (dying []*Attachment) {
	for _, u := range app.index.detaching {
		for _, attachment := range u.Attachments {
			if attachment.dying() {
				dying = append(dying, attachment)
			}
		}
	}
	return dying
}
