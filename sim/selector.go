package sim

import (
	"encoding/json"
	"maps"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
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
	// What a custom kind supports is for its definition to say.
	if r.Fields == nil || r.Fields.Empty() || r.Kind.IsCustom() {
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

func selectableFields(o kind.Object) fields.Fields {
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
	case *corev1.Node:
		set["spec.unschedulable"] = strconv.FormatBool(o.Spec.Unschedulable)
	case *batchv1.Job:
		set["status.successful"] = strconv.Itoa(int(o.Status.Succeeded))
	case *corev1.Event:
		about := o.InvolvedObject
		maps.Copy(set, fields.Set{
			"involvedObject.apiVersion": about.APIVersion, "involvedObject.kind": about.Kind, "involvedObject.namespace": about.Namespace,
			"involvedObject.name": about.Name, "involvedObject.uid": string(about.UID), "involvedObject.fieldPath": about.FieldPath,
			"reason": o.Reason, "type": o.Type, "source": o.Source.Component, "reportingComponent": o.ReportingController,
		})
	case *kind.Custom:
		return customFields{Set: set, content: o.Content}
	}
	return set
}

// customFields looks a field up only when a selector asks for it.
type customFields struct {
	fields.Set
	content map[string]json.RawMessage
}

func (f customFields) Get(path string) string {
	if f.Has(path) {
		return f.Set.Get(path)
	}
	var value json.RawMessage
	level := f.content
	for name := range strings.SplitSeq(path, ".") {
		value, level = level[name], nil
		_ = json.Unmarshal(value, &level) // A leaf has no further level.
	}
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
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
