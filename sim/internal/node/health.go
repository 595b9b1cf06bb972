package node

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Readiness returns the status of a node's Ready condition, or "" if it has none.
func Readiness(node *corev1.Node) corev1.ConditionStatus {
	for i := range node.Status.Conditions {
		if c := &node.Status.Conditions[i]; c.Type == corev1.NodeReady {
			return c.Status
		}
	}
	return ""
}

// HasTaint reports whether a node has a taint of this key, with any effect.
func HasTaint(node *corev1.Node, key string) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == key })
}
