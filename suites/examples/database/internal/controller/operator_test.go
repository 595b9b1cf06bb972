package controller

import (
	"context"
	"errors"
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/squall/squall/properties"
	databasev1 "github.com/squall/squall/suites/examples/database/api/v1"
	"github.com/squall/squall/suites/examples/database/internal/webhook"
)

func database(name string, replicas int32) *databasev1.Database {
	return &databasev1.Database{ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: "default"}, Spec: databasev1.DatabaseSpec{
		Replicas: &replicas, Settings: map[string]string{"CACHE": "64M", "LOCALE": "C", "LOG": "info", "TIMEOUT": "5s"},
	}}
}

// operator is the whole operator, with the reconciler that with makes of the correct one. Every variant gets the same search.
func operator(with func(*DatabaseReconciler) reconcile.Func) properties.Subject {
	return properties.Subject{
		Scheme: properties.Scheme(databasev1.AddToScheme),
		CRDs:   []string{"../../config/crd/bases"}, Webhooks: []string{"../../config/webhook"},
		Setup: func(m ctrl.Manager) error {
			return errors.Join(watches(m).Complete(with(&DatabaseReconciler{Client: m.GetClient()})), webhook.SetupDatabaseWebhookWithManager(m))
		},
		Objects: []client.Object{database("db", 2), database("cache", 1)},
		Steps: []properties.Step{
			properties.Change("scale", func(db *databasev1.Database, n int32) { db.Spec.Replicas = &n }, 1, 0, 3),
			properties.Change("upgrade", func(db *databasev1.Database, version string) { db.Spec.Version = version }, "1.1", "2.0"),
			properties.Change("set-log", func(db *databasev1.Database, level string) { db.Spec.Settings["LOG"] = level }, "debug", "info"),
			properties.Change("grow", func(db *databasev1.Database, size int64) { db.Spec.StorageGiB = size }, 2, 3),
		},
		Ready:  isReady,
		Enable: []string{"storage-kept"},
	}
}

func correct(r *DatabaseReconciler) reconcile.Func { return r.Reconcile }

func isReady(c *properties.Cluster, o client.Object) error {
	db, set := o.(*databasev1.Database), &appsv1.StatefulSet{}
	if ready := meta.FindStatusCondition(db.Status.Conditions, "Ready"); ready == nil || ready.Status != metav1.ConditionTrue {
		return fmt.Errorf("its members are %v, and it should have %d", db.Status.Members, *db.Spec.Replicas)
	}
	for _, member := range db.Status.Members {
		if err := c.Get(context.Background(), client.ObjectKey{Namespace: db.Namespace, Name: member}, &corev1.Pod{}); err != nil {
			return err
		}
	}
	if err := c.Get(context.Background(), client.ObjectKeyFromObject(db), set); err != nil {
		return err
	}
	if running := set.Spec.Template.Spec.Containers[0].Image; running != image(db) {
		return fmt.Errorf("it runs %s", running)
	}
	return nil
}

func TestOperator_Long(t *testing.T) { properties.Check(t, operator(correct)) }
