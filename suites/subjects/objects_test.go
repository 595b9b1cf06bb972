package subjects

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/properties"
)

// hasChild reads an object into child. It must be the owner's if it is wanted, and absent if not.
func hasChild(c *properties.Cluster, owner client.Object, name string, child client.Object, wanted bool) error {
	switch err := c.Get(context.Background(), client.ObjectKey{Namespace: owner.GetNamespace(), Name: name}, child); {
	case err != nil && wanted:
		return err
	case err != nil:
		return client.IgnoreNotFound(err)
	case !wanted:
		return fmt.Errorf("%T %s should not be there", child, name)
	case !metav1.IsControlledBy(child, owner) || child.GetDeletionTimestamp() != nil:
		return fmt.Errorf("%T %s is being deleted, or is another's", child, name)
	}
	return nil
}

func podIsReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
