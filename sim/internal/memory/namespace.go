package memory

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/labels"
)

var namespaceRules = typedRules[*corev1.Namespace]{
	name:     validation.ValidateNamespaceName,
	defaults: labelWithName,
	admit: func(_ *Server, namespace, old *corev1.Namespace) error {
		labelWithName(namespace) // A generated name is known only now.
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

func labelWithName(namespace *corev1.Namespace) {
	if namespace.Name != "" {
		namespace.Labels = labels.Merge(namespace.Labels, labels.Set{corev1.LabelMetadataName: namespace.Name})
	}
}
