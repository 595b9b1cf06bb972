package ownership

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/squall/squall/sim/kind"
)

// Writer is a field manager at the moment of a write.
type Writer struct {
	Shape
	Manager, Subresource string
	At                   time.Time
}

func (w Writer) fieldManager() (*managedfields.FieldManager, error) {
	types, err := w.types()
	if err != nil {
		return nil, err
	}
	// What a write cannot change, it does not come to own.
	var ignored *fieldpath.Set
	switch {
	case w.Subresource == "status" && w.Kind == kind.Pod:
		ignored = fieldpath.NewSet(fieldpath.MakePathOrDie("spec"), fieldpath.MakePathOrDie("metadata", "ownerReferences"))
	case w.Subresource == "status" && w.Kind == kind.Deployment:
		ignored = fieldpath.NewSet(fieldpath.MakePathOrDie("spec"), fieldpath.MakePathOrDie("metadata", "labels"))
	case w.Subresource == "status":
		ignored = fieldpath.NewSet(fieldpath.MakePathOrDie("spec"))
	case w.HasStatus:
		ignored = fieldpath.NewSet(fieldpath.MakePathOrDie("status"))
	}
	name, filters := w.name(), map[fieldpath.APIVersion]fieldpath.Filter{}
	if ignored != nil {
		filters[fieldpath.APIVersion(name.GroupVersion().String())] = fieldpath.NewExcludeSetFilter(ignored)
	}
	return managedfields.NewDefaultCRDFieldManager(types, w.Shape, w.Shape, w.Shape, name, name.GroupVersion(), w.Subresource, filters)
}

// Track returns the managed fields after the write. As in Kubernetes, a write is never refused for their sake.
func (w Write) Track(before Entries) Entries {
	manager, err := w.fieldManager()
	if err != nil || w.scalesUnowned(before) {
		return before
	}
	live, sent := w.withoutZero(w.Before), w.withoutZero(w.Sent)
	// A new scale of a custom resource takes the field from its owners, and gives it to nobody.
	if w.Subresource == "scale" && w.Custom != nil && w.replicas(w.Before) != w.replicas(w.Sent) {
		live, sent = w.Before, kind.ShallowCopy(w.Sent)
		w.Custom.Scale.Drop(sent.(*kind.Custom))
	}
	result, err := manager.Update(w.given(live, before), w.given(sent, w.Sent.GetManagedFields()), w.Manager)
	if err != nil {
		return before
	}
	return Restamp(result.(metav1.Object).GetManagedFields(), before, w.At)
}

// Apply merges a configuration into an object, which is nil if there is none yet. It returns the result as JSON.
func (w Writer) Apply(live kind.Object, before Entries, configuration *unstructured.Unstructured, force bool) ([]byte, error) {
	manager, err := w.fieldManager()
	if err != nil {
		return nil, apierrors.NewInternalError(err)
	}
	if w.scalesUnowned(before) && w.Custom != nil {
		return nil, errCustomScale()
	}
	if w.scalesUnowned(before) && w.replicas(live) != 0 {
		owned, _ := fieldpath.NewSet(w.replicasPath()).ToJSON() // It holds only field names.
		before = append(slices.Clip(before), metav1.ManagedFieldsEntry{
			Manager: "before-first-apply", Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: w.name().GroupVersion().String(),
			FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(string(owned)), Subresource: w.Subresource,
		})
	}
	result, err := manager.Apply(w.given(live, before), configuration, w.Manager, force)
	if _, isStatus := err.(apierrors.APIStatus); err != nil && !isStatus { // A wrapped one would not be sent as it is.
		return nil, failure(err.Error())
	} else if err != nil {
		return nil, err
	}
	if w.Subresource == "scale" && w.Custom != nil {
		if after := w.Kind.New(); recode(result, after) != nil || w.replicas(after) != w.replicas(live) {
			return nil, errCustomScale()
		}
	}
	merged := result.(metav1.Object)
	merged.SetManagedFields(Restamp(merged.GetManagedFields(), before, w.At))
	return json.Marshal(result)
}

// failure is an error with no reason, as the real server gives for a configuration that does not fit.
func failure(message string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: http.StatusInternalServerError, Message: message}}
}
