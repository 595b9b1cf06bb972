package faults

import (
	"errors"

	"github.com/squall/squall/sim"
)

// Offer says what a subject and its backend give faults to strike.
type Offer struct {
	// Processes names the subject's processes. Plain manifests have none. Where there are several, each makes
	// its requests under its own name, and the subject is a [ProcessRestarter].
	Processes []string
	// Aliases are more names to aim at. The subject is then [Replicated].
	Aliases []string
	// Suspends says that the subject is a [Suspender].
	Suspends bool
	// SeededMaps says that the subject walks its maps in an order that the world decides.
	SeededMaps bool
	// Hooks says that the subject is a [HookRunner]. For the faults of containers and leaders it must be a [CharmRunner].
	Hooks bool
	// RealControllers says that the cluster's controllers are Kubernetes' own, which no fault reaches.
	RealControllers bool
}

// Available returns nil if the fault can strike, and else why it cannot.
func (f Fault) Available(o Offer) error {
	if f.needs == nil {
		return nil
	}
	return f.needs(o)
}

// IsWork reports whether a call is one of the writes that --nth counts: the subject's, less its Leases and Events.
// For a subject with no process, the cluster's own components do the work.
func (o Offer) IsWork(call sim.Call) bool {
	role := sim.Subject
	if len(o.Processes) == 0 {
		role = sim.Cluster
	}
	return call.By.Role == role && call.Verb.Writes() && !isBookkeeping(call.Kind)
}

func needsProcess(o Offer) error {
	if len(o.Processes) == 0 {
		return errors.New("it strikes the subject's processes, and this subject has none")
	}
	return nil
}

var errNoController = errors.New("this subject has no process, and faults do not reach the real cluster's controllers")

func (o Offer) reachesNoController() bool { return o.RealControllers && len(o.Processes) == 0 }
