package ownership

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/squall/squall/sim/kind"
)

// scalesUnowned reports whether the write is of a Scale whose one field nobody owns. Kubernetes takes
// that for an object from before field management: updates go untracked, and an apply meets a stand-in owner.
func (w Writer) scalesUnowned(entries Entries) bool {
	return w.Subresource == "scale" && !slices.ContainsFunc(entries, func(e metav1.ManagedFieldsEntry) bool {
		owned := &fieldpath.Set{}
		return e.FieldsV1 != nil && owned.FromJSON(e.FieldsV1.GetRawReader()) == nil && owned.Has(w.replicasPath())
	})
}

// ReplicasFields returns the fields that lead to what the scale subresource sets.
func (s Shape) ReplicasFields() []string {
	if s.Custom != nil {
		return s.Custom.Scale.ReplicasPath()
	}
	return []string{"spec", "replicas"}
}

func (s Shape) replicasPath() (path fieldpath.Path) {
	for _, name := range s.ReplicasFields() {
		path = append(path, fieldpath.PathElement{FieldName: &name})
	}
	return path
}

func (s Shape) replicas(o kind.Object) int32 {
	if custom, ok := o.(*kind.Custom); ok {
		spec, _ := s.Custom.Scale.Read(custom)
		return spec.Replicas
	}
	return **kind.Replicas(o)
}

// withoutZero is how field management sees a scale of 0: a Scale leaves it out, so nobody owns it.
func (w Writer) withoutZero(o kind.Object) kind.Object {
	if w.Subresource != "scale" || w.replicas(o) != 0 {
		return o
	}
	o = kind.ShallowCopy(o)
	if custom, ok := o.(*kind.Custom); ok {
		w.Custom.Scale.Drop(custom)
	} else {
		*kind.Replicas(o) = nil
	}
	return o
}

// errCustomScale is how Kubernetes 1.34 answers most applies to the scale of a custom resource.
func errCustomScale() error {
	return failure("failed to convert the Scale to proper version: request to convert CR to an invalid group/version: autoscaling/v1")
}
