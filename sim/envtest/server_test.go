package envtest

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAnObjectIsNotTheServersOwnBecauseItWroteTheStatus(t *testing.T) {
	server, user := metav1.ManagedFieldsEntry{Manager: "kube-apiserver"}, metav1.ManagedFieldsEntry{Manager: "user"}
	status := metav1.ManagedFieldsEntry{Manager: "kube-apiserver", Subresource: "status"}
	for name, c := range map[string]struct {
		writers []metav1.ManagedFieldsEntry
		want    bool
	}{
		"made by the server": {[]metav1.ManagedFieldsEntry{server, user}, true},
		"edited after it":    {[]metav1.ManagedFieldsEntry{status, user}, false},
		"only a status":      {[]metav1.ManagedFieldsEntry{status}, false},
	} {
		budget := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{ManagedFields: c.writers}}
		if got := isSystem(budget); got != c.want {
			t.Errorf("%s: isSystem is %t", name, got)
		}
	}
}

func TestARunSeesTheControllersWarningsAndNotTheAPIServers(t *testing.T) {
	for _, c := range []struct {
		writer, level string
		hidden        bool
	}{
		{"kube-apiserver", corev1.EventTypeWarning, true},
		{"kube-scheduler", corev1.EventTypeWarning, false},
		{"kube-controller-manager", corev1.EventTypeWarning, false},
		{"kube-controller-manager", corev1.EventTypeNormal, true},
		{"operator", corev1.EventTypeNormal, false},
	} {
		event := &corev1.Event{Type: c.level}
		event.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: c.writer}}
		if isSystem(event) != c.hidden {
			t.Errorf("a %s Event of %s: want hidden to be %t", c.level, c.writer, c.hidden)
		}
	}
}
