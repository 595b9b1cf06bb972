package memory

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/internal/shared"
	"github.com/squall/squall/sim/kind"
)

func defaultClaimSpec(spec *corev1.PersistentVolumeClaimSpec) {
	orNew(&spec.VolumeMode, corev1.PersistentVolumeFilesystem)
	roundUp(spec.Resources.Limits, spec.Resources.Requests)
}

func defaultClaim(claim *corev1.PersistentVolumeClaim) {
	defaultClaimSpec(&claim.Spec)
	orDefault(&claim.Status.Phase, corev1.ClaimPending)
	roundUp(claim.Status.Capacity, claim.Status.AllocatedResources)
}

// pairDataSources fills in each of a claim's two fields for its source from the other.
func pairDataSources(claim, old *corev1.PersistentVolumeClaim) {
	spec := &claim.Spec
	hadSource := old != nil && old.Spec.DataSourceRef != nil
	if !hadSource && spec.DataSourceRef != nil && ptr.Deref(spec.DataSourceRef.Namespace, "") != "" {
		spec.DataSourceRef = nil // Sources in other namespaces are behind a gate.
	}
	source, ref := spec.DataSource, spec.DataSourceRef
	switch {
	case source == nil && ref != nil:
		spec.DataSource = &corev1.TypedLocalObjectReference{APIGroup: ref.APIGroup, Kind: ref.Kind, Name: ref.Name}
	case source != nil && ref == nil:
		group := ptr.Deref(source.APIGroup, "")
		known := (group == "" && source.Kind == kind.Claim.Kind) || (group == "snapshot.storage.k8s.io" && source.Kind == "VolumeSnapshot")
		if known || hadSource {
			spec.DataSourceRef = &corev1.TypedObjectReference{APIGroup: source.APIGroup, Kind: source.Kind, Name: source.Name}
		} else {
			spec.DataSource = nil // The older field has always ignored other kinds.
		}
	}
}

func validateClaim(claim, old *corev1.PersistentVolumeClaim) field.ErrorList {
	var p problems
	p.claimSpec(specPath, &claim.Spec)
	if old != nil && len(p) == 0 {
		p.claimUpdate(claim, old)
	}
	return p.list()
}

func (p *problems) claimSpec(path *field.Path, spec *corev1.PersistentVolumeClaimSpec) {
	p.accessModes(path, spec.AccessModes)
	p.size(path, "resources", spec.Resources.Requests)
	oneOfIfSet(p, path, "volumeMode", spec.VolumeMode, corev1.PersistentVolumeBlock, corev1.PersistentVolumeFilesystem)
	p.formatIfSet(path, "storageClassName", ptr.Deref(spec.StorageClassName, ""), isDNSSubdomain)
	p.formatIfSet(path, "volumeAttributesClassName", ptr.Deref(spec.VolumeAttributesClassName, ""), isDNSSubdomain)
	if spec.Selector != nil {
		p.selector(path.Child("selector"), spec.Selector)
	}
	source, ref := spec.DataSource, spec.DataSourceRef
	if source != nil {
		p.dataSource(path.Child("dataSource"), source.APIGroup, source.Kind, source.Name)
	}
	if ref != nil {
		p.dataSource(path.Child("dataSourceRef"), ref.APIGroup, ref.Kind, ref.Name)
		p.formatIfSet(path, "dataSourceRef.namespace", ptr.Deref(ref.Namespace, ""), isDNSLabel)
	}
	if source != nil && ref != nil {
		same := ptr.Equal(source.APIGroup, ref.APIGroup) && source.Kind == ref.Kind && source.Name == ref.Name
		p.forbid(path, "dataSource", !same || ptr.Deref(ref.Namespace, "") != "", "must match dataSourceRef")
	}
}

func (p *problems) dataSource(path *field.Path, group *string, sort, name string) {
	p.need(path, "name", name)
	p.need(path, "kind", sort)
	p.formatIfSet(path, "apiGroup", ptr.Deref(group, ""), isDNSSubdomain)
	if ptr.Deref(group, "") == "" && sort != kind.Claim.Kind {
		p.add(field.Invalid(path, sort, "must be 'PersistentVolumeClaim' when referencing the default apiGroup"))
	}
}

func (p *problems) claimUpdate(claim, old *corev1.PersistentVolumeClaim) {
	// Binding and a late default class fill in two fields, once.
	before := old.Spec
	orDefault(&before.VolumeName, claim.Spec.VolumeName)
	oldClass, annotated := old.Annotations[corev1.BetaStorageClassAnnotation]
	if !annotated || ptr.Equal(claim.Spec.StorageClassName, &oldClass) {
		orDefault(&before.StorageClassName, claim.Spec.StorageClassName)
	}
	class, stillAnnotated := claim.Annotations[corev1.BetaStorageClassAnnotation]
	movedToField := !stillAnnotated && old.Spec.StorageClassName == nil && ptr.Equal(claim.Spec.StorageClassName, &oldClass)
	if class != oldClass && !movedToField {
		p.add(field.Invalid(metadataPath.Child("annotations").Key(corev1.BetaStorageClassAnnotation), class, "field is immutable"))
	}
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
	if !shared.Equivalent(&claim.Spec, &before) {
		p.add(field.Forbidden(specPath, "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims"))
	}
}

func (p *problems) accessModes(path *field.Path, modes []corev1.PersistentVolumeAccessMode) {
	if len(modes) == 0 {
		p.add(field.Required(path.Child("accessModes"), "at least 1 access mode is required"))
	}
	for _, mode := range modes {
		oneOfIfSet(p, path, "accessModes", &mode, corev1.ReadOnlyMany, corev1.ReadWriteMany, corev1.ReadWriteOnce, corev1.ReadWriteOncePod)
		p.forbid(path, "accessModes", mode != corev1.ReadWriteOncePod && slices.Contains(modes, corev1.ReadWriteOncePod),
			"may not use ReadWriteOncePod with other access modes")
	}
}

func (p *problems) size(path *field.Path, name string, resources corev1.ResourceList) {
	size, ok := resources[corev1.ResourceStorage]
	switch {
	case !ok:
		p.add(field.Required(path.Child(name).Key("storage"), ""))
	case size.Sign() <= 0:
		p.add(field.Invalid(path.Child(name).Key("storage"), size.String(), "must be greater than zero"))
	}
}
