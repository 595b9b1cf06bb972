package memory

import (
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

var storageClassRules = typedRules[*storagev1.StorageClass]{
	defaults: func(class *storagev1.StorageClass) {
		orNew(&class.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete)
		orNew(&class.VolumeBindingMode, storagev1.VolumeBindingImmediate)
	},
	validate: func(class, old *storagev1.StorageClass) field.ErrorList {
		var p problems
		p.formatOf(nil, "provisioner", strings.ToLower(class.Provisioner), isQualifiedName)
		oneOfIfSet(&p, nil, "reclaimPolicy", class.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete, corev1.PersistentVolumeReclaimRetain)
		for i, term := range class.AllowedTopologies {
			for j, e := range term.MatchLabelExpressions {
				at := field.NewPath("allowedTopologies").Index(i).Child("matchLabelExpressions").Index(j)
				p.formatOf(at, "key", e.Key, isQualifiedName)
				p.needAny(at, "values", len(e.Values))
			}
		}
		oneOf(&p, field.NewPath("volumeBindingMode"), *class.VolumeBindingMode, storagev1.VolumeBindingImmediate, storagev1.VolumeBindingWaitForFirstConsumer)
		if old == nil {
			return p.list()
		}
		fixed := func(name string, same bool) {
			if !same {
				p.add(field.Forbidden(field.NewPath(name), "updates to "+name+" are forbidden."))
			}
		}
		fixed("provisioner", class.Provisioner == old.Provisioner)
		fixed("parameters", maps.Equal(class.Parameters, old.Parameters))
		fixed("reclaimPolicy", *class.ReclaimPolicy == *old.ReclaimPolicy)
		fixed("volumeBindingMode", *class.VolumeBindingMode == *old.VolumeBindingMode)
		return p.list()
	},
}

var claimRules = typedRules[*corev1.PersistentVolumeClaim]{
	defaults: defaultClaim,
	admit:    admitClaim,
	validate: validateClaim,
	vet:      vetExpansion,
}

func admitClaim(s *Server, claim, old *corev1.PersistentVolumeClaim) error {
	pairDataSources(claim, old)
	if old != nil {
		return nil
	}
	protect(claim, kind.ClaimProtection)
	if metav1.HasAnnotation(claim.ObjectMeta, corev1.BetaStorageClassAnnotation) {
		return nil
	}
	// Of several default classes the newest wins, and then the first by name.
	classes := s.Matching(sim.Request{Kind: kind.StorageClass})
	slices.SortStableFunc(classes, func(a, b kind.Object) int { return b.GetCreationTimestamp().Compare(a.GetCreationTimestamp().Time) })
	for _, class := range classes {
		if class.GetAnnotations()[kind.DefaultClassAnnotation] == "true" {
			orNew(&claim.Spec.StorageClassName, class.GetName())
		}
	}
	return nil
}

func vetExpansion(s *Server, claim, old *corev1.PersistentVolumeClaim) error {
	if old == nil || growth(claim, old) <= 0 {
		return nil
	}
	if name := old.Spec.StorageClassName; name != nil {
		class, found := s.Get(sim.Key{Kind: kind.StorageClass, Name: *name}).(*storagev1.StorageClass)
		if found && isTrue(class.AllowVolumeExpansion) {
			return nil
		}
	}
	return apierrors.NewForbidden(kind.Claim.GroupResource(), claim.Name,
		errors.New("only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize"))
}

func growth(claim, old *corev1.PersistentVolumeClaim) int {
	return claim.Spec.Resources.Requests.Storage().Cmp(*old.Spec.Resources.Requests.Storage())
}

func protect(o kind.Object, finalizer string) {
	if !slices.Contains(o.GetFinalizers(), finalizer) {
		o.SetFinalizers(append(slices.Clip(o.GetFinalizers()), finalizer))
	}
}
