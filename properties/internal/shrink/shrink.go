// Package shrink reduces a failing case to a few simple steps that fail in the same way.
package shrink

import (
	"cmp"
	"context"
	"slices"

	"github.com/squall/squall/properties/internal/invariant"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
)

const (
	// defaultAttempts bounds the runs that one shrink may take. A bound in time would not be deterministic.
	defaultAttempts = 1500
	// reseeds is how many other timings are tried when nothing more can go under the present one.
	reseeds = 3
)

// Options steer a shrink. The zero value works.
type Options struct {
	Backend play.Backend
	// Attempts bounds the runs that it may take. Zero means the default, and less means none.
	Attempts int
	// Known, if set, keeps a new violation from shrinking into one that has been accepted.
	Known func(judge.Violation) bool
}

type shrinker struct {
	// Options.Attempts is how many runs are left.
	Options
	ctx    context.Context
	best   play.Case
	target judge.Violation
}

// Case returns the smallest case found that breaks the target's invariant in the same way. If ctx ends, it
// returns what it has reached by then.
func Case(ctx context.Context, c play.Case, target judge.Violation, o Options) play.Case {
	o.Attempts = cmp.Or(o.Attempts, defaultAttempts)
	s := &shrinker{Options: o, ctx: ctx, best: c, target: target}
	s.dropOwners()
	s.dropRanges()
	for progress := true; progress; {
		progress = s.dropSteps(0) || s.simplify() || s.dropPairs() || s.dropSteps(reseeds)
	}
	return s.best
}

// try keeps the steps if they fail as the target did, under the present seed or one of some others.
func (s *shrinker) try(steps []play.Step, otherSeeds int) bool {
	for i := range uint64(otherSeeds) + 1 {
		if s.Attempts <= 0 || s.ctx.Err() != nil {
			return false
		}
		s.Attempts--
		candidate := play.Case{Subject: s.best.Subject, Seed: s.best.Seed + i, Steps: steps}
		result, err := play.Play(s.ctx, candidate, s.options())
		switch {
		case err != nil:
		case result.Abandoned:
			s.Attempts = 0
		case s.failsAlike(result):
			candidate.Steps = result.Steps
			s.best, s.target = candidate, result.Violations[0]
			return true
		}
	}
	return false
}

// options leave out the comparisons that come after the target, since only a run's first violation counts.
func (s *shrinker) options() play.Options {
	ofFreshStart := s.target.Invariant == invariant.AsAsked().Name
	return play.Options{
		Backend: s.Backend, StopAtFirst: true, NoDigest: true,
		NoFreshStart: !ofFreshStart, NoTwin: !ofFreshStart && s.target.Invariant != invariant.SameEndState().Name,
	}
}

func (s *shrinker) failsAlike(result *play.Result) bool {
	if len(result.Violations) == 0 || !result.Violations[0].SameKind(s.target) {
		return false
	}
	return s.Known == nil || !s.Known(result.Violations[0])
}

func (s *shrinker) without(drop func(i int, step play.Step) bool) []play.Step {
	var kept []play.Step
	for i, step := range s.best.Steps {
		if !drop(i, step) {
			kept = append(kept, step)
		}
	}
	return kept
}

// dropOwners first tries to keep only the owner that the violation happened to, and then drops each in turn.
func (s *shrinker) dropOwners() {
	concernsAnother := func(_ int, step play.Step) bool {
		return slices.ContainsFunc(step.About, func(name string) bool { return name != s.target.Owner })
	}
	if s.target.Owner != "" && s.try(s.without(concernsAnother), reseeds) {
		return
	}
	var names []string
	for _, step := range s.best.Steps {
		names = append(names, step.About...)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		s.try(s.without(func(_ int, step play.Step) bool { return slices.Contains(step.About, name) }), 0)
	}
}

// dropRanges drops ranges of steps, from half of them down to two at a time.
func (s *shrinker) dropRanges() {
	for size := len(s.best.Steps) / 2; size > 1; size /= 2 {
		for start := 0; start+size <= len(s.best.Steps); {
			if !s.try(s.without(func(i int, _ play.Step) bool { return i >= start && i < start+size }), 0) {
				start += size
			}
		}
	}
}

func (s *shrinker) dropSteps(otherSeeds int) (progress bool) {
	for at := len(s.best.Steps) - 1; at >= 0; at = min(at, len(s.best.Steps)) - 1 {
		progress = s.try(s.without(func(i int, _ play.Step) bool { return i == at }), otherSeeds) || progress
	}
	return progress
}

// dropPairs finds steps that undo each other, such as a removal and the deployment after it.
func (s *shrinker) dropPairs() bool {
	const reach = 5
	for first := range s.best.Steps {
		for second := first + 1; second < min(first+reach, len(s.best.Steps)); second++ {
			if s.try(s.without(func(i int, _ play.Step) bool { return i == first || i == second }), 0) {
				return true
			}
		}
	}
	return false
}

func (s *shrinker) simplify() (progress bool) {
	for at := 0; at < len(s.best.Steps); at++ {
		if s.best.Steps[at].Simpler == nil {
			continue
		}
		for _, simpler := range s.best.Steps[at].Simpler() {
			steps := slices.Clone(s.best.Steps)
			steps[at] = simpler
			if s.try(steps, 0) {
				progress = true
				break
			}
		}
	}
	return progress
}
