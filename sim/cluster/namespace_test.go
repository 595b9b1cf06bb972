package cluster_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
)

func TestANamespaceGoesAfterItsContents(t *testing.T) {
	eachSeed(t, func(t *testing.T, w simtest.World) {
		w.Quiesce()
		before := w.Objects().List(nil)
		namespace := simtest.Create(w, simtest.Namespace("doomed"))
		held := simtest.Create(w, simtest.With(simtest.ConfigMap("a"), func(m *corev1.ConfigMap) { m.Namespace, m.Finalizers = "doomed", []string{"example.com/hold"} }))
		settled(w, simtest.With(withStorage(simtest.StatefulSet("db", 2)), func(s *appsv1.StatefulSet) { s.Namespace = "doomed" }))
		send(w, sim.Deletion(namespace))
		simtest.Equal(t, "phase", simtest.Current(w, namespace).Status.Phase, corev1.NamespaceTerminating)
		simtest.Edit(w, held, func(m *corev1.ConfigMap) { m.Finalizers = nil })
		w.Quiesce()
		simtest.Sequence(t, "objects", simtest.Names(w.Objects().List(nil)), simtest.Names(before)...)
	})
}
