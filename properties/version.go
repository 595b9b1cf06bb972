package properties

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// Version is an earlier release of a controller: see [Subject.Previous]. Only Setup or Start is needed.
type Version struct {
	// Scheme is for the manager of Setup. It defaults to the Subject's.
	Scheme *runtime.Scheme
	// Setup and Start are as in [Subject].
	Setup func(manager.Manager) error
	Start func(ctx context.Context, config *rest.Config) error
	// CRDs and Webhooks are the Subject's if they are nil, and none if they are empty. With no RBAC it may do anything.
	CRDs, Webhooks, RBAC []string
}
