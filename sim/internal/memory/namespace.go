package memory

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var nodeRules = typedRules[*corev1.Node]{
	defaults: defaultNode,
	admitStatus: func(_ *Server, node, _ *corev1.Node) field.ErrorList {
		defaultNode(node)
		return nil
	},
}

func defaultNode(node *corev1.Node) {
	if node.Status.Allocatable == nil {
		node.Status.Allocatable = node.Status.Capacity
	}
}

var namespaceRules = typedRules[*corev1.Namespace]{
	name: validation.ValidateNamespaceName,
	admit: func(_ *Server, namespace, old *corev1.Namespace) error {
		labels := map[string]string{}
		maps.Copy(labels, namespace.Labels)
		labels[corev1.LabelMetadataName] = namespace.Name
		namespace.Labels = labels
		orDefault(&namespace.Status.Phase, corev1.NamespaceActive)
		switch {
		case old != nil:
			// Only the finalize subresource changes them.
			namespace.Spec.Finalizers = old.Spec.Finalizers
		case !slices.Contains(namespace.Spec.Finalizers, corev1.FinalizerKubernetes):
			namespace.Spec.Finalizers = append(namespace.Spec.Finalizers, corev1.FinalizerKubernetes)
		}
		return nil
	},
}
