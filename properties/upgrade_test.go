package properties_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/squall/squall/properties"
)

const secretsWebhook = "testdata/secrets_webhook.yaml"

func serveSecretsWebhook(m ctrl.Manager, called func()) error {
	m.GetWebhookServer().Register("/secrets", &admission.Webhook{Handler: admission.HandlerFunc(
		func(context.Context, admission.Request) admission.Response {
			called()
			return admission.Allowed("")
		})})
	return nil
}

// deployer is a copier that also keeps a Deployment for each source. edit is given its container.
func deployer(t *testing.T, edit func(c *corev1.Container, isNew bool, value string)) properties.Subject {
	s := copier(t, func(ctx context.Context, c client.Client, from *corev1.ConfigMap) (ctrl.Result, error) {
		if from.DeletionTimestamp != nil {
			return ctrl.Result{}, nil
		}
		d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: from.Name, Namespace: from.Namespace}}
		_, err := controllerutil.CreateOrUpdate(ctx, c, d, func() error {
			isNew, labels := d.UID == "", map[string]string{"app": from.Name}
			if isNew {
				d.Spec.Selector, d.Spec.Template.Labels = &metav1.LabelSelector{MatchLabels: labels}, labels
				d.Spec.Template.Spec.Containers = []corev1.Container{{Name: "app", Image: "app:1"}}
			}
			container := &d.Spec.Template.Spec.Containers[0]
			args := container.Args
			edit(container, isNew, from.Data["value"])
			if !slices.Equal(args, container.Args) {
				// The server refuses this if the cache shows the past.
				if err := c.Update(ctx, from.DeepCopy(), client.DryRunAll); err != nil {
					return err
				}
			}
			return ctrl.SetControllerReference(from, d, c.Scheme())
		})
		// Nothing watches the Deployment, so a cache that lags gets a second look.
		return ctrl.Result{RequeueAfter: 20 * time.Second}, err
	})
	s.Quiet = time.Minute
	return s
}

func passValue(c *corev1.Container, _ bool, value string) { c.Args = []string{value} }

func upgradedTo(t *testing.T, edit func(c *corev1.Container, isNew bool, value string)) properties.Subject {
	s := deployer(t, edit)
	s.Previous = &properties.Version{Setup: deployer(t, passValue).Setup}
	return s
}

func TestANewVersionThatLeavesOldObjectsAlonePasses(t *testing.T) {
	s := upgradedTo(t, func(c *corev1.Container, isNew bool, value string) {
		passValue(c, isNew, value)
		if isNew {
			c.WorkingDir = "/new"
		}
	})
	s.Runs, s.Quiet = 16, 6*time.Minute
	summary, err := properties.Explore(t, s)
	must(t, err)
	if summary.Commands["upgrade"] == 0 || summary.Checked["as-asked"].Judged == 0 {
		t.Errorf("commands: %v, checked: %v", summary.Commands, summary.Checked)
	}
}

func TestANewVersionThatRollsPodsIsFound(t *testing.T) {
	s := upgradedTo(t, func(c *corev1.Container, isNew bool, value string) {
		passValue(c, isNew, value)
		c.WorkingDir = "/new"
	})
	s.Replicas = 2
	mustFind(t, s, "no-churn", "changed the pod template of deployment/a, though nothing asked for that", "    upgrade\n")
}

func TestAFreshStartStillJudgesARunWithAnUpgrade(t *testing.T) {
	s := upgradedTo(t, func(c *corev1.Container, isNew bool, value string) {
		if isNew {
			passValue(c, isNew, value)
		}
	})
	steps := filepath.Join(t.TempDir(), "scenario.yaml")
	must(t, os.WriteFile(steps, []byte("version: 1\nsteps: [create configmap/a, settle, upgrade, settle, set configmap/a 2]"), 0o600))
	t.Setenv("SQUALL_REPLAY", steps)
	mustFind(t, s, "as-asked", ".args[0]")
}

func TestAnUpgradeBringsItsFiles(t *testing.T) {
	const definition = "testdata/gadgets.yaml"
	calls := 0
	s := copier(t, nil)
	setup := s.Setup
	s.Previous = &properties.Version{
		Setup: deployer(t, func(*corev1.Container, bool, string) { panic("mended since") }).Setup,
		CRDs:  []string{variantOf(t, definition, "colour", "other")}, Webhooks: []string{},
	}
	s.CRDs, s.Webhooks, s.RBAC = []string{definition}, []string{secretsWebhook}, []string{loneRole}
	s.Setup = func(m ctrl.Manager) error {
		_ = serveSecretsWebhook(m, func() { calls++ })
		return setup(m)
	}
	script := start(t, s)
	colour := func() string {
		gadget := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "Gadget", "colour": "red"}}
		gadget.SetName("g")
		must(t, script.Create(t.Context(), gadget, client.DryRunAll))
		kept, _, _ := unstructured.NestedString(gadget.Object, "colour")
		return kept
	}
	must(t, script.Do("create configmap/a", "wait 10s"))
	before := colour()
	must(t, script.Do("upgrade", "settle"))
	if after := colour(); before != "" || after != "red" || calls == 0 {
		t.Errorf("the colour was %q and is %q, and the new webhook had %d calls", before, after, calls)
	}
	mustSay(t, script.Do("upgrade"), "upgraded already")
	mustSay(t, start(t, copier(t, nil)).Do("upgrade"), "needs the Subject's Previous")
}
