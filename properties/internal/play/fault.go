package play

import (
	"slices"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/sim"
)

// ParseFault returns the step that injects a fault, from the fault's name and arguments.
func ParseFault(words ...string) (Step, error) {
	injection, err := faults.Parse(words...)
	if err != nil {
		return Step{}, err
	}
	return faultStep(injection), nil
}

func faultStep(injection faults.Injection) Step {
	return Step{
		Words:   slices.Concat([]string{"fault"}, injection.Words()),
		Resolve: func(r *Run) Step { return faultStep(injection.Resolve(r.target())) },
		Do:      func(r *Run) error { return injection.Inject(r.target()) },
	}
}

func (r *Run) target() faults.Target {
	offer := r.subject.Offer()
	if server, isReal := r.World.Backend().(sim.RealBackend); isReal {
		offer.RealControllers = server.RunsControllers()
	}
	return faults.Target{Cluster: r.Cluster, Subject: r.Instance, Namespace: r.Instance.Namespace(), Offer: &offer}
}
