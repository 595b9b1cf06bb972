package node

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
)

// hold keeps the world from settling before a time at which something will happen to a pod.
type hold struct {
	timer *sim.Timer
	end   time.Duration
}

// until moves the end. hurry is as for [sim.World.AwaitPod].
func (h *hold) until(w *sim.World, pod *corev1.Pod, end time.Duration, hurry func()) {
	if end == h.end {
		return
	}
	h.release()
	h.end = end
	if end > w.Now() {
		h.timer = w.AwaitPod(pod, end, hurry)
	}
}

func (h *hold) release() {
	if h.timer != nil {
		h.timer.Stop()
	}
	*h = hold{}
}
