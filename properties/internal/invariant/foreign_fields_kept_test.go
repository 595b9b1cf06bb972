package invariant_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/properties/internal/invariant"
	. "github.com/squall/squall/properties/internal/tracetest"
	"github.com/squall/squall/sim"
)

func TestForeignFieldsKept(t *testing.T) {
	edit := func(w *web, by sim.Identity, change func(*corev1.ServiceSpec)) {
		Edit(w.Trace, by, "web", func(s service) { change(&s.Spec) })
	}
	setType := func(w *web, by sim.Identity, to corev1.ServiceType) {
		edit(w, by, func(s *corev1.ServiceSpec) { s.Type = to })
	}
	served := func(write func(w *web)) func(w *web) {
		return func(w *web) {
			ports := []corev1.ServicePort{{Port: 53, Protocol: "TCP"}, {Port: 53, Protocol: "UDP"}}
			Add(w.Trace, Subject, &corev1.Service{ObjectMeta: Named("web"), Spec: corev1.ServiceSpec{Ports: ports}})
			write(w)
		}
	}
	reverted := func(before func(w *web)) func(w *web) {
		return served(func(w *web) { setType(w, User, "NodePort"); before(w); setType(w, Subject, "ClusterIP") })
	}
	cases{
		"a revert":                {"reverted", reverted(func(*web) {})},
		"one that was asked for":  {Held, reverted(func(w *web) { w.setField = ".spec.type" })},
		"one that lands late":     {Excused, reverted(func(w *web) { w.Late = true })},
		"one during a removal":    {Excused, reverted(func(w *web) { w.owner.Removed = true })},
		"the subject's own field": {Unseen, served(func(w *web) { setType(w, Subject, "NodePort"); setType(w, Subject, "ClusterIP") })},
		"another field": {Held, served(func(w *web) {
			setType(w, Workload, "NodePort")
			edit(w, Subject, func(s *corev1.ServiceSpec) { s.SessionAffinity = "None" })
		})},
		"a TCP port beside a UDP one": {"reverted", served(func(w *web) {
			edit(w, User, func(s *corev1.ServiceSpec) { s.Ports[0].Protocol = "SCTP" })
			edit(w, Subject, func(s *corev1.ServiceSpec) { s.Ports[0].Protocol = "TCP" })
		})},
	}.test(t, invariant.ForeignFieldsKept())
}
