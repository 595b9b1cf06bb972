package cluster_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
)

func TestAPodWaitsForItsClaim(t *testing.T) {
	w, _ := start(t, 1)
	pod := settled(w, mounting("data"))
	simtest.Equal(t, "reason", kind.PodCondition(pod, corev1.PodScheduled).Reason, corev1.PodReasonUnschedulable)
	settled(w, simtest.Claim("data"))
	simtest.Equal(t, "ready", kind.PodReady(simtest.Current(w, pod)), true)
}

func TestTheSchedulerSpreadsPodsOverNodesThatAreNotCordoned(t *testing.T) {
	w, _ := start(t, 1)
	node := change(w, simtest.All[*corev1.Node](w)[0], func(n *corev1.Node) { n.Spec.Unschedulable = true })
	for _, name := range []string{"a", "b"} {
		simtest.Equal(t, "node of "+name, settled(w, simtest.Pod(name)).Spec.NodeName, "node-2")
	}
	change(w, node, func(n *corev1.Node) { n.Spec.Unschedulable = false })
	simtest.Equal(t, "node of c", settled(w, simtest.Pod("c")).Spec.NodeName, "node-1")
}
