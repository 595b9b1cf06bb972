package sim

import (
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/squall/squall/sim/kind"
)

// Selects reports whether a list or a watch covers an object of its kind.
func (r Request) Selects(o kind.Object) bool {
	return (r.Namespace == "" || o.GetNamespace() == "" || r.Namespace == o.GetNamespace()) &&
		(r.Labels == nil || r.Labels.Matches(labels.Set(o.GetLabels()))) &&
		(r.Fields == nil || r.Fields.Empty() || r.Fields.Matches(selectableFields(o)))
}

// CheckFields refuses a field selector that the request's kind does not support.
func (r Request) CheckFields() error {
	if r.Fields == nil || r.Fields.Empty() {
		return nil
	}
	known := selectableFields(r.Kind.New())
	for _, requirement := range r.Fields.Requirements() {
		if !known.Has(requirement.Field) {
			return apierrors.NewBadRequest("field label not supported: " + requirement.Field)
		}
	}
	return nil
}

func selectableFields(o kind.Object) fields.Set {
	set := fields.Set{"metadata.name": o.GetName(), "metadata.namespace": o.GetNamespace()}
	switch o := o.(type) {
	case *corev1.Pod:
		set["spec.nodeName"] = o.Spec.NodeName
		set["spec.restartPolicy"] = string(o.Spec.RestartPolicy)
		set["spec.schedulerName"] = o.Spec.SchedulerName
		set["spec.serviceAccountName"] = o.Spec.ServiceAccountName
		set["status.phase"] = string(o.Status.Phase)
		set["status.podIP"] = o.Status.PodIP
	case *corev1.Secret:
		set["type"] = string(o.Type)
	case *corev1.Service:
		set["spec.clusterIP"] = o.Spec.ClusterIP
		set["spec.type"] = string(o.Spec.Type)
	case *corev1.Namespace:
		set["status.phase"] = string(o.Status.Phase)
	}
	return set
}

// Narrow returns a change as a watch with this request sees it: an object that enters or leaves the
// selection is added or deleted.
func (r Request) Narrow(c Change) (_ Change, seen bool) {
	if r.Kind != nil && r.Kind != c.Kind {
		return c, false
	}
	before, after := c.Old != nil && r.Selects(c.Old), c.New != nil && r.Selects(c.New)
	switch {
	case after && !before:
		c.Op, c.Old = Added, nil
	case before && !after && c.New != nil:
		c.Old = kind.ShallowCopy(c.Old)
		c.Old.SetResourceVersion(c.New.GetResourceVersion())
		c.Op, c.New = Deleted, nil
	}
	return c, before || after
}
