package sim

import "time"

// spin counts how often an actor has run since the world last changed.
type spin struct {
	since time.Duration
	turns int
	actor *Actor
}

func (w *World) countTurn(a *Actor) {
	if a.spin.since != w.lastChange {
		a.spin = spin{since: w.lastChange}
	}
	a.spin.turns, a.spin.actor = a.spin.turns+1, a
	if a.spin.turns > w.busiest.turns || w.busiest.since != w.lastChange {
		w.busiest = a.spin
	}
}

// Busiest returns the actor that has run most often since the world last changed, and how often that is in a second.
func (w *World) Busiest() (who Identity, perSecond float64) {
	if w.busiest.actor == nil || w.busiest.since != w.lastChange || w.now == w.lastChange {
		return Identity{}, 0
	}
	return w.busiest.actor.Identity(), float64(w.busiest.turns) / (w.now - w.lastChange).Seconds()
}
