package controllers

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

func (y *setSync) applyRetention() error {
	var due []*member
	for _, m := range y.pods {
		if !m.retained {
			due = append(due, m)
		}
	}
	slices.SortFunc(due, byName)
	for _, m := range due {
		if err := y.seeTo(m, &m.retained, func() error { return y.retainClaims(m.pod) }); err != nil {
			return err
		}
	}
	return nil
}

// retainClaims makes each of a pod's claims a dependent of what it must not outlive: the pod, the set or nothing.
func (y *setSync) retainClaims(pod *corev1.Pod) error {
	const remove = appsv1.DeletePersistentVolumeClaimRetentionPolicyType
	_, ordinal, _ := kind.CutOrdinal(pod.Name)
	var wanted []metav1.OwnerReference
	switch policy := y.set.Spec.PersistentVolumeClaimRetentionPolicy; {
	case policy.WhenScaled == remove && (ordinal < y.first || ordinal >= y.end):
		wanted = controlledBy(pod)
	case policy.WhenDeleted == remove:
		wanted = controlledBy(y.set)
	}
	ours := func(ref metav1.OwnerReference) bool { return ref.UID == pod.UID || ref.UID == y.set.UID }
	for i := range y.set.Spec.VolumeClaimTemplates {
		claim := sim.Lookup[*corev1.PersistentVolumeClaim](y.Cache, pod.Namespace, y.set.Spec.VolumeClaimTemplates[i].Name+"-"+pod.Name)
		if claim == nil {
			continue
		}
		if ref := metav1.GetControllerOfNoCopy(claim); ref != nil && !ours(*ref) {
			continue
		}
		owners := append(slices.DeleteFunc(slices.Clone(claim.OwnerReferences), ours), wanted...)
		if slices.EqualFunc(owners, claim.OwnerReferences, func(a, b metav1.OwnerReference) bool { return a.UID == b.UID }) {
			continue
		}
		claim = kind.ShallowCopy(claim)
		claim.OwnerReferences = owners
		if err := y.session.update(claim); err != nil {
			return err
		}
	}
	return nil
}

// condemned reports whether a claim only waits to be collected after the pod that owned it.
func (v *view) condemned(claim *corev1.PersistentVolumeClaim) bool {
	ref := metav1.GetControllerOfNoCopy(claim)
	return ref != nil && v.ownerKind(*ref) == kind.Pod && v.ownerOf(claim, *ref) == nil
}
