package properties_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/properties/report"
)

var errNotCopied = errors.New("the copy differs")

func source(name, value string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: "default"}, Data: map[string]string{"value": value}}
}

// hook runs within each reconcile of a source, before the copy is made.
type hook func(ctx context.Context, c client.Client, source *corev1.ConfigMap) (ctrl.Result, error)

// sources leaves out the ConfigMap that every namespace has.
var sources = builder.WithPredicates(predicate.NewPredicateFuncs(func(o client.Object) bool {
	return o.GetName() != "kube-root-ca.crt"
}))

// copier is a small correct controller: it keeps a Secret like each ConfigMap.
func copier(t testing.TB, extra hook) properties.Subject {
	return properties.Subject{
		Setup: func(m ctrl.Manager) error {
			c := m.GetClient()
			return ctrl.NewControllerManagedBy(m).For(&corev1.ConfigMap{}, sources).Owns(&corev1.Secret{}).Complete(
				reconcile.AsReconciler(c, objectFunc(func(ctx context.Context, from *corev1.ConfigMap) (result ctrl.Result, err error) {
					if extra != nil {
						result, err = extra(ctx, c, from)
						if err != nil {
							return result, err
						}
					}
					if from.DeletionTimestamp != nil {
						return result, nil
					}
					to := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: from.Name, Namespace: from.Namespace}}
					_, err = controllerutil.CreateOrUpdate(ctx, c, to, func() error {
						to.Data = map[string][]byte{"value": []byte(from.Data["value"])}
						return ctrl.SetControllerReference(from, to, c.Scheme())
					})
					return result, err
				})))
		},
		Objects: []client.Object{source("a", "1")},
		Steps:   []properties.Step{properties.Change("set", func(m *corev1.ConfigMap, value string) { m.Data["value"] = value }, "2", "bad")},
		Ready:   isCopied,
		Runs:    25, Out: t.TempDir(), Quiet: 6 * time.Minute,
	}
}

type objectFunc func(context.Context, *corev1.ConfigMap) (ctrl.Result, error)

func (f objectFunc) Reconcile(ctx context.Context, m *corev1.ConfigMap) (ctrl.Result, error) {
	return f(ctx, m)
}

func isCopied(c *properties.Cluster, o client.Object) error {
	to := &corev1.Secret{}
	if err := c.Get(context.Background(), client.ObjectKeyFromObject(o), to); err != nil {
		return err
	}
	if string(to.Data["value"]) != o.(*corev1.ConfigMap).Data["value"] {
		return errNotCopied
	}
	return nil
}

// whenBad has a copier do something once a source's value is "bad".
func whenBad(do func(ctx context.Context, c client.Client)) hook {
	return func(ctx context.Context, c client.Client, m *corev1.ConfigMap) (ctrl.Result, error) {
		if m.Data["value"] == "bad" {
			do(ctx, c)
		}
		return ctrl.Result{}, nil
	}
}

func mustFind(t *testing.T, s properties.Subject, invariant string, texts ...string) *report.Finding {
	t.Helper()
	summary, err := properties.Explore(t, s)
	if summary == nil || len(summary.Violations) == 0 || summary.Violations[0].Invariant != invariant {
		t.Fatalf("want a violation of %s, got: %v", invariant, err)
	}
	mustSay(t, err, texts...)
	return summary.Violations[0]
}

func mustSay(t *testing.T, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("want %q in: %v", text, err)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, s properties.Subject) *properties.Script {
	t.Helper()
	script, err := properties.Start(t, s)
	must(t, err)
	return script
}
