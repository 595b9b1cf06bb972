package node

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// StatusUnknown is the reason of the conditions of a node whose kubelet has gone silent.
const StatusUnknown = "NodeStatusUnknown"

// Heartbeats stands for the kubelets' Leases, whose renewals would keep an idle world busy. The zero value works.
type Heartbeats struct {
	// OnSilence is told of each kubelet that goes down.
	OnSilence func(node string)
	silent    map[string]time.Time
}

// SilentSince returns when a node's kubelet went down, if it is down.
func (h *Heartbeats) SilentSince(node string) (since time.Time, silent bool) {
	since, silent = h.silent[node]
	return since, silent
}

func (h *Heartbeats) stop(node string, now time.Time) {
	if _, silent := h.silent[node]; silent {
		return
	}
	if h.silent == nil {
		h.silent = map[string]time.Time{}
	}
	h.silent[node] = now
	h.OnSilence(node)
}

func (h *Heartbeats) resume(node string) { delete(h.silent, node) }

var healthy = []corev1.NodeCondition{
	{Type: corev1.NodeMemoryPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasSufficientMemory", Message: "kubelet has sufficient memory available"},
	{Type: corev1.NodeDiskPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasNoDiskPressure", Message: "kubelet has no disk pressure"},
	{Type: corev1.NodePIDPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasSufficientPID", Message: "kubelet has sufficient PID available"},
	{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady", Message: "kubelet is posting ready status"},
}

// ReportsOn reports whether a condition is one of the kubelet's.
func ReportsOn(which corev1.NodeConditionType) bool {
	return slices.ContainsFunc(healthy, func(c corev1.NodeCondition) bool { return c.Type == which })
}

// Healthy returns the conditions that a kubelet posts.
func Healthy(now time.Time) []corev1.NodeCondition {
	conditions := slices.Clone(healthy)
	for i := range conditions {
		conditions[i].LastHeartbeatTime, conditions[i].LastTransitionTime = metav1.NewTime(now), metav1.NewTime(now)
	}
	return conditions
}

// writtenOff returns the Node if it says that the kubelet has gone silent, and otherwise nil.
func (n *Node) writtenOff() *corev1.Node {
	object := sim.Lookup[*corev1.Node](n.world.Objects(), "", n.name)
	isUnknown := func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady && c.Reason == StatusUnknown }
	if object == nil || !slices.ContainsFunc(object.Status.Conditions, isUnknown) {
		return nil
	}
	return object
}

// postStatus says that the kubelet is back.
func (n *Node) postStatus(a *sim.Actor) {
	for object := n.writtenOff(); object != nil; object = n.writtenOff() {
		others := slices.DeleteFunc(slices.Clone(object.Status.Conditions), func(c corev1.NodeCondition) bool { return ReportsOn(c.Type) })
		object = kind.ShallowCopy(object)
		object.Status.Conditions = slices.Concat(others, Healthy(n.world.Time()))
		r := sim.Write(sim.VerbUpdate, object)
		r.Subresource = "status"
		if _, err := a.Do(r); err != nil {
			a.Sleep(retryDelay)
		}
	}
}
