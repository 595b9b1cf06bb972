package sim

import (
	"time"
)

// Event is one entry of a world's trace.
type Event struct {
	// Seq counts events from 1.
	Seq  int
	At   time.Duration
	By   Identity
	Fact Fact
}

// Fact is what an event says. A subject may publish facts of its own types.
type Fact interface {
	// Type is a short name for this sort of fact, such as "log".
	Type() string
	// String says it in one line. It feeds the digest, so facts that differ in substance must differ in it.
	String() string
}

// Progress is a fact that may show the world to be still moving, so that it is not settled.
type Progress interface {
	Fact
	IsProgress() bool
}

// Observe has f called with every later event. f must not block or call the API.
func (w *World) Observe(f func(Event)) { w.observers = append(w.observers, f) }

// Publish adds an event to the trace.
func (w *World) Publish(by Identity, fact Fact) {
	if w.root.dead {
		return
	}
	w.events++
	e := Event{Seq: w.events, At: w.now, By: by, Fact: fact}
	w.hash(e)
	if p, ok := fact.(Progress); ok && p.IsProgress() {
		w.changed()
	}
	for _, observe := range w.observers {
		observe(e)
	}
}

// Publish adds an event to the trace in the actor's name.
func (a *Actor) Publish(fact Fact) {
	a.exitIfDead()
	a.world.Publish(a.Identity(), fact)
}
