package hosted

import (
	"runtime"
	"sync/atomic"
)

// oneAtATime keeps the runs of parallel tests apart. They share their libraries' global locks, and a random
// source that each reseeds. It is a channel from outside any bubble, so no virtual time passes in a wait for it.
var oneAtATime = make(chan struct{}, 1)

// turn is one run's hold on oneAtATime.
type turn struct {
	held, over atomic.Bool
	// cores is what to give back to the process, or 0.
	cores atomic.Int64
}

func (t *turn) take() {
	oneAtATime <- struct{}{}
	t.held.Store(true)
	// A run that was abandoned may come back to life, and nothing would end its turn again.
	if t.over.Load() {
		t.yield()
	}
}

// useOneCore lasts for the turn. Goroutines that hand over to each other spend a fifth of the time waking idle threads.
func (t *turn) useOneCore() { t.cores.Store(int64(runtime.GOMAXPROCS(1))) }

func (t *turn) yield() {
	if cores := t.cores.Swap(0); cores > 1 {
		runtime.GOMAXPROCS(int(cores))
	}
	if t.held.Swap(false) {
		<-oneAtATime
	}
}

func (t *turn) end() {
	t.over.Store(true)
	t.yield()
}
