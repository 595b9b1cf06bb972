package broker

import (
	"cmp"
	"slices"

	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// Sweep deletes what removed applications left behind: after a forced removal, or by a write that landed late.
func (b *Broker) Sweep(a *sim.Actor) error {
	due := true
	b.Subscribe(a, nil, func(c sim.Change) {
		if (c.New != nil || c.Kind.IsCustom()) && b.Leftover(c.Object()) {
			due = true
			a.Wake()
		}
	})
	b.State.Changed.Watch(a)
	for removed := -1; ; a.Wait() {
		if !due && removed == b.State.RemovedCount() {
			continue
		}
		due, removed = false, b.State.RemovedCount()
		if err := b.deleteEach(a, b.leftovers()); err != nil {
			return err
		}
	}
}

// leftovers returns what there is to sweep, in the order in which the cache lists it.
func (b *Broker) leftovers() (objects []kind.Object) {
	for id, held := range b.inventories {
		owner := b.State.Incarnation(id.incarnation)
		switch {
		case owner == nil || owner.Life != status.Removed:
		case held.empty():
			delete(b.inventories, id)
		default:
			objects = append(objects, held.sorted(b.sweepable)...)
		}
	}
	place := func(o kind.Object) int { return slices.Index(b.Cache.Kinds(), kind.Of(o)) }
	slices.SortFunc(objects, func(x, y kind.Object) int {
		return cmp.Or(place(x)-place(y), sim.KeyOf(x).Compare(sim.KeyOf(y)))
	})
	return objects
}

func (b *Broker) sweepable(o kind.Object) bool {
	if b.inheritable(o) {
		return false
	}
	// A worker that was stopped before it had deleted its objects has left them for good, if nothing else looks.
	if owner := b.OwnerOf(o); owner.Charm.Sidecar && owner.Holds[state.Workload] && b.State.Defects.On(defects.PodsOutliveRemoval) {
		return false
	}
	// An operator's claim has no id in its name, so a successor's operator may be using it. That one's worker decides.
	successor := b.State.Applications[ApplicationName(o)]
	return kind.Of(o) != kind.Claim || successor == nil || successor.Charm.Sidecar
}

// Subscribe has f called with each change of a kind, or of every kind if k is nil, while the actor lives.
func (b *Broker) Subscribe(a *sim.Actor, k *kind.Kind, f func(sim.Change)) {
	b.Cache.Subscribe(k, func(c sim.Change) {
		if a.Alive() {
			f(c)
		}
	})
}
