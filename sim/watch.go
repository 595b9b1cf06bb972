package sim

import (
	"slices"
	"time"

	"github.com/squall/squall/sim/kind"
)

// Watch is an actor's stream of changes. They arrive in order, each a seeded moment after it happened.
type Watch struct {
	actor   *Actor
	deliver func(Change)
	stop    func()
	stopped bool
	kind    *kind.Kind
	err     error

	pending []pendingChange
	timer   Timer
}

type pendingChange struct {
	Change
	due time.Duration
}

// Watch opens a stream that lasts as long as the actor. deliver runs outside the actor and must not block.
func (a *Actor) Watch(r Request, deliver func(Change)) (*Watch, error) {
	r.Verb = VerbWatch
	if _, err := a.Do(r); err != nil {
		return nil, err
	}
	w := &Watch{actor: a, deliver: deliver, kind: r.Kind}
	w.timer = Timer{fire: w.deliverNext, actor: a}
	stop, err := a.world.backend.Watch(r, w.enqueue)
	if err != nil {
		return nil, err
	}
	w.stop = stop
	a.world.watches = append(a.world.watches, w)
	a.OnExit(func(error) { w.Stop() })
	return w, nil
}

// Lag returns how long to hold back a change that is on its way to a watch.
type Lag func(*Watch) time.Duration

// LagWatches puts every watch under a lag until remove is called.
func (w *World) LagWatches(lag Lag) (remove func()) {
	w.lags = append(w.lags, &lag)
	return func() { w.lags = slices.DeleteFunc(w.lags, func(other *Lag) bool { return other == &lag }) }
}

// Watches returns the open watches, oldest first.
func (w *World) Watches() []*Watch { return slices.Clone(w.watches) }

// Identity returns whose watch it is.
func (w *Watch) Identity() Identity { return w.actor.Identity() }

// Kind returns what is watched.
func (w *Watch) Kind() *kind.Kind { return w.kind }

// Fail stops the stream now. Its actor is woken, and Err says why, only after a delay.
func (w *Watch) Fail(err error, delay time.Duration) {
	w.Stop()
	w.actor.world.After(delay, func() {
		w.err = err
		w.actor.Wake()
	})
}

// CaughtUp reports whether the stream is open, and has delivered every change so far.
func (w *Watch) CaughtUp() bool { return !w.stopped && len(w.pending) == 0 }

// Err returns why the server ended the stream, or nil.
func (w *Watch) Err() error { return w.err }

// Stop ends the stream. Changes that have not arrived yet never do.
func (w *Watch) Stop() {
	if w.stopped {
		return
	}
	w.stopped, w.pending = true, nil
	w.stop()
	w.timer.Stop()
	world := w.actor.world
	world.watches = slices.DeleteFunc(world.watches, func(other *Watch) bool { return other == w })
}

func (w *Watch) enqueue(c Change) {
	world := w.actor.world
	due := world.now + w.actor.rand.Between(0, 10*time.Millisecond)
	for _, lag := range world.lags {
		due = max(due, world.now+(*lag)(w))
	}
	if w.pending = append(w.pending, pendingChange{c, due}); len(w.pending) == 1 {
		world.arm(&w.timer, due)
	}
}

func (w *Watch) deliverNext() {
	next := w.pending[0]
	w.pending[0] = pendingChange{}
	if len(w.pending) == 1 {
		w.pending = w.pending[:0] // Its room is used again.
	} else {
		w.pending = w.pending[1:]
		w.actor.world.arm(&w.timer, w.pending[0].due)
	}
	w.deliver(next.Change)
}
