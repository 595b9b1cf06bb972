package play

import (
	"slices"
	"strings"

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

// do does the step that was taken last. A fault counts as idle from then until it strikes, unless it is refused.
func (r *Run) do(step Step) error {
	place := len(r.result.Steps) - 1
	if step.Words[0] == "fault" {
		r.result.Idle = append(r.result.Idle, place)
	}
	err := step.Do(r)
	if err != nil {
		r.result.Idle = slices.DeleteFunc(r.result.Idle, func(idle int) bool { return idle == place })
	}
	return err
}

// noteStrike credits the latest of several injections that are alike, since the earlier ones may have run out.
func (r *Run) noteStrike(strike sim.Strike) {
	for i, place := range slices.Backward(r.result.Idle) {
		words := r.result.Steps[place].Words
		if words[1] == strike.Fault && strings.Join(words[2:], " ") == strike.Args {
			r.result.Idle = slices.Delete(r.result.Idle, i, i+1)
			return
		}
	}
}
