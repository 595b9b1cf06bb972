// Package play is the one runner of scenarios, whether they were written, generated or shrunk.
//
// A run has two phases. First the steps are taken, with the invariants watching every event. Then
// the faults run out, and the world must settle.
package play

import (
	"context"
	"errors"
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
