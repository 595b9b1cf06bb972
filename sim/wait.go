package sim

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// waitCost is how many scheduler events may pass before long waits are hurried. Time in which nothing
// happens is free, but a controller that polls would poll for all of a week's grace period.
const waitCost = 2000

// podWait is a time for which a pod, or a workload, must stay as it is.
type podWait struct {
	// pod is nil for a workload's deadline.
	pod        *corev1.Pod
	start, end time.Duration
	timer      *Timer
	hurry      func()
}

// AwaitPod is for kubelets. It keeps the world from settling until end, or until the timer is stopped.
// hurry ends the wait early, and is nil if the real one could not be.
func (w *World) AwaitPod(pod *corev1.Pod, end time.Duration, hurry func()) *Timer {
	if w.recurring.made != nil && w.recurring.made[KeyOf(pod)] {
		return w.unawaited(end)
	}
	return w.await(podWait{pod: pod, end: end, hurry: hurry}, func() { w.rollouts.step(pod) })
}

// AwaitDeadline is for the built-in controllers. It keeps the world from settling until a workload's deadline,
// or until the timer is stopped. One that is more than a day away is given up if the wait is costly.
func (w *World) AwaitDeadline(workload Key, end time.Duration) *Timer {
	if w.recurring.made[workload] {
		return w.unawaited(end)
	}
	wait := podWait{end: end}
	if end-w.now > 24*time.Hour {
		wait.hurry = func() {}
	}
	return w.await(wait, func() { w.rollouts.passDeadline(workload) })
}

func (w *World) await(wait podWait, ended func()) *Timer {
	if len(w.waits) == cap(w.waits) {
		w.waits = slices.Grow(w.pendingWaits(), len(w.waits))
	}
	wait.start = w.now
	wait.timer = w.After(wait.end-w.now, func() {
		w.waitEnded = w.now
		ended()
	})
	w.waits = append(w.waits, wait)
	return wait.timer
}

func (w *World) pendingWaits() []podWait {
	w.waits = slices.DeleteFunc(w.waits, func(wait podWait) bool { return wait.timer.ticket == 0 })
	return w.waits
}

func (w *World) hurryWaits(after time.Duration) {
	for _, wait := range w.pendingWaits() {
		if wait.hurry != nil && w.now > wait.start+after {
			w.arm(wait.timer, w.now)
			wait.hurry()
		}
	}
}
