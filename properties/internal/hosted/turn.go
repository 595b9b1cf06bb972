package hosted

import "sync/atomic"

// oneAtATime keeps the runs of parallel tests apart. They share their libraries' global locks, and a random
// source that each reseeds. It is a channel from outside any bubble, so no virtual time passes in a wait for it.
var oneAtATime = make(chan struct{}, 1)

// turn is one run's hold on oneAtATime.
type turn struct{ held, over atomic.Bool }

func (t *turn) take() {
	oneAtATime <- struct{}{}
	t.held.Store(true)
	// A run that was abandoned may come back to life, and nothing would end its turn again.
	if t.over.Load() {
		t.yield()
	}
}

func (t *turn) yield() {
	if t.held.Swap(false) {
		<-oneAtATime
	}
}

func (t *turn) end() {
	t.over.Store(true)
	t.yield()
}
