package quota

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// ofClass stands between a storage class and what a quota limits of it.
const ofClass = ".storageclass.storage.k8s.io/"

func isOfClaims(name corev1.ResourceName) bool {
	_, limited, hasClass := strings.Cut(string(name), ofClass)
	if hasClass {
		name = corev1.ResourceName(limited)
	}
	return name == corev1.ResourceRequestsStorage || name == corev1.ResourcePersistentVolumeClaims
}

func addClaim(used corev1.ResourceList, claim *corev1.PersistentVolumeClaim) {
	size := claim.Spec.Resources.Requests.Storage().DeepCopy()
	if allocated := claim.Status.AllocatedResources.Storage(); allocated.Cmp(size) > 0 {
		size = allocated.DeepCopy()
	}
	size.RoundUp(0)
	used[corev1.ResourceRequestsStorage] = size
	class := cmp.Or(claim.Annotations[corev1.BetaStorageClassAnnotation], ptr.Deref(claim.Spec.StorageClassName, ""))
	if class != "" {
		prefix := corev1.ResourceName(class + ofClass)
		used[prefix+corev1.ResourceRequestsStorage], used[prefix+corev1.ResourcePersistentVolumeClaims] = size, count(1)
	}
}

func claimInScope(s scope, claim *corev1.PersistentVolumeClaim) bool {
	return s.ScopeName == corev1.ResourceQuotaScopeVolumeAttributesClass && selects(s,
		ptr.Deref(claim.Spec.VolumeAttributesClassName, ""), ptr.Deref(claim.Status.CurrentVolumeAttributesClassName, ""))
}
