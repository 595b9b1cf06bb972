package campaign

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/shrink"
	"github.com/squall/squall/sim"
)

// ErrNoReplay means that a run did not do the same thing twice. That is a bug in Squall, not a finding.
var ErrNoReplay = errors.New("the violation did not replay")

// repeats is how often a finding that may not replay exactly is played again, to see whether it does.
const repeats = 3

// Finding is the violation of one run.
type Finding struct {
	Run int
	// Case holds the shrunk steps, and Replay their recorded run, whose first violation is the finding.
	Case    play.Case
	Backend play.Backend
	Replay  *play.Result
	// Other is a run of the same case that went otherwise, if there was one.
	Other *play.Result
	// Shrunk says that shrinking was tried, and was not stopped.
	Shrunk bool

	violation judge.Violation
}

// shrinks is false if shrinking is off, and where each attempt would take as long as a budget allows.
func (c Campaign) shrinks(f *Finding) bool {
	return c.Attempts >= 0 && !f.Replay.Abandoned && f.violation.Invariant != play.EventBudget.Name && !f.violation.Costly
}

// examine shrinks a finding and records it. If ctx ends, it keeps what shrinking has reached by then.
func (f *Finding) examine(ctx context.Context, c Campaign, shrinking shrink.Options) error {
	if f.Replay.Abandoned {
		return nil
	}
	original := f.Case
	candidates := []play.Case{original}
	if c.shrinks(f) {
		shrinking.Cycles = len(f.Replay.Facts[play.Waits]) > 0
		candidates = slices.Insert(candidates, 0, shrink.Case(ctx, original, f.violation, shrinking))
	}
	shrunk := len(candidates) > 1 && ctx.Err() == nil
	ctx, options := c.WrapUp, play.Options{Backend: c.Backend, Record: true, Blame: true}
	for i, candidate := range candidates {
		f.Case, f.Other = candidate, nil
		for range 1 + c.Retries {
			result, err := play.Play(ctx, f.Case, options)
			if err != nil && ctx.Err() != nil {
				f.Case, f.Other, f.Replay = original, nil, unrecorded(original, f.violation)
				return nil
			}
			if err != nil {
				return err
			}
			if len(result.Violations) > 0 && result.Violations[0].SameKind(f.violation) {
				f.Replay, f.Shrunk = result, shrunk && i == 0
				return f.repeat(ctx, c, options)
			}
			f.Other = result
			if result.Abandoned {
				f.Case, f.Other = original, nil
				return nil
			}
		}
	}
	// The first run is on record, and is shown for what it is.
	if c.Retries > 0 {
		return nil
	}
	return fmt.Errorf("%w: %s: %s", ErrNoReplay, f.violation.Invariant, f.violation.Message)
}

// unrecorded stands for a run that there was no time to play to its end: it has its steps and violations, and no trace.
func unrecorded(c play.Case, violations ...judge.Violation) *play.Result {
	return &play.Result{Steps: c.Steps, Violations: violations, Objects: sim.NewCache()}
}

// repeat looks for a run that differs from the recorded one, where there may be one. A run that did not end has
// no digest to compare.
func (f *Finding) repeat(ctx context.Context, c Campaign, options play.Options) error {
	// The digest is that of the run's own world.
	options.NoTwin, options.NoFreshStart = true, true
	for i := 0; i < min(c.Retries, repeats) && f.Other == nil && !c.Backend.IsReal() && f.Replay.Digest != 0; i++ {
		result, err := play.Play(ctx, f.Case, options)
		if err != nil {
			return err
		}
		if result.Digest != f.Replay.Digest {
			f.Other = result
		}
	}
	return nil
}

// Breach names one way in which an invariant breaks. A charm's are kept apart, so that Juju's cannot hide them.
func Breach(invariant, kind, topic, cause string) string {
	name := invariant + " " + kind
	if topic != "" {
		name += " " + topic
	}
	if cause == judge.CauseCharm {
		name += " " + cause
	}
	return name
}

// Apart keeps a breach of one [play.Source] from hiding another's. input is empty where there is none.
func Apart(breach, input string) string {
	if input == "" {
		return breach
	}
	return breach + " in " + input
}

func breachIn(c play.Case, v judge.Violation) string {
	return Apart(Breach(v.Invariant, v.Kind, v.Topic, v.Cause), c.Input())
}

// Signature is what two findings share if they are the same: the breach, and the verbs of the shrunk
// steps. Waiting is left out, since it only sets the timing.
func (f *Finding) Signature() string {
	words := []string{Apart(Breach(f.violation.Invariant, f.violation.Kind, f.violation.Topic, ""), f.Case.Input())}
	for _, step := range f.Case.Steps {
		switch {
		case step.Passive || f.violation.Mild:
		case step.IsEdit:
			words = append(words, step.Words[:3]...)
		default:
			words = append(words, step.Words[:min(2, len(step.Words))]...)
		}
	}
	return strings.Join(words, " ")
}
