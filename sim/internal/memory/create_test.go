package memory_test

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
)

func TestANameUsedAgainGetsANewUID(t *testing.T) {
	w := start(t)
	first := simtest.Create(w, simtest.ConfigMap("a"))
	simtest.Refused(t, "duplicate", w.Try(creation(simtest.ConfigMap("a"))), apierrors.IsAlreadyExists)
	w.Must(sim.Deletion(first))
	simtest.Refused(t, "get", w.Try(simtest.On(sim.VerbGet, first)), apierrors.IsNotFound)
	if second := simtest.Create(w, simtest.ConfigMap("a")); second.UID == "" || second.UID == first.UID {
		t.Errorf("UIDs %q and %q", first.UID, second.UID)
	}
	simtest.Refused(t, "update of the first", w.Try(update(first, func(m *corev1.ConfigMap) { m.ResourceVersion = "" })), apierrors.IsConflict)
}

func TestGenerateName(t *testing.T) {
	w := start(t)
	for prefix, length := range map[string]int{"web-": 9, strings.Repeat("a", 70): 63} {
		m := simtest.With(simtest.ConfigMap(""), func(m *corev1.ConfigMap) { m.GenerateName = prefix })
		a, b := simtest.Create(w, m).Name, simtest.Create(w, m).Name
		if a == b || len(a) != length || !strings.HasPrefix(prefix, a[:length-5]) {
			t.Errorf("%q gave %q and %q", prefix, a, b)
		}
	}
}

func TestCreateNeedsAnOpenNamespace(t *testing.T) {
	w := start(t)
	m := simtest.With(simtest.ConfigMap("a"), func(m *corev1.ConfigMap) { m.Namespace = "other" })
	simtest.Refused(t, "missing namespace", w.Try(creation(m)), apierrors.IsNotFound)
	w.Must(sim.Deletion(simtest.Create(w, simtest.Namespace("other"))))
	simtest.Refused(t, "terminating namespace", w.Try(creation(m)), apierrors.IsForbidden)
}

func TestDefaults(t *testing.T) {
	w := start(t)
	set := simtest.Create(w, simtest.With(simtest.StatefulSet("a", 0), func(s *appsv1.StatefulSet) { s.Spec.Replicas, s.Status.Replicas = nil, 7 }))
	simtest.Equal(t, "replicas", *set.Spec.Replicas, 1)
	simtest.Equal(t, "status sent with a create", set.Status.Replicas, 0)
	simtest.Equal(t, "policy", set.Spec.PodManagementPolicy, appsv1.OrderedReadyPodManagement)
	simtest.Equal(t, "grace", *set.Spec.Template.Spec.TerminationGracePeriodSeconds, 30)
	simtest.Equal(t, "surge", simtest.Create(w, simtest.Deployment("a", 1)).Spec.Strategy.RollingUpdate.MaxSurge.String(), "25%")
	secret := simtest.Create(w, &corev1.Secret{ObjectMeta: simtest.Meta("a"), StringData: map[string]string{"key": "value"}})
	simtest.Equal(t, "secret data", string(secret.Data["key"]), "value")
	simtest.Equal(t, "string data kept", len(secret.StringData), 0)
	for image, want := range map[string]corev1.PullPolicy{
		"app": corev1.PullAlways, "app:latest": corev1.PullAlways, "registry:5000/app": corev1.PullAlways, "app:1": corev1.PullIfNotPresent,
	} {
		pod := simtest.Create(w, simtest.With(simtest.Pod(""), func(p *corev1.Pod) { p.GenerateName, p.Spec.Containers[0].Image = "p-", image }))
		simtest.Equal(t, image, pod.Spec.Containers[0].ImagePullPolicy, want)
	}
}
