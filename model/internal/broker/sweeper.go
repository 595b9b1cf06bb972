package broker

import (
	"slices"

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
		if err := b.deleteEach(a, slices.DeleteFunc(b.Cache.List(nil), func(o kind.Object) bool { return !b.sweepable(o) })); err != nil {
			return err
		}
	}
}

func (b *Broker) sweepable(o kind.Object) bool {
	if !b.Leftover(o) || b.inheritable(o) {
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
