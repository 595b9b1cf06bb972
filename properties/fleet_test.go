package properties_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/squall/squall/properties"
)

// Fleet is the kind of testdata/fleet. Its zero Replicas would be refused, if it were sent.
type Fleet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Replicas   int    `json:"replicas"`
		Colour     string `json:"colour,omitempty"`
		Mode       string `json:"mode,omitempty"`
		Motto      string `json:"motto,omitempty"`
		SecretName string `json:"secretName,omitempty"`
		Paused     bool   `json:"paused,omitempty"`
	} `json:"spec"`
	Status struct {
		ObservedGeneration int64  `json:"observedGeneration,omitempty"`
		Message            string `json:"message,omitempty"`
	} `json:"status"`
}

func (f *Fleet) DeepCopyObject() runtime.Object {
	c := *f
	f.DeepCopyInto(&c.ObjectMeta)
	return &c
}

type FleetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []Fleet `json:"items"`
}

func (l *FleetList) DeepCopyObject() runtime.Object {
	c := &FleetList{TypeMeta: l.TypeMeta, ListMeta: l.ListMeta}
	for _, f := range l.Items {
		c.Items = append(c.Items, *f.DeepCopyObject().(*Fleet))
	}
	return c
}

func addFleets(s *runtime.Scheme) error {
	version := schema.GroupVersion{Group: "example.com", Version: "v1"}
	s.AddKnownTypes(version, &Fleet{}, &FleetList{})
	metav1.AddToGroupVersion(s, version)
	return nil
}

// fleets keeps a ConfigMap for each fleet. It ignores .spec.verbose, and meets the mode "fast" with an error.
// A mistake may change what is written.
func fleets(t *testing.T, fast string, mistake func(old, wanted map[string]string), options ...properties.FieldOption) properties.Subject {
	sync := func(ctx context.Context, c client.Client, f *Fleet) error {
		if f.Spec.Paused || f.DeletionTimestamp != nil {
			return nil
		}
		if f.Spec.Mode == "fast" {
			return reconcile.TerminalError(errors.New(fast))
		}
		if err := c.Get(ctx, client.ObjectKey{Namespace: f.Namespace, Name: f.Spec.SecretName}, &corev1.Secret{}); err != nil {
			return err
		}
		m := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: f.Name, Namespace: f.Namespace}}
		_, err := controllerutil.CreateOrUpdate(ctx, c, m, func() error {
			wanted := map[string]string{"replicas": fmt.Sprint(f.Spec.Replicas), "colour": f.Spec.Colour, "motto": f.Spec.Motto}
			if mistake != nil {
				mistake(m.Data, wanted)
			}
			m.Data = wanted
			return ctrl.SetControllerReference(f, m, c.Scheme())
		})
		if err != nil || f.Status.ObservedGeneration == f.Generation {
			return err
		}
		f.Status.ObservedGeneration = f.Generation
		return c.Status().Update(ctx, f)
	}
	return properties.Subject{
		Scheme: properties.Scheme(addFleets), CRDs: []string{"testdata/fleet/crd"},
		Setup: func(m ctrl.Manager) error {
			return ctrl.NewControllerManagedBy(m).For(&Fleet{}).Owns(&corev1.ConfigMap{}).Complete(
				reconcile.Func(func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
					f := &Fleet{}
					if err := m.GetClient().Get(ctx, request.NamespacedName, f); err != nil {
						return ctrl.Result{}, client.IgnoreNotFound(err)
					}
					return ctrl.Result{}, sync(ctx, m.GetClient(), f)
				}))
		},
		Objects: properties.Files("testdata/fleet/samples/variants", "testdata/fleet/samples/fleet.yaml"),
		Steps:   []properties.Step{properties.ChangesFromCRD(options...)},
		Runs:    40, Out: t.TempDir(), Quiet: 6 * time.Minute,
	}
}
