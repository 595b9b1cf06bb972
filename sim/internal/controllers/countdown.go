package controllers

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// countdowns holds the pods that a controller will remove after a time, counted from when it first saw the cause.
// The world does not settle while one runs.
type countdowns map[types.UID]*countdown

type countdown struct {
	// by is the controller's actor. A restarted controller starts to count anew.
	by         *sim.Actor
	began, end time.Duration
	timer      *sim.Timer
}

// isOver starts a pod's countdown or changes its length, and has the pod synced again at its end.
func (all countdowns) isOver(s session, pod *corev1.Pod, length time.Duration) bool {
	now, c := s.World().Now(), all[pod.UID]
	if c == nil || c.by != s.Actor {
		all.cancel(pod.UID)
		c = &countdown{by: s.Actor, began: now}
		all[pod.UID] = c
	}
	end := c.began + length
	if end != c.end || c.timer == nil {
		if c.timer != nil {
			c.timer.Stop()
		}
		c.end, c.timer = end, s.World().AwaitPod(pod, max(end, now), nil)
	}
	if end > now {
		s.queue.addAfter(sim.KeyOf(pod), end-now)
	}
	return end <= now
}

func (all countdowns) cancel(pod types.UID) {
	if c := all[pod]; c != nil {
		c.timer.Stop()
		delete(all, pod)
	}
}

// watch queues the pods of each node that changes, and forgets the pods that go.
func (all countdowns) watch(v *view, q *queue) {
	v.Subscribe(kind.Node, func(c sim.Change) { q.addEach(v.podsByNode.Get(c.Object().GetName())) })
	v.onDeletion(all.cancel, kind.Pod)
}

// markDisrupted says in a pod, which is the caller's own copy, why Kubernetes itself ends it.
func markDisrupted(s session, pod *corev1.Pod, reason, message string) {
	now := s.World().Time()
	// The real disruption controller withdraws a mark that is two minutes old by its own clock.
	if server, isReal := s.World().Backend().(sim.RealBackend); isReal && server.RunsControllers() {
		now = time.Now().Truncate(time.Second)
	}
	target := corev1.PodCondition{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: reason, Message: message}
	kind.SetPodCondition(&pod.Status, target, now)
}
