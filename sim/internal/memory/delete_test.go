package memory_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
)

func TestDeletePreconditions(t *testing.T) {
	w := start(t)
	m := simtest.Create(w, simtest.ConfigMap("a"))
	r := simtest.On(sim.VerbDelete, m)
	for name, wrong := range map[string]*metav1.Preconditions{"UID": metav1.NewUIDPreconditions("other"), "version": {ResourceVersion: new("1")}} {
		r.Delete.Preconditions = wrong
		simtest.Refused(t, name, w.Try(r), apierrors.IsConflict)
	}
	r.Delete.Preconditions = &metav1.Preconditions{UID: &m.UID, ResourceVersion: &m.ResourceVersion}
	w.Must(r)
	simtest.Equal(t, "stored", w.Has(m), false)
}

func TestAFinalizerHoldsADeletedObject(t *testing.T) {
	w := start(t)
	m := simtest.Create(w, simtest.With(simtest.ConfigMap("a"), func(m *corev1.ConfigMap) { m.Finalizers = []string{"example.com/hold"} }))
	w.Must(sim.Deletion(m))
	m = simtest.Current(w, m)
	w.RunFor(time.Minute)
	simtest.Equal(t, "version after a second delete", w.Must(sim.Deletion(m)).Object.GetResourceVersion(), m.ResourceVersion)
	simtest.Refused(t, "new finalizer", w.Try(update(m, func(m *corev1.ConfigMap) { m.Finalizers = append(m.Finalizers, "example.com/more") })), apierrors.IsInvalid)
	simtest.Equal(t, "undeleted", simtest.Edit(w, m, func(m *corev1.ConfigMap) { m.DeletionTimestamp = nil }).DeletionTimestamp == nil, false)
	simtest.Edit(w, m, func(m *corev1.ConfigMap) { m.Finalizers = nil })
	simtest.Equal(t, "stored", w.Has(m), false)
}

func TestOnlyAScheduledPodIsDeletedGracefully(t *testing.T) {
	w := start(t)
	unscheduled, pod := simtest.Create(w, simtest.Pod("a")), simtest.Create(w, simtest.With(simtest.Pod("b"), func(p *corev1.Pod) { p.Spec.NodeName = "node" }))
	w.Must(sim.Deletion(unscheduled))
	simtest.Equal(t, "the unscheduled pod is stored", w.Has(unscheduled), false)
	left := func(r sim.Request) time.Duration { return w.Must(r).Object.GetDeletionTimestamp().Sub(w.Time()) }
	simtest.Equal(t, "default grace", left(sim.Deletion(pod)), 30*time.Second)
	simtest.Equal(t, "a longer grace", left(simtest.Graceful(pod, 60)), 30*time.Second)
	simtest.Equal(t, "a shorter grace", left(simtest.Graceful(pod, 5)), 5*time.Second)
	w.Must(simtest.Graceful(pod, 0))
	simtest.Equal(t, "the forced pod is stored", w.Has(pod), false)
}

func TestPropagationPoliciesBecomeFinalizers(t *testing.T) {
	w := start(t)
	m := simtest.Create(w, simtest.ConfigMap("a"))
	simtest.Refused(t, "unknown policy", w.Try(simtest.Propagated(m, "Sideways")), apierrors.IsInvalid)
	w.Must(simtest.Propagated(m, metav1.DeletePropagationOrphan))
	simtest.Sequence(t, "orphan", simtest.Current(w, m).Finalizers, metav1.FinalizerOrphanDependents)
	w.Must(simtest.Propagated(m, metav1.DeletePropagationForeground))
	simtest.Sequence(t, "foreground", simtest.Current(w, m).Finalizers, metav1.FinalizerDeleteDependents)
	w.Must(simtest.Propagated(m, metav1.DeletePropagationBackground))
	simtest.Equal(t, "stored", w.Has(m), false)
}

func TestSystemNamespacesCannotBeDeleted(t *testing.T) {
	w := start(t)
	simtest.Create(w, simtest.Namespace("kube-system"))
	simtest.Create(w, simtest.Namespace("kube-public"))
	for _, namespace := range simtest.All[*corev1.Namespace](w) {
		simtest.Refused(t, namespace.Name, w.Try(sim.Deletion(namespace)), apierrors.IsForbidden)
	}
}
