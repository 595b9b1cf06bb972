package sim

import "time"

// ExtendFaults says that some fault is at work for d from now. The world is not settled before then.
func (w *World) ExtendFaults(d time.Duration) { w.faultsEnd = max(w.faultsEnd, w.now+d) }

// FaultsEnd returns when the last fault ran out, or will.
func (w *World) FaultsEnd() time.Duration { return w.faultsEnd }

// Settle runs the world until the faults have run out, no pod has a grace period or a probe to wait for, and
// nothing has changed for the quiet window. It reports false if things were still changing when patience ran
// out. That is counted from the faults' end, and anew from each step that a rollout makes.
func (w *World) Settle(quiet, patience time.Duration) bool {
	return w.SettleUntil(quiet, patience, nil)
}

// SettleUntil is [World.Settle], but also ends, and reports true, once done returns true. done may be nil.
func (w *World) SettleUntil(quiet, patience time.Duration, done func() bool) bool {
	start, nextHurry := w.now, w.spent+waitCost
	w.rollouts = newRollouts(w)
	w.recurring.heldFrom = start + quiet
	defer func() {
		w.rollouts = nil
		w.recurring.endSettling()
	}()
	for w.err == nil {
		if done != nil && done() {
			return true
		}
		if w.lastChange > max(start, w.faultsEnd, w.rollouts.lastStep)+patience && !w.rollouts.waiting() {
			return false
		}
		if w.spent >= nextHurry {
			w.hurryWaits(quiet)
			nextHurry = w.spent + waitCost
		}
		settledAt := w.QuietSince() + quiet
		if w.now >= settledAt {
			waits := w.pendingWaits()
			if len(waits) == 0 {
				return true
			}
			settledAt = waits[0].end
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
