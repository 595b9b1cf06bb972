package sim

import (
	"slices"
	"time"
)

// Overlook says that the timer is unlikely to change anything, so that the world can be [World.Idle] before it fires.
func (t *Timer) Overlook() { t.overlooked = true }

// QuietSince returns when the quiet window of a settling begins. While a fault is at work, that is still to come.
func (w *World) QuietSince() time.Duration { return max(w.lastChange, w.faultsEnd, w.waitEnded) }

// Idle reports whether the cluster and the faults have nothing to do before a deadline. Only the subject could
// then change anything.
func (w *World) Idle(deadline time.Duration) bool {
	return len(w.pendingWaits()) == 0 && !slices.ContainsFunc(w.timers, func(e timerEntry) bool {
		t := e.timer
		isSubjects := t.actor != nil && t.actor.role == Subject
		return e.ticket == t.ticket && e.at <= deadline && !t.overlooked && !isSubjects
	})
}
