package cluster_test

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
)

func firstNode(w simtest.World) *corev1.Node {
	return sim.Lookup[*corev1.Node](w.Objects(), "", "node-1")
}

func taintsOfFirstNode(w simtest.World) (all []string) {
	for _, taint := range firstNode(w).Spec.Taints {
		all = append(all, taint.ToString())
	}
	return all
}

// heldOnFirstNode has a finalizer, so that its last state can be seen.
func heldOnFirstNode(name string, tolerations ...corev1.Toleration) *corev1.Pod {
	pod := simtest.Pod(name)
	pod.Finalizers, pod.Spec.NodeName, pod.Spec.Tolerations = []string{"example.com/hold"}, "node-1", tolerations
	return pod
}

// fate gives a pod's phase, whether it is deleted, and the reason of its DisruptionTarget.
func fate(w simtest.World, pod *corev1.Pod) string {
	pod = simtest.Current(w, pod)
	text := fmt.Sprint(pod.Status.Phase, " ", kind.Terminating(pod))
	if c := kind.PodCondition(pod, corev1.DisruptionTarget); c != nil {
		text += " " + c.Reason
	}
	return text
}

func addTaint(key string) func(*corev1.Node) {
	return func(n *corev1.Node) {
		n.Spec.Taints = append(n.Spec.Taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoExecute})
	}
}

func TestTheNodeControllersTakeALostNodeStepByStep(t *testing.T) {
	w, c := start(t, 1)
	pod := settled(w, heldOnFirstNode("a"))
	simtest.Check(t, c.PowerOff("node-1"))
	w.RunFor(45 * time.Second)
	simtest.Equal(t, "ready within the grace period", isReadyNow(w, pod), true)
	w.RunFor(10 * time.Second)
	simtest.Sequence(t, "taints", taintsOfFirstNode(w), "node.kubernetes.io/unreachable:NoSchedule", "node.kubernetes.io/unreachable:NoExecute")
	simtest.Equal(t, "ready", isReadyNow(w, pod), false)
	simtest.Equal(t, "its container is said to be ready", simtest.Current(w, pod).Status.ContainerStatuses[0].Ready, true)
	w.RunFor(290 * time.Second)
	simtest.Equal(t, "while tolerated", fate(w, pod), "Running false")
	w.Quiesce()
	simtest.Equal(t, "evicted", fate(w, pod), "Running true DeletionByTaintManager")
	change(w, firstNode(w), addTaint(corev1.TaintNodeOutOfService))
	simtest.Equal(t, "out of service", fate(w, pod), "Failed true DeletionByTaintManager")
	simtest.Equal(t, "grace left", *simtest.Current(w, pod).DeletionGracePeriodSeconds, 0)
}

func TestThePodsOfADeletedNodeFailAfterAQuarantine(t *testing.T) {
	w, c := start(t, 1)
	pod := settled(w, heldOnFirstNode("a"))
	simtest.Check(t, c.PowerOff("node-1"))
	w.Must(sim.Deletion(firstNode(w)))
	w.RunFor(40 * time.Second)
	simtest.Equal(t, "in quarantine", fate(w, pod), "Running false")
	w.RunFor(20 * time.Second)
	simtest.Equal(t, "collected", fate(w, pod), "Failed true DeletionByPodGC")
}

func TestADeletedPodWithNoNodeFails(t *testing.T) {
	w, _ := start(t, 1)
	pod := heldOnFirstNode("a")
	pod.Spec.NodeName, pod.Spec.NodeSelector = "", map[string]string{"disk": "none"}
	send(w, sim.Deletion(settled(w, pod)))
	simtest.Equal(t, "fate", fate(w, pod), "Failed true")
}

func TestNoPodIsEvictedWhileEveryNodeIsDown(t *testing.T) {
	w, c := start(t, 1)
	pod := settled(w, heldOnFirstNode("a"))
	c.RebootNodes(time.Hour)
	w.RunFor(50 * time.Minute)
	simtest.Sequence(t, "taints", taintsOfFirstNode(w), "node.kubernetes.io/unreachable:NoSchedule")
	simtest.Equal(t, "ready", isReadyNow(w, pod), false)
	w.Quiesce()
	simtest.Sequence(t, "taints once it is back", taintsOfFirstNode(w))
	simtest.Equal(t, "ready once it is back", isReadyNow(w, pod), true)
}

func TestANoExecuteTaintEvictsAsTolerationsAllow(t *testing.T) {
	w, _ := start(t, 1)
	tolerate := func(seconds *int64) corev1.Toleration {
		return corev1.Toleration{Key: "k", Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: seconds}
	}
	plain, hours := settled(w, heldOnFirstNode("plain")), settled(w, heldOnFirstNode("hours", tolerate(new(int64(7200)))))
	always := settled(w, heldOnFirstNode("always", tolerate(nil)))
	simtest.Edit(w, firstNode(w), addTaint("k"))
	w.RunFor(time.Hour)
	simtest.Equal(t, "with no toleration", fate(w, plain), "Succeeded true DeletionByTaintManager")
	change(w, firstNode(w), func(n *corev1.Node) { n.Spec.Taints = nil })
	simtest.Edit(w, firstNode(w), addTaint("k"))
	w.RunFor(90 * time.Minute)
	simtest.Equal(t, "counted anew", fate(w, hours), "Running false")
	w.Quiesce()
	simtest.Equal(t, "once settled", fate(w, hours), "Succeeded true DeletionByTaintManager")
	simtest.Equal(t, "with no limit", fate(w, always), "Running false")
}

func TestACordonIsATaintToo(t *testing.T) {
	w, _ := start(t, 1)
	change(w, firstNode(w), func(n *corev1.Node) { n.Spec.Unschedulable = true })
	simtest.Sequence(t, "cordoned", taintsOfFirstNode(w), "node.kubernetes.io/unschedulable:NoSchedule")
	change(w, firstNode(w), func(n *corev1.Node) { n.Spec.Unschedulable = false })
	simtest.Sequence(t, "uncordoned", taintsOfFirstNode(w))
}
