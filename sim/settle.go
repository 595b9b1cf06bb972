package sim

import "time"

// ExtendFaults says that some fault is at work for d from now. The world is not settled before then.
func (w *World) ExtendFaults(d time.Duration) { w.faultsEnd = max(w.faultsEnd, w.now+d) }

// FaultsEnd returns when the last fault ran out, or will.
func (w *World) FaultsEnd() time.Duration { return w.faultsEnd }

// Settle runs the world until the faults have run out and nothing has changed for the quiet window.
// It reports false if things were still changing when patience, counted from the faults' end, ran out.
func (w *World) Settle(quiet, patience time.Duration) bool {
	start := w.now
	for w.err == nil {
		calm := max(start, w.faultsEnd)
		if w.lastChange > calm+patience {
			return false
		}
		settledAt := max(w.lastChange, w.faultsEnd) + quiet
		if w.now >= settledAt {
			return true
		}
		w.step(settledAt)
	}
	return false
}

// Overlook says which changes are heartbeats, so that the world can settle despite them.
func (w *World) Overlook(isHeartbeat func(Change) bool) { w.overlooked = isHeartbeat }

func (w *World) changed() {
	w.lastChange = w.now
	idle := w.idle
	w.idle = nil
	for _, rearm := range idle {
		rearm()
	}
}

// Every calls tick once a period for as long as the actor lives. Ticks are skipped while the world
// has not changed since the last one, so that an idle week costs nothing.
func (a *Actor) Every(period time.Duration, tick func()) {
	w, start := a.world, a.world.now
	timer := &Timer{actor: a}
	rearm := func() {
		if !a.dead {
			w.arm(timer, w.now+period-(w.now-start)%period)
		}
	}
	timer.fire = func() {
		w.idle = append(w.idle, rearm)
		tick()
	}
	rearm()
	a.OnExit(func(error) { timer.Stop() })
}
