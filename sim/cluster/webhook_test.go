package cluster_test

import (
	"fmt"
	"strings"
	"testing"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
)

type webhook = registrationv1.ValidatingWebhook

// gate returns a fail-closed webhook for all writes of a resource, behind the Service "gate".
func gate(resource string, edit func(*webhook)) *registrationv1.ValidatingWebhookConfiguration {
	hook := webhook{
		Name: "gate.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(registrationv1.SideEffectClassNone),
		ClientConfig: registrationv1.WebhookClientConfig{
			Service: &registrationv1.ServiceReference{Namespace: "default", Name: "gate", Path: new("/check")},
		},
		Rules: []registrationv1.RuleWithOperations{{
			Operations: []registrationv1.OperationType{"*"},
			Rule:       registrationv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: []string{resource}},
		}},
	}
	if edit != nil {
		edit(&hook)
	}
	return &registrationv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "gate"}, Webhooks: []webhook{hook}}
}

func mustRefuse(t *testing.T, err error, text string) {
	t.Helper()
	if (err == nil) != (text == "") || !strings.Contains(fmt.Sprint(err), text) {
		t.Errorf("got the error %v, want %q", err, text)
	}
}

func onCondition(expression string) func(*webhook) {
	return func(h *webhook) {
		h.MatchConditions = []registrationv1.MatchCondition{{Name: "only", Expression: expression}}
	}
}

func TestAWebhookThatCoversItsOwnPodKeepsItFromComingBack(t *testing.T) {
	w, _ := start(t, 1)
	service := simtest.Service("gate", corev1.ServiceTypeClusterIP)
	service.Spec.Selector, service.Spec.Ports[0].Port = map[string]string{"app": "gate"}, 443
	simtest.Create(w, service)
	deployment := settled(w, simtest.Deployment("gate", 1))
	hook := simtest.Create(w, gate("pods", func(h *webhook) { h.Rules[0].Operations[0] = registrationv1.Create }))
	scale := func(n int32) int32 {
		return change(w, deployment, func(d *appsv1.Deployment) { d.Spec.Replicas = &n }).Status.ReadyReplicas
	}
	simtest.Equal(t, "pods while it is up", scale(2), 2)
	scale(0)
	simtest.Equal(t, "pods once it has been down", scale(1), 0)
	mustRefuse(t, w.Try(sim.Write(sim.VerbCreate, simtest.Pod("a"))),
		`Internal error occurred: failed calling webhook "gate.example.com": failed to call webhook: `+
			`Post "https://gate.default.svc:443/check?timeout=10s": no endpoints available for service "gate"`)
	send(w, sim.Deletion(hook))
	simtest.Equal(t, "pods without it", simtest.Current(w, deployment).Status.ReadyReplicas, 1)
}

func TestWhichRequestsAWebhookThatIsDownRefuses(t *testing.T) {
	const down = `service "gate" not found`
	selector := func(key, value string) *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchLabels: map[string]string{key: value}}
	}
	for name, c := range map[string]struct {
		edit func(*webhook)
		want string
	}{
		"plain":           {nil, down},
		"fail-open":       {func(h *webhook) { h.FailurePolicy = new(registrationv1.Ignore) }, ""},
		"url":             {func(h *webhook) { h.ClientConfig = registrationv1.WebhookClientConfig{URL: new("https://a.invalid")} }, ""},
		"other scope":     {func(h *webhook) { h.Rules[0].Scope = new(registrationv1.ClusterScope) }, ""},
		"this namespace":  {func(h *webhook) { h.NamespaceSelector = selector(corev1.LabelMetadataName, "default") }, down},
		"other namespace": {func(h *webhook) { h.NamespaceSelector = selector(corev1.LabelMetadataName, "other") }, ""},
		"other object":    {func(h *webhook) { h.ObjectSelector = selector("a", "b") }, ""},
		"true condition":  {onCondition(`object.data.key == "value" && oldObject == null`), down},
		"false condition": {onCondition(`"system:nodes" in request.userInfo.groups`), ""},
		"bad condition":   {onCondition(`object.data.missing == "a"`), "no such key: missing"},
	} {
		t.Run(name, func(t *testing.T) {
			w, _ := simtest.WithServer(t, 1)
			hook := simtest.Create(w, gate("*", c.edit))
			mustRefuse(t, w.Try(sim.Write(sim.VerbCreate, simtest.ConfigMap("a"))), c.want)
			w.Must(sim.Deletion(hook))
		})
	}
}

func TestAWebhookThatIsDownHoldsUpKubeletsAndEvictions(t *testing.T) {
	w, _ := start(t, 1)
	hook := simtest.Create(w, gate("pods/status", onCondition(`request.userInfo.username.startsWith("system:node:node-")`)))
	pod := settled(w, simtest.Pod("a"))
	simtest.Equal(t, "phase", pod.Status.Phase, corev1.PodPending)
	send(w, sim.Deletion(hook))
	simtest.Equal(t, "phase without the webhook", simtest.Current(w, pod).Status.Phase, corev1.PodRunning)

	simtest.Create(w, gate("pods/eviction", onCondition(`object.kind == "Eviction"`)))
	eviction := simtest.On(sim.VerbCreate, pod)
	eviction.Subresource, eviction.Object = "eviction", &policyv1.Eviction{ObjectMeta: simtest.Meta("a")}
	mustRefuse(t, w.Try(eviction), "failed calling webhook")
}
