package properties_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	applymetav1 "k8s.io/client-go/applyconfigurations/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/squall/squall/properties"
)

// useEnvtest has the test play on envtest. Without the binaries it is skipped, except in CI.
func useEnvtest(t *testing.T) {
	t.Helper()
	_, err := os.Stat(filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "kube-apiserver"))
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("KUBEBUILDER_ASSETS names no Kubernetes binaries:", err)
	}
	t.Setenv("SQUALL_BACKEND", "envtest")
}

func TestASearchOnEnvtestReachesTheRealServerAmidFaults(t *testing.T) {
	useEnvtest(t)
	defaulted, plain := 0, 0
	s := copier(t, func(ctx context.Context, c client.Client, _ *corev1.ConfigMap) (ctrl.Result, error) {
		// Only a real server fills in a NetworkPolicy's defaults.
		policy := &networkingv1.NetworkPolicy{ObjectMeta: source("policy", "").ObjectMeta}
		err := c.Create(ctx, policy, client.DryRunAll)
		if len(policy.Spec.PolicyTypes) > 0 {
			defaulted++
		} else if err == nil {
			plain++
		}
		return ctrl.Result{}, err
	})
	s.Runs, s.Quiet = 6, 0
	summary, err := properties.Explore(t, s)
	must(t, err)
	if summary.Runs != s.Runs || len(summary.Faults) < 2 {
		t.Errorf("%d runs, and the faults that struck are %v", summary.Runs, summary.Faults)
	}
	if defaulted == 0 || plain > 0 {
		t.Errorf("%d policies were given defaults, and %d were not", defaulted, plain)
	}
}

func TestABugIsFoundOnEnvtestEvenAfterAnAbandonedRun_Long(t *testing.T) {
	useEnvtest(t)
	outside := make(chan bool)
	s := copier(t, func(_ context.Context, _ client.Client, m *corev1.ConfigMap) (ctrl.Result, error) {
		switch m.Data["value"] {
		case "stall":
			<-outside
		case "bad":
			panic("boom")
		}
		return ctrl.Result{}, nil
	})
	s.Stall = 3 * time.Second
	// A kept scenario comes before the search. This one never ends, and so never gives the server back.
	t.Chdir(t.TempDir())
	kept := filepath.Join("testdata", "squall", t.Name())
	must(t, os.MkdirAll(kept, 0o755))
	must(t, os.WriteFile(filepath.Join(kept, "stall.yaml"), []byte(`
version: 1
expect-violation: no-deadlock
steps: [create configmap/a, set configmap/a stall]
`), 0o644))
	mustFind(t, s, "no-panic", "set configmap/a bad", "Replay: SQUALL_BACKEND=envtest SQUALL_REPLAY=")
}

func TestAScriptOnEnvtestKeepsVirtualTimeAndShowsWebhooksTheWorld_Long(t *testing.T) {
	useEnvtest(t)
	hours := map[int]bool{}
	s := copier(t, func(context.Context, client.Client, *corev1.ConfigMap) (ctrl.Result, error) {
		hours[time.Now().Hour()] = true
		return ctrl.Result{RequeueAfter: time.Hour}, nil
	})
	var reviewed metav1.PartialObjectMetadata
	refuse := admission.HandlerFunc(func(_ context.Context, r admission.Request) admission.Response {
		_ = json.Unmarshal(r.OldObject.Raw, &reviewed)
		return admission.Denied("keep it")
	})
	setup := s.Setup
	s.Setup = func(m ctrl.Manager) error {
		m.GetWebhookServer().Register("/keep", &admission.Webhook{Handler: refuse})
		return setup(m)
	}
	s.Steps = append(s.Steps, properties.Fault("remove", func(c *properties.Cluster, name string) error {
		return c.Delete(context.Background(), source(name, ""))
	}, "a"))
	script, ctx := start(t, s), t.Context()

	must(t, script.Fault("etcd-timeout --on create/secrets --outcome applied"))
	must(t, script.Do("create configmap/a", "wait 210m"))
	must(t, isCopied(script.Cluster, source("a", "1")))
	if len(hours) != 4 {
		t.Errorf("it was reconciled in the hours %v, and should have been in four", hours)
	}

	// A webhook is called from the very next request on, and sees the object that a client sees.
	config, a := keepConfigMaps(), source("a", "")
	must(t, script.Create(ctx, config))
	mustSay(t, script.Delete(ctx, a), "keep it")
	must(t, script.Get(ctx, client.ObjectKeyFromObject(a), a))
	if reviewed.UID != a.UID || reviewed.ResourceVersion != a.ResourceVersion ||
		!reviewed.CreationTimestamp.Equal(&a.CreationTimestamp) {
		t.Errorf("the webhook saw %v, and a client sees %v", reviewed.ObjectMeta, a.ObjectMeta)
	}
	if at := config.Webhooks[0].ClientConfig; at.Service == nil || at.URL != nil {
		t.Errorf("the webhook's address has become %v", at)
	}

	// An owner that is named in an apply must still be known to the garbage collector.
	owner := applymetav1.OwnerReference().WithAPIVersion("v1").WithKind("ConfigMap").WithName("a").WithUID(a.UID)
	applied := applycorev1.Secret("applied", "default").WithOwnerReferences(owner)
	must(t, script.Apply(ctx, applied, client.FieldOwner("test")))
	must(t, script.Wait(time.Minute))
	must(t, script.Get(ctx, client.ObjectKey{Namespace: "default", Name: "applied"}, &corev1.Secret{}))

	// As in memory, a fault's writes pass it by.
	must(t, script.Do("fault remove a", "settle"))
}

func keepConfigMaps() *admissionv1.ValidatingWebhookConfiguration {
	return &admissionv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "keep"},
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name: "keep.example.com",
			ClientConfig: admissionv1.WebhookClientConfig{
				Service: &admissionv1.ServiceReference{Namespace: "system", Name: "hooks", Path: new("/keep")},
			},
			AdmissionReviewVersions: []string{"v1"},
			SideEffects:             new(admissionv1.SideEffectClassNone),
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Delete},
				Rule: admissionv1.Rule{
					APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"configmaps"},
				},
			}},
		}},
	}
}
