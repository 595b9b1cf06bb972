package play

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
)

// Run is a run in progress, as its steps see it.
type Run struct {
	World    *sim.World
	Cluster  *cluster.Cluster
	Instance Instance
	Panel    *judge.Panel

	result *Result
	// lastProgress is the latest event that kept the world from settling.
	lastProgress sim.Event
	lastSeq      int
	restless     bool
	applied      applied
	states       *states
}

// live is the part of a run in which its world exists.
func (r *Run) live(ctx context.Context, c Case, subject Subject, ground Ground, options Options) (err error) {
	w, err := ground.newWorld(c.Seed)
	if err != nil {
		return err
	}
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
		}
		w.Close()
	}()
	r.World, r.Panel = w, judge.NewPanel(judge.NewHistory(w.Objects()))
	r.applied.last, r.Panel.History.FaultsEnd, r.Panel.Adjourned = map[sim.Key][]byte{}, w.FaultsEnd, options.asTwin
	if options.States {
		r.states = newStates()
		r.result.States = r.states.seen
	}
	if options.StopAtFirst {
		r.Panel.OnViolation = func(judge.Violation) { w.Halt(errStopped) }
	}
	w.Observe(func(e sim.Event) {
		if r.note(e, &options); ctx.Err() != nil {
			w.Halt(ctx.Err())
		}
	})
	if r.Cluster, err = cluster.Start(w); err != nil {
		return err
	}
	if r.Instance, err = subject(r.Cluster, r.Panel); err != nil {
		return err
	}
	if r.takeSteps(c.Steps); c.Then != nil {
		c.Then(r)
	} else {
		r.Settle()
	}
	if options.asTwin || (len(r.result.Struck) > 0 && !r.restless && w.Err() == nil && c.Then == nil) {
		r.result.end = r.end()
	}
	return r.finish(options.Record)
}

func (r *Run) note(e sim.Event, options *Options) {
	if r.lastSeq = e.Seq; options.MaxEvents > 0 && e.Seq > options.MaxEvents {
		r.result.Events = nil
	} else if options.Record {
		r.result.Events = append(r.result.Events, e)
	}
	if strike, ok := e.Fact.(sim.Strike); ok && !strike.Again {
		r.result.Struck[strike.Fault]++
	}
	if progress, ok := e.Fact.(sim.Progress); ok && progress.IsProgress() {
		r.lastProgress = e
	}
	r.Panel.Observe(e)
	if c, ok := e.Fact.(sim.Change); ok && r.states != nil {
		r.states.observe(c, r.Panel.History)
	}
}

func (r *Run) takeSteps(steps []Step) {
	strict := slices.ContainsFunc(steps, func(s Step) bool { return s.Words[0] == "expect" })
	for i, step := range steps {
		if r.World.Err() != nil {
			return
		}
		err := r.Take(step)
		if err == nil {
			continue
		}
		expected := i+1 < len(steps) && steps[i+1].expectsRefusal()
		if r.result.Refusals[len(r.result.Refusals)-1].Expected = expected; strict && !expected {
			r.Disappoint("refused", "%s was refused: %v", r.result.Steps[i], err)
		}
	}
}

// Take takes one step, and returns why it was refused.
func (r *Run) Take(step Step) error {
	if place := step.Place; step.Resolve != nil {
		step = step.Resolve(r)
		step.Place = place
	}
	r.result.Steps = append(r.result.Steps, step)
	r.World.Publish(User, judge.Step{Text: step.String(), Passive: step.Passive})
	err := step.Do(r)
	if err != nil {
		r.result.Refusals = append(r.result.Refusals, Refusal{Step: len(r.result.Steps) - 1, Reason: err.Error()})
		r.World.Publish(User, judge.Refused{Reason: err.Error()})
	}
	return err
}

// Events returns the trace so far, if it is being recorded.
func (r *Run) Events() []sim.Event { return r.result.Events }

// Settle runs the world until it is quiet or its time is up, and has the invariants look at it.
func (r *Run) Settle() {
	var fact judge.Settled
	if r.restless = !r.World.Settle(r.Instance.QuietWindow(), r.Instance.Patience()); r.restless {
		fact.Restless = fmt.Sprintf("%s, by %s", r.lastProgress.Fact, r.lastProgress.By.Name)
	}
	if r.World.Err() == nil {
		r.World.Publish(User, fact)
	}
}

// Disappoint reports that one of the scenario's own expectations has failed.
func (r *Run) Disappoint(kind, format string, args ...any) {
	r.Panel.Reporter(Expectation, "The scenario's expect steps hold").Breach(kind, "", nil, format, args...)
}

func (r *Run) finish(record bool) error {
	switch err := r.World.Err(); {
	case errors.Is(err, sim.ErrBudget):
		r.Panel.Reporter(EventBudget, "A run ends within its budget of events").Breach("spent", "", nil, "%v", err)
	case err != nil && !errors.Is(err, errStopped):
		return err
	}
	result := r.result
	result.Digest, result.Duration = r.World.Digest(), r.World.Now()
	result.Reached, result.Owners = r.Instance.Reached(), r.Panel.History.OwnerNames()
	if record {
		result.Objects, result.History = r.World.Objects(), r.Panel.History
		result.Viewer, _ = r.Instance.(Viewer)
		result.Status, result.StatusJSON = r.Instance.Status()
	}
	return nil
}
