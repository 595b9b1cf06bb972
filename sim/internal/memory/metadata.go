package memory

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim/internal/shared"
	"github.com/squall/squall/sim/kind"
)

var metadataPath = field.NewPath("metadata")

func metadataOf(o kind.Object) *metav1.ObjectMeta {
	return o.(metav1.ObjectMetaAccessor).GetObjectMeta().(*metav1.ObjectMeta)
}

func (r *request) validateNewMetadata(o kind.Object) field.ErrorList {
	meta, namespaced := *metadataOf(o), r.Kind.Namespaced
	if plainLabels(meta.Labels) {
		meta.Labels = nil
	}
	if plainAnnotations(meta.Annotations) {
		meta.Annotations = nil
	}
	if namespaced && plain(meta.Namespace, "-") {
		meta.Namespace, namespaced = "", false
	}
	return validation.ValidateObjectMetaAccessor(&meta, namespaced, r.rules.name, metadataPath)
}

func validateMetadataUpdate(o, old kind.Object) field.ErrorList {
	if shared.Map(o.GetLabels(), old.GetLabels()) && shared.Map(o.GetAnnotations(), old.GetAnnotations()) &&
		shared.List(o.GetFinalizers(), old.GetFinalizers()) && kind.Same(metadataOf(o), metadataOf(old)) {
		return nil
	}
	// What is stored has passed these checks, which are slow.
	changed, before := *metadataOf(o), *metadataOf(old)
	if shared.EqualMaps(changed.Labels, before.Labels) || plainLabels(changed.Labels) {
		changed.Labels, before.Labels = nil, nil
	}
	if shared.EqualMaps(changed.Annotations, before.Annotations) || plainAnnotations(changed.Annotations) {
		changed.Annotations, before.Annotations = nil, nil
	}
	if kind.Same(&changed, &before) {
		return nil
	}
	errs := validation.ValidateObjectMetaAccessorUpdate(&changed, old, metadataPath)
	if !slices.Equal(o.GetFinalizers(), old.GetFinalizers()) {
		errs = append(errs, validation.ValidateFinalizers(o.GetFinalizers(), metadataPath.Child("finalizers"))...)
	}
	return errs
}
