package cluster_test

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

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

func hindrances(w simtest.World, namespace *corev1.Namespace) (messages []string) {
	for _, c := range simtest.Current(w, namespace).Status.Conditions {
		if c.Status == corev1.ConditionTrue {
			messages = append(messages, c.Message)
		}
	}
	return messages
}

func TestANamespaceSaysWhatHoldsItUpAndLosesItsPodsFirst(t *testing.T) {
	w, _ := start(t, 1)
	namespace := simtest.Create(w, simtest.Namespace("doomed"))
	pod, config := simtest.Pod("a"), simtest.ConfigMap("a")
	pod.Namespace, pod.Finalizers = "doomed", []string{"example.com/pod"}
	config.Namespace, config.Finalizers = "doomed", []string{"example.com/b", "example.com/a"}
	settled(w, pod)
	settled(w, config)
	send(w, sim.Deletion(namespace))
	simtest.Sequence(t, "while the pod stays", hindrances(w, namespace))
	simtest.Equal(t, "the rest is being deleted", simtest.Current(w, config).DeletionTimestamp != nil, false)
	simtest.Edit(w, pod, func(p *corev1.Pod) { p.Finalizers = nil })
	w.Quiesce()
	simtest.Sequence(t, "afterwards", hindrances(w, namespace), "Some resources are remaining: configmaps. has 1 resource instances",
		"Some content in the namespace has finalizers remaining: example.com/a in 1 resource instances, example.com/b in 1 resource instances")
}

func TestANamespaceSaysThatAPodOutstaysItsGrace(t *testing.T) {
	w, _ := start(t, 1)
	namespace := simtest.Create(w, simtest.Namespace("doomed"))
	settled(w, simtest.With(simtest.Pod("a"), func(p *corev1.Pod) { p.Namespace = "doomed" }))
	w.Intercept(func(call sim.Call, next func(sim.Call) (sim.Response, error)) (sim.Response, error) {
		if strings.HasPrefix(call.By.Name, "kubelet") {
			return sim.Response{}, apierrors.NewServiceUnavailable("cut off")
		}
		return next(call)
	})
	send(w, sim.Deletion(namespace))
	simtest.Equal(t, "failure", hindrances(w, namespace)[0], "Failed to delete all resource types, 1 remaining: "+
		"unexpected items still remain in namespace: doomed for gvr: /v1, Resource=pods")
}
