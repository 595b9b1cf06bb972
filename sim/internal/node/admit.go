package node

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/event"
	"github.com/squall/squall/sim/internal/scheduling"
	"github.com/squall/squall/sim/kind"
)

// rejectionTakes bounds the pace at which a workload that replaces its rejected pods piles them up.
const rejectionTakes = 5 * time.Second

// admit checks that a pod which no scheduler has placed fits the node, and fails it otherwise.
func (p *podWorker) admit(pod *corev1.Pod) error {
	node := sim.Lookup[*corev1.Node](p.node.world.Objects(), "", p.node.name)
	if node == nil || kind.PodCondition(pod, corev1.PodScheduled) != nil || pod.DeletionTimestamp != nil {
		p.admitted = true
		return nil
	}
	reason, message := scheduling.Rejection(pod, node, p.node.admittedPods)
	if reason == "" {
		p.admitted = true
		return nil
	}
	p.actor.Sleep(rejectionTakes)
	event.Warn(p.actor, pod, reason, message)
	status := pod.Status
	status.Phase, status.Reason, status.Message = corev1.PodFailed, reason, "Pod was rejected: "+message
	status.StartTime = new(metav1.NewTime(p.node.world.Time()))
	return p.writeStatus(pod, status, false)
}

// admittedPods returns those that have not ended, in no fixed order.
func (n *Node) admittedPods() (pods []*corev1.Pod) {
	for _, worker := range n.workers {
		if pod := worker.current(); pod != nil && worker.admitted && !kind.PodFinished(pod) {
			pods = append(pods, pod)
		}
	}
	return pods
}
