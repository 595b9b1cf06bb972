package properties

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/squall/squall/properties/internal/hosted"
	"github.com/squall/squall/properties/report"
)

// Subject is a controller under test, with what its users do and what they expect. Only a way to start it is needed.
type Subject struct {
	// Scheme knows the Go types of the objects below. It defaults to client-go's; see [Scheme].
	Scheme *runtime.Scheme
	// CRDs and Webhooks are files or folders of CustomResourceDefinitions, and of mutating and validating webhook configurations.
	CRDs, Webhooks []string
	// RBAC holds files or folders of the roles and bindings that ship with the controller, such as config/rbac. What they
	// do not allow the program of Setup or Start is answered 403, and breaks rights-suffice.
	RBAC []string
	// ServiceAccount names the controller's own, where RBAC has several that could be.
	ServiceAccount string

	// Setup adds controllers and webhooks to a controller-runtime manager, which Squall makes and runs.
	Setup func(manager.Manager) error
	// Start runs a controller of any make until ctx ends; see [ManagerOptions] and [WebhookServer].
	// Like Setup it is called again after each crash, and must then keep nothing from before.
	Start func(ctx context.Context, config *rest.Config) error
	// Replicas runs the program of Setup or Start that many times, as controller-0, controller-1 and so on. With 1 or
	// more, Setup's manager holds an election, and a search also injects the fault pause. Start must hold its own.
	Replicas int
	// Previous is the release that users upgrade from. Half of a search's runs then begin with it, and have the step
	// upgrade. So does each script.
	Previous *Version
	// Others are more programs, by name. Each is a process of its own, which can crash alone.
	Others map[string]func(ctx context.Context, config *rest.Config) error

	// Namespace is that of objects and steps that name none. It defaults to "default".
	Namespace string
	// Existing are there before the controller starts. Prepare is called at the start of each run, after them.
	Existing []client.Object
	Prepare  func(*Cluster) error
	// Jobs says how long the containers of a Job's pod run, and whether they succeed. By default they do, after 1 to 10 s.
	Jobs func(*corev1.Pod) (after time.Duration, succeeds bool)
	// StandIns are Go code in the place of what runs in pods. They answer exec, logs, HTTP and [Dial].
	StandIns []StandIn

	// Objects are what users create. A search creates them, deletes them and creates them again.
	Objects []client.Object
	// Steps are what else users do, and faults of your own: see [Change], [Action] and [Fault].
	Steps []Step

	// Ready says why an object that a user created is not as it should be, once the world has settled. It is given
	// those of a custom kind, or of a kind in Objects. By default the status must be of the present
	// generation, if it names one, and a condition Ready or Available must be true, if it has one.
	Ready func(*Cluster, client.Object) error
	// Promises are invariants of your own: see [Always] and [WhenSettled].
	Promises []Promise
	// Enable names the opt-in invariants to check: storage-kept and foreign-fields-kept. Disable names invariants and faults to leave out.
	Enable, Disable []string
	// Excuse reports whether an object may break an invariant.
	Excuse func(invariant string, o client.Object) bool
	// Known holds violations that have been accepted. A run ends at one, and is counted, but fails nothing.
	Known []report.Known
	// ExpectedErrors holds parts of the errors that the controller logs in its ordinary course. quiet-workers passes over them.
	ExpectedErrors []string
	// Ignore holds the beginnings of paths, as reports print them: ".status.lastSync", ".status.conditions[Ready].message".
	// A write of only such fields does not keep the world from settling, and they are not compared with a fault-free run's.
	Ignore []string

	// Quiet is for how long nothing may change before the world counts as settled. It must be longer than the
	// controller's longest retry, and defaults to 17 minutes. Patience, 30 minutes, is by when changes must have ended. Both are virtual.
	Quiet, Patience time.Duration
	// FullWait waits for all of Quiet in every run. Otherwise most runs of a search stop waiting once the controller
	// only repeats a cycle that changes nothing. A violation is always confirmed with the full wait.
	FullWait bool
	// Stall is the real time after which a run whose clock does not move is given up. It defaults to 30 s.
	Stall time.Duration

	// Seed defaults to 1, and Runs to 100. SQUALL_SEED and SQUALL_RUNS override them.
	Seed uint64
	Runs int
	// Strategy is "mixed", which is the default, or "sweep", which makes all of its own runs unless Runs is set.
	// SQUALL_STRATEGY overrides it.
	Strategy string
	// KeepGoing makes all the runs, and reports each distinct violation. Otherwise a search ends at its first.
	KeepGoing bool
	// Out is the folder for results, from which a search that was killed goes on. SQUALL_OUT overrides it. By default only
	// failures are saved, in a new temporary one.
	Out string
	// ControlPlane plays on real Kubernetes servers, in real time, as SQUALL_BACKEND=control-plane does. There
	// the world counts as settled once the controller has been idle for RealQuiet, which defaults to 10 s.
	// SQUALL_BACKEND=envtest has only the API server real, and keeps virtual time.
	ControlPlane bool
	RealQuiet    time.Duration
}

func (s Subject) config() hosted.Config {
	c := hosted.Config{
		Scheme: s.Scheme, CRDs: s.CRDs, Webhooks: s.Webhooks, Setup: s.Setup, Start: s.Start, Others: s.Others,
		RBAC: s.RBAC, ServiceAccount: s.ServiceAccount, Replicas: s.Replicas, Previous: (*hosted.Version)(s.Previous),
		Namespace: s.Namespace, Existing: s.Existing, Jobs: s.Jobs, StandIns: s.StandIns, Objects: s.Objects,
		Enable: s.Enable, Disable: s.Disable, Excuse: s.Excuse, Known: s.Known,
		ExpectedErrors: s.ExpectedErrors, Ignore: s.Ignore, Quiet: s.Quiet, Patience: s.Patience, Stall: s.Stall,
		Seed: s.Seed, Runs: s.Runs, Strategy: s.Strategy, KeepGoing: s.KeepGoing,
		Out: s.Out, ControlPlane: s.ControlPlane, RealQuiet: s.RealQuiet, FullWait: s.FullWait,
	}
	if s.Prepare != nil {
		c.Prepare = func(cluster *hosted.Cluster) error { return s.Prepare((*Cluster)(cluster)) }
	}
	if s.Ready != nil {
		c.Ready = func(cluster *hosted.Cluster, o client.Object) error { return s.Ready((*Cluster)(cluster), o) }
	}
	for _, step := range s.Steps {
		c.Steps = append(c.Steps, step.step)
	}
	for _, promise := range s.Promises {
		c.Promises = append(c.Promises, promise.promise)
	}
	return c
}
