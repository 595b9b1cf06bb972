package state

import (
	"slices"

	"github.com/squall/squall/sim"
)

// Signal wakes the actors that watch something.
type Signal struct{ watchers []*sim.Actor }

// Watch has the actor woken by each later Fire.
func (s *Signal) Watch(a *sim.Actor) {
	s.Forget(a)
	s.watchers = append(s.watchers, a)
}

// Forget undoes Watch. Actors that have ended need not call it.
func (s *Signal) Forget(a *sim.Actor) {
	s.watchers = slices.DeleteFunc(s.watchers, func(w *sim.Actor) bool { return w == a || !w.Alive() })
}

// Fire wakes the watchers.
func (s *Signal) Fire() {
	for _, a := range s.watchers {
		a.Wake()
	}
}
