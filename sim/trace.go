package sim

import (
	"encoding/binary"
	"time"

	"github.com/squall/squall/sim/kind"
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

// Digest returns a hash of the whole trace so far, or 0 with [Options.NoDigest].
func (w *World) Digest() uint64 {
	if w.digest == nil {
		return 0
	}
	return w.digest.Sum64()
}

// isLoose reports whether a fact's wording can differ between two runs that do the same.
func isLoose(fact Fact) bool {
	switch fact := fact.(type) {
	case Log:
		return fact.Loose
	case interface{ IsLoose() bool }:
		return fact.IsLoose()
	}
	return false
}

func (w *World) hash(e Event) {
	if w.digest == nil || isLoose(e.Fact) {
		return
	}
	b := binary.AppendVarint(w.scratch[:0], int64(e.At))
	b = append(append(b, e.By.Name...), 0)
	if c, ok := e.Fact.(Change); ok {
		b = append(append(b, c.Op...), c.Kind.Resource...)
		b = kind.Encode(b, c.Object().(kind.Message))
	} else {
		b = append(append(b, e.Fact.Type()...), e.Fact.String()...)
	}
	b = append(b, 0)
	w.scratch = b
	_, _ = w.digest.Write(w.scratch)
}
