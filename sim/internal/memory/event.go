package memory

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var eventRules = typedRules[*corev1.Event]{
	name:            pathSegmentName,
	createsOnUpdate: true,
	validate: func(event, _ *corev1.Event) field.ErrorList {
		var p problems
		if !wellPlaced(event) {
			p.add(field.Invalid(field.NewPath("involvedObject", "namespace"), event.InvolvedObject.Namespace, "does not match event.namespace"))
		}
		if event.EventTime.IsZero() {
			return p.list()
		}
		// An event time marks the newer form, of which more is asked.
		p.format(field.NewPath("reportingComponent"), event.ReportingController, validation.IsQualifiedName)
		for name, value := range map[string]string{"reportingInstance": event.ReportingInstance, "action": event.Action, "reason": event.Reason} {
			p.required(field.NewPath(name), value)
			p.atMost(field.NewPath(name), value, 128)
		}
		p.atMost(field.NewPath("message"), event.Message, 1024)
		return p.list()
	},
}

// wellPlaced reports whether an event is in a namespace that may hold events about its object.
func wellPlaced(event *corev1.Event) bool {
	newer := !event.EventTime.IsZero()
	if about := event.InvolvedObject.Namespace; about != "" {
		return newer || about == event.Namespace
	}
	return event.Namespace == metav1.NamespaceDefault || (newer && event.Namespace == metav1.NamespaceSystem)
}

func (p *problems) atMost(path *field.Path, value string, length int) {
	if len(value) > length {
		p.add(field.TooLong(path, "", length))
	}
}
