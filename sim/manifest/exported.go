package manifest

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim/kind"
)

// wasExported reports whether an object was read from a cluster, as by kubectl get.
func wasExported(o kind.Object) bool { return o.GetUID() != "" || o.GetResourceVersion() != "" }

// asDeclared takes out what another cluster has added to an object, so that it can be applied to this one.
func asDeclared(o kind.Object) kind.Object {
	if wasExported(o) {
		o.SetOwnerReferences(nil)
		o.SetFinalizers(nil) // Nothing here would remove another controller's.
		forgetAllocations(o)
	}
	o.SetUID("")
	o.SetResourceVersion("")
	o.SetGeneration(0)
	o.SetCreationTimestamp(metav1.Time{})
	o.SetDeletionTimestamp(nil)
	o.SetDeletionGracePeriodSeconds(nil)
	o.SetManagedFields(nil)
	delete(o.GetAnnotations(), corev1.LastAppliedConfigAnnotation) // It repeats what has been masked.
	if custom, ok := o.(*kind.Custom); ok {
		custom.SetField("status", nil)
	} else if node, ok := o.(*corev1.Node); ok {
		// A node is created with its size.
		node.Status = corev1.NodeStatus{Capacity: node.Status.Capacity, Allocatable: node.Status.Allocatable}
	} else if status := reflect.ValueOf(o).Elem().FieldByName("Status"); status.IsValid() {
		status.SetZero()
	}
	return o
}

func forgetAllocations(o kind.Object) {
	maps.DeleteFunc(o.GetAnnotations(), func(key, _ string) bool {
		return key == "deployment.kubernetes.io/revision" || (kind.Of(o) == kind.Claim && (strings.HasPrefix(key, "pv.kubernetes.io/") || strings.HasPrefix(key, "volume.")))
	})
	switch o := o.(type) {
	case *corev1.Pod:
		o.Spec.NodeName = ""
	case *corev1.Service:
		if o.Spec.ClusterIP != corev1.ClusterIPNone {
			o.Spec.ClusterIP, o.Spec.ClusterIPs = "", nil
		}
	case *corev1.PersistentVolume:
		if o.Spec.ClaimRef != nil {
			o.Spec.ClaimRef.UID, o.Spec.ClaimRef.ResourceVersion = "", ""
		}
	case *batchv1.Job:
		if o.Spec.ManualSelector == nil || !*o.Spec.ManualSelector {
			o.Spec.Selector = nil
			for _, labels := range []map[string]string{o.Labels, o.Spec.Template.Labels} {
				maps.DeleteFunc(labels, func(key, _ string) bool { return strings.HasSuffix(key, "controller-uid") })
			}
		}
	}
}

// releaseClaims lets a claim be provisioned anew if the volume that it names is not in the file.
func (c *Content) releaseClaims() {
	for _, o := range c.Objects {
		claim, ok := o.(*corev1.PersistentVolumeClaim)
		if ok && strings.HasPrefix(claim.Spec.VolumeName, "pvc-") &&
			!slices.ContainsFunc(c.Objects, func(other kind.Object) bool {
				return kind.Of(other) == kind.Volume && other.GetName() == claim.Spec.VolumeName
			}) {
			claim.Spec.VolumeName = ""
		}
	}
}
