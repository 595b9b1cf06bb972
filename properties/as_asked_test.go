package properties_test

import (
	"context"
	"crypto/rand"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/squall/squall/properties"
)

// makesOnce creates an object for each source if it is missing, and never changes or deletes one.
func makesOnce(object func(m *corev1.ConfigMap) client.Object) hook {
	return func(ctx context.Context, c client.Client, m *corev1.ConfigMap) (ctrl.Result, error) {
		o := object(m)
		o.SetNamespace(m.Namespace)
		if err := ctrl.SetControllerReference(m, o, c.Scheme()); err != nil {
			return ctrl.Result{}, err
		}
		return ctrl.Result{}, client.IgnoreAlreadyExists(c.Create(ctx, o))
	}
}

func secret(name, value string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, StringData: map[string]string{"password": value}}
}

var oneEdit = []string{"create configmap/a", "settle", "set configmap/a 2"}

func TestWhatAControllerIgnoresBreaksAsAsked(t *testing.T) {
	for says, object := range map[string]func(m *corev1.ConfigMap) client.Object{
		"secret/a-more .data.password ends as": func(m *corev1.ConfigMap) client.Object { return secret("a-more", m.Data["value"]) },
		"secret/a-1 is there in the end, but is missing after a fresh start": func(m *corev1.ConfigMap) client.Object {
			return secret("a-"+m.Data["value"], "x")
		},
	} {
		t.Run(says, func(t *testing.T) {
			s := copier(t, makesOnce(object))
			_, err := replay(t, s, oneEdit...)
			mustSay(t, err, "VIOLATION of as-asked by configmap/a", says)

			s.Disable = []string{"same-end-state"}
			_, err = replay(t, s, oneEdit...)
			must(t, err)
		})
	}
}

func TestWhatHistoryRightlyLeavesIsExcused(t *testing.T) {
	for name, extra := range map[string]hook{
		"a counter":        countsValues,
		"a drawn password": makesOnce(func(*corev1.ConfigMap) client.Object { return secret("a-login", rand.Text()) }),
		"pods that read their files again": makesOnce(func(*corev1.ConfigMap) client.Object {
			labels := map[string]string{"app": "a"}
			d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "a"}}
			d.Spec.Selector, d.Spec.Template.Labels = &metav1.LabelSelector{MatchLabels: labels}, labels
			d.Spec.Template.Spec = corev1.PodSpec{
				Containers: []corev1.Container{{Name: "a", Image: "a"}},
				Volumes:    []corev1.Volume{{Name: "copy", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "a"}}}},
			}
			return d
		}),
	} {
		t.Run(name, func(t *testing.T) {
			summary, err := replay(t, copier(t, extra), oneEdit...)
			must(t, err)
			// All the other fields were compared.
			if count := summary.Checked["as-asked"]; count.Skipped > 0 || count.Judged != 1 {
				t.Errorf("counted %+v", count)
			}
		})
	}
}

func TestAStepThatGoesRoundTheControllerSkipsAsAsked(t *testing.T) {
	s := copier(t, nil)
	s.Steps = append(s.Steps, properties.Action("outside", func(*properties.Cluster, struct{}) error { return nil }))
	for _, step := range []string{"outside", "kubectl delete secret a"} {
		summary, err := replay(t, s, "create configmap/a", "settle", step)
		must(t, err)
		if count := summary.Checked["as-asked"]; count.Skipped != 1 {
			t.Errorf("%s: counted %+v", step, count)
		}
	}
}

func TestADeletedObjectMustStayDeleted(t *testing.T) {
	s := copier(t, nil)
	copies := s.Setup
	s.Setup = func(m ctrl.Manager) error {
		restore := func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
			if apierrors.IsNotFound(m.GetClient().Get(ctx, request.NamespacedName, &corev1.ConfigMap{})) {
				return ctrl.Result{}, m.GetClient().Create(ctx, source(request.Name, "1"))
			}
			return ctrl.Result{}, nil
		}
		if err := ctrl.NewControllerManagedBy(m).Named("restorer").For(&corev1.ConfigMap{}).Complete(reconcile.Func(restore)); err != nil {
			return err
		}
		return copies(m)
	}
	steps := []string{"create configmap/a", "settle", "delete configmap/a"}
	_, err := replay(t, s, steps...)
	mustSay(t, err, "VIOLATION of stays-deleted by configmap/a", "created configmap/a again")

	summary, err := replay(t, copier(t, nil), append(steps, "settle", "create configmap/a")...)
	must(t, err)
	if summary.Checked["stays-deleted"].Judged == 0 {
		t.Error("nothing was judged")
	}
}

func TestASweepOfAController(t *testing.T) {
	s := copier(t, nil)
	s.Strategy, s.Runs = "sweep", 0
	summary, err := properties.Explore(t, s)
	must(t, err)
	if sweep := summary.Sweep; sweep == nil || sweep.Points < 4 || summary.Runs != sweep.Runs || summary.Faults["worker-crash"] < 4 {
		t.Errorf("%d runs, with %v and %+v", summary.Runs, summary.Faults, sweep)
	}

	s = copier(t, marksOnce(labelled))
	s.Runs = 0
	t.Setenv("SQUALL_STRATEGY", "sweep")
	mustFind(t, s, "same-end-state", "fault etcd-timeout --nth 1 --outcome")

	t.Setenv("SQUALL_STRATEGY", "swep")
	_, err = properties.Explore(t, s)
	mustSay(t, err, `SQUALL_STRATEGY: unknown strategy "swep"`)

	t.Setenv("SQUALL_STRATEGY", "guided")
	_, err = properties.Explore(t, s)
	mustSay(t, err, "found no more than mixed does")
}

func TestEditsThatComeToAnotherSpecAreAnotherWish(t *testing.T) {
	var c client.Client
	// It fills in the whole of an absent spec, and publishes the tempo.
	s := conductor(t, func(o *unstructured.Unstructured, _ int) map[string]any {
		if o.Object["spec"] == nil {
			o.Object["spec"] = map[string]any{"key": "C", "tempo": "slow"}
			_ = c.Update(context.Background(), o)
		}
		tempo, _, _ := unstructured.NestedString(o.Object, "spec", "tempo")
		_ = c.Create(context.Background(), source("a-tempo", tempo))
		return map[string]any{}
	})
	keepClient(&s, &c)
	s.Steps = []properties.Step{properties.Change("tune", func(o *unstructured.Unstructured, key string) {
		_ = unstructured.SetNestedField(o.Object, key, "spec", "key")
	}, "D")}
	summary, err := replay(t, s, "create choir/a", "settle", "tune choir/a D")
	must(t, err)
	if count := summary.Checked["as-asked"]; count.Reasons["in a fresh start the same steps come to another wish"] == 0 {
		t.Errorf("as-asked: %+v", count)
	}
}
