package faults

import "errors"

// Offer says what a subject and its backend give faults to strike.
type Offer struct {
	// Processes names the subject's processes. Plain manifests have none. Where there are several, each makes
	// its requests under its own name, and the subject is a [ProcessRestarter].
	Processes []string
	// SeededMaps says that the subject walks its maps in an order that the world decides.
	SeededMaps bool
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

func needsProcess(o Offer) error {
	if len(o.Processes) == 0 {
		return errors.New("it strikes the subject's processes, and this subject has none")
	}
	return nil
}

var errNoController = errors.New("this subject has no process, and faults do not reach the real cluster's controllers")

func (o Offer) reachesNoController() bool { return o.RealControllers && len(o.Processes) == 0 }
