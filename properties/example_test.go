package properties_test

import (
	"context"
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/squall/squall/properties"
)

func ExampleCheck() {
	var t *testing.T // That of your test.
	properties.Check(t, properties.Subject{
		Setup: func(m ctrl.Manager) error {
			return ctrl.NewControllerManagedBy(m).For(&corev1.ConfigMap{}).Complete(reconcile.Func(func(context.Context, ctrl.Request) (ctrl.Result, error) {
				return ctrl.Result{}, nil // Your reconciler.
			}))
		},
		Objects: []client.Object{&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "settings"}}},
		Steps: []properties.Step{
			properties.Change("set", func(m *corev1.ConfigMap, mode string) { m.Data = map[string]string{"mode": mode} }, "fast", "safe"),
		},
	})
}

func ExampleScheme() {
	scheme := properties.Scheme() // Give it your API's AddToScheme.
	fmt.Println(scheme.Recognizes(appsv1.SchemeGroupVersion.WithKind("StatefulSet")))
	// Output: true
}
