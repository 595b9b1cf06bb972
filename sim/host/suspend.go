package host

import (
	"slices"
	"time"

	"github.com/squall/squall/sim"
)

// suspension is a time in which a process stands still. Go's timers cannot be stopped, so each goroutine stops when
// it turns to the cluster. That is what a process which is stopped for real does on waking, when all its timers are due.
type suspension struct {
	until time.Duration
	// over is closed when the goroutines may go on.
	over chan struct{}
}

// waking lets the requests that were about to be sent get ahead of the process's noticing how late it is.
const waking = time.Millisecond

// Suspend has the process of this name stand still. It reports false if that is not running, or already does.
func (h *Host) Suspend(name string, length time.Duration) bool {
	p := h.living(name)
	if p == nil || p.suspension.Load() != nil {
		return false
	}
	s := &suspension{until: h.world.Now() + length, over: make(chan struct{})}
	p.suspension.Store(s)
	hear := h.world.LagWatches(func(w *sim.Watch) time.Duration {
		if w.Identity() != p.actor.Identity() || !p.actor.Alive() {
			return 0
		}
		return s.until + waking - h.world.Now()
	})
	h.world.After(length, func() {
		hear()
		p.suspension.Store(nil)
		h.world.After(waking, func() { close(s.over) })
	})
	return true
}

func (h *Host) anySuspended() bool {
	return slices.ContainsFunc(h.slots, func(s *slot) bool { return s.process.suspension.Load() != nil })
}

// holdSuspended is an interceptor.
func (h *Host) holdSuspended(call sim.Call, next func(sim.Call) (sim.Response, error)) (sim.Response, error) {
	if request, hosted := h.inFlight[call.Actor]; hosted {
		if s := request.from.suspension.Load(); s != nil {
			call.Actor.Sleep(s.until - h.world.Now())
		}
	}
	return next(call)
}

// standStill blocks for as long as the process is suspended, whatever deadline the caller has. It reports whether it did.
func (p *process) standStill() bool {
	s := p.suspension.Load()
	if s == nil {
		return false
	}
	select {
	case <-s.over:
	case <-p.ctx.Done():
	}
	return true
}
