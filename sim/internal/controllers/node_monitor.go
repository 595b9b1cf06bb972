package controllers

import (
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/event"
	"github.com/squall/squall/sim/internal/node"
	"github.com/squall/squall/sim/kind"
)

// monitorGrace is how long a node may go without a heartbeat.
const monitorGrace = 50 * time.Second

// nodeControllers returns those that run in one world. The real pod collector would need a minute of real time.
func nodeControllers(objects *sim.Cache, heartbeats *node.Heartbeats, besideRealOnes bool) []controller {
	all := []controller{nodeMonitor(heartbeats), taintEvictor(objects, besideRealOnes), podCollector(objects)}
	if besideRealOnes {
		return all
	}
	return append(all, nodeTainter)
}

// nodeMonitor is the half of the node-lifecycle controller that notices a silent kubelet. It runs beside the real
// one too, which would need heartbeats in real time.
func nodeMonitor(heartbeats *node.Heartbeats) controller {
	return controller{
		name: "node-controller",
		kind: kind.Node,
		concerns: func(o kind.Object) bool {
			_, silent := heartbeats.SilentSince(o.GetName())
			return silent
		},
		sync: func(s session, o kind.Object) error {
			since, silent := heartbeats.SilentSince(o.GetName())
			if !silent || !s.reached(since.Add(monitorGrace), o) {
				return nil
			}
			if err := markUnknown(s, o.(*corev1.Node)); err != nil {
				return err
			}
			return markPodsNotReady(s, o.GetName())
		},
		watch: func(_ *view, q *queue) {
			heartbeats.OnSilence = func(name string) { q.add(sim.Key{Kind: kind.Node, Name: name}) }
		},
	}
}

func markUnknown(s session, host *corev1.Node) error {
	if node.Readiness(host) == corev1.ConditionUnknown {
		return nil
	}
	host = kind.ShallowCopy(host)
	host.Status.Conditions = slices.Clone(host.Status.Conditions)
	for i := range host.Status.Conditions {
		if c := &host.Status.Conditions[i]; node.ReportsOn(c.Type) {
			c.Status, c.Reason, c.Message = corev1.ConditionUnknown, node.StatusUnknown, "Kubelet stopped posting node status."
			c.LastTransitionTime = metav1.NewTime(s.World().Time())
		}
	}
	event.Note(s.Actor, host, "NodeNotReady", fmt.Sprintf("Node %s status is now: NodeNotReady", host.Name))
	return s.updateStatus(host)
}

// markPodsNotReady leaves their containers' statuses as the kubelet last reported them.
func markPodsNotReady(s session, host string) (err error) {
	for _, listed := range s.podsByNode.Get(host) {
		pod, _ := s.Get(sim.KeyOf(listed)).(*corev1.Pod)
		if pod == nil || pod.UID != listed.GetUID() {
			continue
		}
		ready := kind.PodCondition(pod, corev1.PodReady)
		if ready == nil || ready.Status != corev1.ConditionTrue {
			continue
		}
		notReady := *ready
		notReady.Status = corev1.ConditionFalse
		pod = kind.ShallowCopy(pod)
		kind.SetPodCondition(&pod.Status, notReady, s.World().Time())
		event.Warn(s.Actor, pod, "NodeNotReady", "Node is not ready")
		err = errors.Join(err, s.updateStatus(pod))
	}
	return err
}
