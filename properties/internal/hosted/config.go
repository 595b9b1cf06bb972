// Package hosted is the subject that runs someone's unmodified Go controller. Package properties is its public
// face, and documents all that a user sets.
package hosted

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/sim/host"
)

// Config is a properties.Subject in this package's types. The fields are explained there.
type Config struct {
	Scheme         *runtime.Scheme
	CRDs, Webhooks []string
	RBAC           []string
	ServiceAccount string

	Setup  func(manager.Manager) error
	Start  func(context.Context, *rest.Config) error
	Others map[string]func(context.Context, *rest.Config) error

	Replicas int
	Previous *Version

	Namespace string
	Existing  []client.Object
	Prepare   func(*Cluster) error
	Jobs      func(*corev1.Pod) (after time.Duration, succeeds bool)
	StandIns  []host.StandIn

	Objects []client.Object
	Steps   []Step

	Ready           func(*Cluster, client.Object) error
	Promises        []Promise
	Enable, Disable []string
	Excuse          func(invariant string, o client.Object) bool
	Known           []report.Known
	ExpectedErrors  []string
	Ignore          []string

	Quiet, Patience, Stall time.Duration
	FullWait               bool

	Seed         uint64
	Runs         int
	Strategy     string
	KeepGoing    bool
	Out          string
	ControlPlane bool
	RealQuiet    time.Duration
}
