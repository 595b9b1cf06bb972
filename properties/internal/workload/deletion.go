package workload

import (
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// clusterFinalizers are those that the cluster removes by itself.
var clusterFinalizers = []string{
	metav1.FinalizerDeleteDependents, metav1.FinalizerOrphanDependents, kind.ClaimProtection, kind.VolumeProtection,
	batchv1.JobTrackingFinalizer, apiextensionsv1.CustomResourceCleanupFinalizer,
}

// Deleting returns the objects whose deletion has begun.
func (s Survey) Deleting() []kind.Object {
	return slices.DeleteFunc(s.objects.List(nil), func(o kind.Object) bool { return !kind.Terminating(o) })
}

// Undeleted returns why an object's deletion has not finished. It never returns nil.
func (s Survey) Undeleted(o kind.Object) *Trouble {
	t := s.holderOf(o, map[sim.Key]bool{})
	if t == nil {
		t = vague(Manifest, "nothing ends its deletion")
		if finalizers := o.GetFinalizers(); len(finalizers) > 0 {
			t = vague(Manifest, "nothing removes the finalizers %s", strings.Join(finalizers, ", "))
		}
	}
	t = s.behindWebhooks(t, o)
	t.State = "is still being deleted"
	return t
}

// holderOf returns a good reason for a deletion to wait, or nil.
func (s Survey) holderOf(o kind.Object, seen map[sim.Key]bool) *Trouble {
	if seen[sim.KeyOf(o)] {
		return nil
	}
	seen[sim.KeyOf(o)] = true
	for _, finalizer := range o.GetFinalizers() {
		if !slices.Contains(clusterFinalizers, finalizer) {
			return trouble(Unmodelled, "the program that removes the finalizer %s does not run", finalizer)
		}
	}
	if pod, ok := o.(*corev1.Pod); ok && pod.Spec.NodeName != "" {
		return s.ofPlace(pod)
	}
	for _, other := range s.objects.List(nil) {
		switch {
		case !waitsFor(o, other):
		case kind.Terminating(other):
			if t := s.holderOf(other, seen); t != nil {
				return t
			}
		case kind.Of(o) == kind.Claim || kind.Of(o) == kind.Volume:
			return trouble(Step, "a step deleted a %s that is still in use", kind.Of(o))
		}
	}
	return nil
}

// waitsFor reports whether an object that is being deleted stays for as long as another does.
func waitsFor(o, other kind.Object) bool {
	switch o := o.(type) {
	case *corev1.Namespace:
		return other.GetNamespace() == o.Name
	case *apiextensionsv1.CustomResourceDefinition:
		return kind.Of(other).GroupResource().String() == o.Name
	case *corev1.PersistentVolumeClaim:
		pod, ok := other.(*corev1.Pod)
		return ok && pod.Namespace == o.Namespace && pod.Spec.NodeName != "" && slices.Contains(kind.PodClaims(pod), o.Name)
	case *corev1.PersistentVolume:
		return o.Spec.ClaimRef != nil && o.Spec.ClaimRef.UID == other.GetUID()
	}
	return slices.Contains(o.GetFinalizers(), metav1.FinalizerDeleteDependents) &&
		slices.ContainsFunc(other.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return ref.UID == o.GetUID() })
}
