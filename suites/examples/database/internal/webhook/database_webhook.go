// Package webhook defaults and validates databases.
package webhook

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/util/version"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	databasev1 "github.com/squall/squall/suites/examples/database/api/v1"
)

// +kubebuilder:webhook:path=/mutate-example-com-v1-database,mutating=true,failurePolicy=fail,sideEffects=None,groups=example.com,resources=databases,verbs=create,versions=v1,name=mdatabase.example.com,admissionReviewVersions=v1
// +kubebuilder:webhook:path=/validate-example-com-v1-database,mutating=false,failurePolicy=fail,sideEffects=None,groups=example.com,resources=databases,verbs=create;update,versions=v1,name=vdatabase.example.com,admissionReviewVersions=v1

// SetupDatabaseWebhookWithManager registers both webhooks.
func SetupDatabaseWebhookWithManager(manager ctrl.Manager) error {
	return ctrl.NewWebhookManagedBy(manager, &databasev1.Database{}).WithDefaulter(rules{}).WithValidator(rules{}).Complete()
}

type rules struct{}

func (rules) Default(_ context.Context, db *databasev1.Database) error {
	db.Spec.Version = cmp.Or(db.Spec.Version, "1.0")
	return nil
}

func (rules) ValidateCreate(_ context.Context, db *databasev1.Database) (admission.Warnings, error) {
	_, err := version.ParseGeneric(db.Spec.Version)
	return nil, err
}

func (rules) ValidateUpdate(_ context.Context, old, db *databasev1.Database) (admission.Warnings, error) {
	if db.Spec.StorageGiB < old.Spec.StorageGiB {
		return nil, fmt.Errorf("the storage cannot shrink from %d GiB to %d", old.Spec.StorageGiB, db.Spec.StorageGiB)
	}
	wanted, err := version.ParseGeneric(db.Spec.Version)
	if running, unknown := version.ParseGeneric(old.Spec.Version); err == nil && unknown == nil && wanted.LessThan(running) {
		err = fmt.Errorf("the version cannot go back from %s to %s", running, wanted)
	}
	return nil, err
}

func (rules) ValidateDelete(context.Context, *databasev1.Database) (admission.Warnings, error) {
	return nil, nil
}
