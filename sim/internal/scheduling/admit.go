package scheduling

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Rejection returns the reason and message with which a node's kubelet turns a pod away, or empty strings.
// running gives the pods that it has admitted, and is called only if they matter.
func Rejection(pod *corev1.Pod, node *corev1.Node, running func() []*corev1.Pod) (reason, message string) {
	requests, ports := requestsOf(pod), portsOf(&pod.Spec)
	used, clash := amounts{}, false
	if requests != nil || ports != nil {
		for _, other := range running() {
			for name, amount := range requestsOf(other) {
				used[name] += amount
			}
			for _, taken := range portsOf(&other.Spec) {
				clash = clash || slices.ContainsFunc(ports, taken.clashes)
			}
		}
	}
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage} {
		if has := amountOf(name, node.Status.Allocatable[name]); requests[name] > max(0, has-used[name]) {
			return "OutOf" + string(name), fmt.Sprintf(
				"Node didn't have enough resource: %s, requested: %d, used: %d, capacity: %d", name, requests[name], used[name], has)
		}
	}
	switch {
	case !Selects(&pod.Spec, node):
		reason, message = "NodeAffinity", "node(s) didn't match Pod's node affinity/selector"
	case clash:
		reason, message = "NodePorts", "node(s) didn't have free ports for the requested pod ports"
	case !Tolerates(pod.Spec.Tolerations, node, corev1.TaintEffectNoExecute):
		reason, message = "TaintToleration", "node(s) had taints that the pod didn't tolerate"
	default:
		return "", ""
	}
	return reason, fmt.Sprintf("Predicate %s failed: %s", reason, message)
}
