package hosted

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/tracetest"
)

func TestUnitsConverge(t *testing.T) {
	withStatus := func(status appsv1.DeploymentStatus) func(w written) {
		return func(w written) {
			meta := tracetest.Named("web")
			meta.Generation = 2
			tracetest.Add(w.Trace, user, &appsv1.Deployment{ObjectMeta: meta, Status: status})
			w.Settle()
		}
	}
	available := func(value corev1.ConditionStatus) func(w written) {
		return withStatus(appsv1.DeploymentStatus{Conditions: []appsv1.DeploymentCondition{{Type: "Available", Status: value}}})
	}
	cases{
		"no object":        {tracetest.Unseen, written.Settle},
		"an available one": {tracetest.Held, available("True")},
		"one that is not":  {"not ready", available("False")},
		"one that is paused": {tracetest.Held, func(w written) {
			unavailable := appsv1.DeploymentStatus{Conditions: []appsv1.DeploymentCondition{{Type: "Available", Status: "False"}}}
			paused := appsv1.DeploymentSpec{Paused: true}
			tracetest.Add(w.Trace, user, &appsv1.Deployment{ObjectMeta: tracetest.Named("web"), Spec: paused, Status: unavailable})
			w.Settle()
		}},
		"a current status":         {tracetest.Held, withStatus(appsv1.DeploymentStatus{ObservedGeneration: 2})},
		"an old status":            {"not ready", withStatus(appsv1.DeploymentStatus{ObservedGeneration: 1})},
		"a world that never rests": {"restless", func(w written) { w.Publish(user, judge.Settled{Restless: "something"}) }},
		"a deletion that ends":     {tracetest.Held, func(w written) { w.Delete(user, w.create(tracetest.Namespace)); w.Settle() }},
		"one that does not": {"not gone", func(w written) {
			w.create(tracetest.Namespace)
			tracetest.Edit(w.Trace, user, "web", func(m *corev1.ConfigMap) { m.DeletionTimestamp = &metav1.Time{} })
			w.Settle()
		}},
	}.test(t, "units-converge")
}
