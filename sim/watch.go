package sim

import (
	"slices"
	"time"
)

// Watch is an actor's stream of changes. They arrive in order, each a seeded moment after it happened.
type Watch struct {
	actor   *Actor
	deliver func(Change)
	stop    func()
	stopped bool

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
	w := &Watch{actor: a, deliver: deliver}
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
	if w.pending = append(w.pending, pendingChange{c, due}); len(w.pending) == 1 {
		world.arm(&w.timer, due)
	}
}

func (w *Watch) deliverNext() {
	next := w.pending[0]
	w.pending[0] = pendingChange{}
	if w.pending = w.pending[1:]; len(w.pending) > 0 {
		w.actor.world.arm(&w.timer, w.pending[0].due)
	}
	w.deliver(next.Change)
}
