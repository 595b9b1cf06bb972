package memory

import (
	"errors"
	"maps"
	"slices"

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
		p.required(field.NewPath("provisioner"), class.Provisioner)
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

var volumeRules = typedRules[*corev1.PersistentVolume]{
	defaults: func(volume *corev1.PersistentVolume) {
		orDefault(&volume.Spec.PersistentVolumeReclaimPolicy, corev1.PersistentVolumeReclaimRetain)
		orNew(&volume.Spec.VolumeMode, corev1.PersistentVolumeFilesystem)
		orDefault(&volume.Status.Phase, corev1.VolumePending)
	},
	admitStatus: func(s *Server, volume, old *corev1.PersistentVolume) field.ErrorList {
		if volume.Status.Phase != old.Status.Phase {
			volume.Status.LastPhaseTransitionTime = new(metav1.NewTime(s.world.Time()))
		}
		return nil
	},
	admit: func(s *Server, volume, old *corev1.PersistentVolume) error {
		if source := volume.Spec.HostPath; source != nil {
			orNew(&source.Type, corev1.HostPathUnset)
		}
		if old == nil {
			volume.Status.LastPhaseTransitionTime = new(metav1.NewTime(s.world.Time()))
			protect(volume, kind.VolumeProtection)
		}
		return nil
	},
	validate: func(volume, old *corev1.PersistentVolume) field.ErrorList {
		var p problems
		p.accessModes(volume.Spec.AccessModes)
		p.size(specPath.Child("capacity"), volume.Spec.Capacity)
		if volume.Spec.PersistentVolumeSource == (corev1.PersistentVolumeSource{}) {
			p.add(field.Required(specPath, "must specify a volume type"))
		}
		if old != nil && !kind.Same(&volume.Spec.PersistentVolumeSource, &old.Spec.PersistentVolumeSource) {
			p.add(field.Forbidden(specPath.Child("persistentvolumesource"), "spec.persistentvolumesource is immutable after creation"))
		}
		return p.list()
	},
}

var claimRules = typedRules[*corev1.PersistentVolumeClaim]{
	defaults: func(claim *corev1.PersistentVolumeClaim) {
		orNew(&claim.Spec.VolumeMode, corev1.PersistentVolumeFilesystem)
		orDefault(&claim.Status.Phase, corev1.ClaimPending)
	},
	admit:    admitClaim,
	validate: validateClaim,
}

func admitClaim(s *Server, claim, old *corev1.PersistentVolumeClaim) error {
	if old != nil {
		return admitExpansion(s, claim, old)
	}
	protect(claim, kind.ClaimProtection)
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

func admitExpansion(s *Server, claim, old *corev1.PersistentVolumeClaim) error {
	// Kubernetes asks the class last, so an invalid claim is refused as invalid.
	if growth(claim, old) <= 0 || len(validateClaim(claim, old)) > 0 || len(validateMetadataUpdate(claim, old)) > 0 {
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

func validateClaim(claim, old *corev1.PersistentVolumeClaim) field.ErrorList {
	var p problems
	p.accessModes(claim.Spec.AccessModes)
	p.size(specPath.Child("resources"), claim.Spec.Resources.Requests)
	if old == nil {
		return p.list()
	}
	// Binding and a late default class fill in two fields, once.
	before := old.Spec
	orDefault(&before.VolumeName, claim.Spec.VolumeName)
	orDefault(&before.StorageClassName, claim.Spec.StorageClassName)
	size := *claim.Spec.Resources.Requests.Storage()
	if old.Status.Phase == corev1.ClaimBound {
		before.Resources.Requests = maps.Clone(before.Resources.Requests)
		before.Resources.Requests[corev1.ResourceStorage] = size
		before.VolumeAttributesClassName = claim.Spec.VolumeAttributesClassName
	}
	// A claim may ask for less again, down to just above what it has.
	if growth(claim, old) < 0 && size.Cmp(*old.Status.Capacity.Storage()) <= 0 {
		p.add(field.Forbidden(specPath.Child("resources", "requests", "storage"), "field can not be less than status.capacity"))
	}
	if !kind.Same(&claim.Spec, &before) {
		p.add(field.Forbidden(specPath, "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims"))
	}
	return p.list()
}

func protect(o kind.Object, finalizer string) {
	if !slices.Contains(o.GetFinalizers(), finalizer) {
		o.SetFinalizers(append(slices.Clip(o.GetFinalizers()), finalizer))
	}
}

func (p *problems) accessModes(modes []corev1.PersistentVolumeAccessMode) {
	if len(modes) == 0 {
		p.add(field.Required(specPath.Child("accessModes"), "at least 1 access mode is required"))
	}
	for _, mode := range modes {
		oneOf(p, specPath.Child("accessModes"), mode, corev1.ReadOnlyMany, corev1.ReadWriteMany, corev1.ReadWriteOnce, corev1.ReadWriteOncePod)
	}
}

func (p *problems) size(path *field.Path, resources corev1.ResourceList) {
	size, ok := resources[corev1.ResourceStorage]
	switch {
	case !ok:
		p.add(field.Required(path.Key("storage"), ""))
	case size.Sign() <= 0:
		p.add(field.Invalid(path.Key("storage"), size.String(), "must be greater than zero"))
	}
}
