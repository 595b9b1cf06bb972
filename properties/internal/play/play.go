// Package play is the one runner of scenarios, whether they were written, generated or shrunk.
//
// A run has two phases. First the steps are taken, with the invariants watching every event. Then
// the faults run out, and the world must settle.
package play

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
)

// DefaultPatience suits most subjects.
const DefaultPatience = 30 * time.Minute

// What can be violated besides the subject's invariants.
const (
	Expectation = "expectation"
	EventBudget = "event-budget"
)

// User is who takes a scenario's steps.
var User = sim.Identity{Name: "user", Role: sim.User}

var errStopped = errors.New("stopped at the first violation")

// Subject starts the provisioner under test in a new cluster, and puts its invariants on the panel.
type Subject func(c *cluster.Cluster, panel *judge.Panel) (Instance, error)

// Instance is a running subject.
type Instance interface {
	faults.Subject
	Namespace() string
	// QuietWindow is longer than any time for which the subject can be idle and still have work to do.
	QuietWindow() time.Duration
	// Patience is how long the world may go on changing after the last step and the last fault.
	Patience() time.Duration
	// Status returns what the subject shows now, for people and as JSON.
	Status() (text string, json []byte)
	// End returns the final state of what the user asked for, by name, for comparison with a twin.
	End() map[string]judge.End
	// Reached names the special paths that the run has taken. Reports use it; nothing is judged by it.
	Reached() []string
}

// Case is all that decides a run.
type Case struct {
	Subject Subject
	Seed    uint64
	Steps   []Step
	// Stage, if set, makes the subject and the ground for each run, and takes the place of Subject.
	Stage Stage
	// Then, if set, is given the run after its steps, to take more. Such a run has no twin.
	Then func(r *Run)
}

// Stage sets up what a subject needs around its world, and calls live. It returns what it saw go wrong from outside, or nil.
type Stage func(c Case, g Ground, live func(Subject, Ground)) *Mishap

// Mishap is a violation that does not show in the trace.
type Mishap struct {
	judge.Violation
	// Abandoned says that the run could not be ended: live has not returned, and may never.
	Abandoned bool
}

// Ground is what runs are played on.
type Ground struct {
	// Budget bounds the scheduler's events. Zero means the default.
	Budget int
	// Backend returns a world that has an API server. Nil means the one in memory.
	Backend func(sim.Options) (*sim.World, error)
}

func (g Ground) newWorld(seed uint64) (*sim.World, error) {
	options := sim.Options{Seed: seed, Budget: g.Budget}
	if g.Backend == nil {
		return sim.New(options), nil
	}
	return g.Backend(options)
}

// Options say how to play a case.
type Options struct {
	Ground
	// StopAtFirst ends the run at its first violation.
	StopAtFirst bool
	// Record keeps the trace and the final state.
	Record bool
	// MaxEvents, if set, drops the trace of a run that has more, and with it every past state of every object.
	MaxEvents int
	// States keeps a hash of each distinct state.
	States bool

	asTwin bool
}

// Result is what happened in a run.
type Result struct {
	// Steps are those that were taken, with their faults' arguments resolved.
	Steps      []Step
	Refusals   []Refusal
	Violations []judge.Violation
	// Broken holds, for each owner, every invariant that broke for it.
	Broken map[string][]string
	Digest uint64
	// Struck counts the injections that really did something, by fault.
	Struck   map[string]int
	Reached  []string
	Owners   []string
	Duration time.Duration
	States   map[uint64]bool
	// Abandoned runs have only their steps and one violation. Nothing more should be played after one.
	Abandoned bool

	// The rest is set only by Options.Record.
	Events     []sim.Event
	Objects    *sim.Cache
	Status     string
	StatusJSON []byte
	History    *judge.History
	// Viewer is nil if the subject is not one.
	Viewer Viewer

	end map[string]judge.End
}

// Refusal is a step that was refused, or a fault that had nothing to strike.
type Refusal struct {
	// Step is an index into Result.Steps.
	Step     int
	Reason   string
	Expected bool
}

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

// Play runs a case. An error means that Squall itself failed, or that ctx ended.
func Play(ctx context.Context, c Case, options Options) (*Result, error) {
	r := &Run{result: &Result{Struck: map[string]int{}}}
	err := errors.New("the run's goroutine was ended, as by t.Fatal in a step: return an error instead")
	live := func(subject Subject, ground Ground) { err = r.live(ctx, c, subject, ground, options) }
	var mishap *Mishap
	if c.Stage == nil {
		live(c.Subject, options.Ground)
	} else if mishap = c.Stage(c, options.Ground, live); mishap != nil && mishap.Abandoned {
		return &Result{Steps: c.Steps, Violations: []judge.Violation{mishap.Violation}, Objects: sim.NewCache(), Abandoned: true}, nil
	}
	if err != nil {
		return nil, err
	}
	if mishap != nil && !options.asTwin {
		r.Panel.Reporter(mishap.Invariant, mishap.Promise)(mishap.Breach)
	}
	if stopped := options.StopAtFirst && len(r.Panel.Violations) > 0; !options.asTwin && !stopped && c.Then == nil {
		if abandoned, err := r.compareWithTwin(ctx, c, options); abandoned != nil || err != nil {
			return abandoned, err
		}
	}
	r.result.Violations, r.result.Broken = r.Panel.Violations, r.Panel.Broken
	return r.result, nil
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
