package controllers

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// awaited is a moment at which an object's status is due to change.
type awaited struct {
	at    time.Time
	timer *sim.Timer
	// renewed says that the sync in hand has asked for it.
	renewed bool
}

// await has an object synced again at a later time, and keeps the world from settling before then. The wait lapses
// unless each sync asks for it anew. pod is the one that is waited for, or nil for a deadline of the object's own.
func (s session) await(o kind.Object, at time.Time, pod *corev1.Pod) {
	q, key, w := s.queue, sim.KeyOf(o), s.World()
	// The wait ends on the second, and so before any sync can find that its time has come.
	left := at.Sub(w.Time()) - w.Now()%time.Second
	// The sync outlasts a wait that lapses, such as for a rollout's deadline.
	timer := q.addAfter(key, left)
	if timer != nil {
		timer.Overlook()
	}
	if wait := q.awaited[key]; wait != nil && wait.at.Equal(at) {
		wait.renewed = true
		return
	}
	q.dropWait(key)
	wait := &awaited{at: at, renewed: true}
	if pod != nil {
		wait.timer = w.AwaitPod(pod, w.Now()+left, nil)
	} else {
		wait.timer = w.AwaitDeadline(key, w.Now()+left)
	}
	if q.awaited == nil {
		q.awaited = map[sim.Key]*awaited{}
	}
	q.awaited[key] = wait
}

func (q *queue) dropUnrenewedWait(key sim.Key) {
	switch wait := q.awaited[key]; {
	case wait == nil:
	case wait.renewed && q.view.Get(key) != nil:
		wait.renewed = false
	default:
		q.dropWait(key)
	}
}

func (q *queue) dropWait(key sim.Key) {
	if wait := q.awaited[key]; wait != nil {
		wait.timer.Stop()
	}
	delete(q.awaited, key)
}

// availableAt returns when a pod that is ready will have been so for long enough.
func availableAt(pod *corev1.Pod, minReadySeconds int32) time.Time {
	return kind.PodCondition(pod, corev1.PodReady).LastTransitionTime.Add(seconds(int64(minReadySeconds)))
}

// countUnproven counts the pods that are ready but not yet available, and awaits the first of them.
func (s session) countUnproven(workload kind.Object, minReadySeconds int32, pods []*member) (n int32) {
	if minReadySeconds == 0 {
		return 0
	}
	var first *corev1.Pod
	var firstAt time.Time
	now := s.World().Time()
	for _, m := range pods {
		if !m.serving {
			continue
		}
		if at := availableAt(m.pod, minReadySeconds); at.After(now) {
			n++
			if first == nil || at.Before(firstAt) {
				first, firstAt = m.pod, at
			}
		}
	}
	if first != nil {
		s.await(workload, firstAt, first)
	}
	return n
}
