// Package play is the one runner of scenarios, whether they were written, generated or shrunk.
//
// A run has two phases. First the steps are taken, with the invariants watching every event. Then
// the faults run out, and the world must settle.
package play

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
)

// What can be violated besides the subject's invariants.
var (
	Expectation = judge.Invariant{Name: "expectation", Promise: "The scenario's expect steps hold"}
	EventBudget = judge.Invariant{Name: "event-budget", Promise: "A run ends within its budget of events"}
)

// User is who takes a scenario's steps.
var User = sim.Identity{Name: "user", Role: sim.User}

var errStopped = errors.New("stopped at the first violation")

// Case is all that decides a run.
type Case struct {
	Subject Subject
	Seed    uint64
	Steps   []Step
	// Source is nil unless its input has one.
	Source *Source
}

// Options say how to play a case. A field that cannot travel to a [Remote] subject has no effect there.
type Options struct {
	Backend Backend `json:"-"`
	// StopAtFirst ends the run at its first violation.
	StopAtFirst bool
	// OnViolation, if set, is told of each violation at once, so that a caller has it even if the run is cut short.
	OnViolation func(judge.Violation) `json:"-"`
	// Record keeps the trace and the final state.
	Record bool
	// MaxEvents, if set, drops the trace of a run that has more, and with it every past state of every object.
	MaxEvents int
	// States keeps a hash of each distinct state.
	States bool
	// NoTwin and NoFreshStart leave out a comparison of the run's end, for a caller that looks for something else.
	NoTwin, NoFreshStart bool
	// NoDigest saves the hashing of the trace.
	NoDigest bool
	// Blame has each violation given its cause, if the subject can tell.
	Blame bool
	// Waiting may cut settlings short, if the subject is a [Cycler].
	Waiting Waiting
	// Remember takes twins and fresh starts from a [Rememberer], for a caller that plays many cases that are alike.
	Remember bool
	// Steer, if set, is given the run after its steps, to take more. Such a run has no twin.
	Steer func(r *Run) `json:"-"`

	asTwin bool
}

// Result is what happened in a run. Its exported fields come back from a [Remote] subject, but for those marked.
type Result struct {
	// Steps are those that were taken, with their faults' arguments resolved.
	Steps    []Step `json:"-"`
	Refusals []Refusal
	// Idle holds the places among Steps of the faults that were injected, and then struck nothing.
	Idle []int
	// Violations has those that are mild last.
	Violations []judge.Violation
	// Broken holds, for each owner, every invariant that broke for it.
	Broken map[string][]string
	// Checked holds what each invariant looked at.
	Checked judge.Counts
	Digest  uint64
	// Struck counts the injections that really did something, by fault.
	Struck   map[string]int
	Reached  []string
	Owners   []string
	Duration time.Duration
	States   map[uint64]bool
	// Gaps names what the subject's code asked for and is not modelled. Doubted says that a breach may have followed.
	Gaps    []string
	Doubted bool
	// Facts is set by a [Teller].
	Facts Facts
	// ShortCuts counts the settlings that ended early, in the run and in its twins.
	ShortCuts int
	// Abandoned runs have only their steps and one violation. Nothing more should be played after one.
	Abandoned bool

	// The rest is set only by Options.Record.
	Events     []sim.Event `json:"-"`
	Objects    *sim.Cache  `json:"-"`
	Status     string
	StatusJSON []byte
	History    *judge.History `json:"-"`
	// Viewer is nil if the subject is not one.
	Viewer Viewer `json:"-"`
	// Rendering takes the place of the trace, for a [Remote] subject.
	Rendering *Rendering

	// end is taken only of a world at rest. For a twin that has none, noEnd says why.
	end   map[string]judge.End
	noEnd string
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
	if remote, ok := c.Subject.(Remote); ok {
		return remote.Play(ctx, c, options)
	}
	defer Hold(c.Steps)()
	options.Backend = c.On(options.Backend)
	r := &Run{Instance: c.Subject.New(), subject: c.Subject, options: options, result: &Result{Struck: map[string]int{}}}
	var failure *Failure
	err := errors.New("the run's goroutine was ended, as by t.Fatal in a step: return an error instead")
	if supervisor, ok := r.Instance.(Supervisor); ok {
		failure = supervisor.Supervise(c, options.Backend, func(b Backend) { err = r.play(ctx, c, b) })
	} else {
		err = r.play(ctx, c, options.Backend)
	}
	if failure != nil && failure.Abandoned {
		c.Steps = r.cuts.asWaits(c.Steps)
		return failure.result(c), nil
	}
	if err != nil {
		return nil, err
	}
	if options.asTwin {
		r.result.ShortCuts = r.cuts.taken
		return r.result, nil
	}
	if failure != nil {
		r.Judge.Check(failure.Invariant).Report(failure.Breach)
	}
	abandoned, err := r.compareEnds(ctx, c)
	if err != nil || abandoned != nil {
		return abandoned, err
	}
	if r.needsConfirming() {
		return r.confirm(ctx, c)
	}
	r.result.ShortCuts = r.cuts.taken
	r.result.Facts.Add(r.waits)
	r.takeVerdict()
	return r.result, r.blame(ctx, c)
}

func (r *Run) takeVerdict() {
	r.result.Violations, r.result.Broken, r.result.Checked = slices.Concat(r.Judge.Violations, r.Judge.Mild), r.Judge.Broken, r.Judge.Counts()
	r.result.Doubted = r.Judge.Doubted
}

func (r *Run) blame(ctx context.Context, c Case) (err error) {
	blamer, can := c.Subject.(Blamer)
	c.Steps = r.result.Steps
	for i := 0; i < len(r.result.Violations) && can && r.options.Blame && err == nil; i++ {
		v := &r.result.Violations[i]
		v.Cause, err = blamer.Blame(ctx, r.Instance, c, r.options.Backend, *v)
	}
	return err
}

// compareEnds plays the twins and the fresh starts. It returns one that was abandoned, if any.
func (r *Run) compareEnds(ctx context.Context, c Case) (abandoned *Result, err error) {
	goesOn := func() bool {
		return abandoned == nil && err == nil && (!r.options.StopAtFirst || len(r.Judge.Violations) == 0)
	}
	var ends judge.Ends
	// The first violation is the finding. It should not blame a fault for what goes wrong with none.
	twinLast := false
	if goesOn() && r.needsTwin() && len(r.result.end) > 0 {
		ends, abandoned, err = r.endsOfTwins(ctx, c)
		if goesOn() {
			twinLast, abandoned, err = r.twinErrsToo(ctx, c, ends)
		}
		if goesOn() && !twinLast {
			r.observeAfterwards(ends)
		}
	}
	for _, wish := range r.wishes {
		if goesOn() && (twinLast || !r.options.NoFreshStart) {
			abandoned, err = r.compareWithFreshStart(ctx, c, wish)
		}
	}
	if goesOn() && twinLast {
		r.observeAfterwards(ends)
	}
	return abandoned, err
}
