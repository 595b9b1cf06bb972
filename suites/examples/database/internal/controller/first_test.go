package controller

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/properties"
	databasev1 "github.com/squall/squall/suites/examples/database/api/v1"
)

func TestUnderFaults_Long(t *testing.T) {
	properties.Check(t, properties.Subject{
		Scheme: properties.Scheme(databasev1.AddToScheme),
		CRDs:   []string{"../../config/crd/bases"},
		Setup: func(m ctrl.Manager) error {
			return (&DatabaseReconciler{Client: m.GetClient()}).SetupWithManager(m)
		},
		Objects: []client.Object{&databasev1.Database{ObjectMeta: metav1.ObjectMeta{Name: "db"}}},
		Steps: []properties.Step{
			properties.Change("scale", func(db *databasev1.Database, n int32) { db.Spec.Replicas = &n }, 0, 1, 3),
		},
	})
}
