// Package shrink reduces a failing case to a few simple steps that fail in the same way.
package shrink

import (
	"cmp"
	"context"
	"slices"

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
	// Cores, if set, holds a token for each core in use, the caller's too. On those that are free, later attempts
	// are played ahead, for the same result.
	Cores chan struct{}
	// Cycles says that the subject cycled in the case's run, so that a short cut would change its timing.
	Cycles bool
}

// outcome is a case that fails, and how.
type outcome struct {
	best   play.Case
	target judge.Violation
	// cutShort says that the violation has yet to be confirmed with the full wait.
	cutShort bool
}

type shrinker struct {
	// Options.Attempts is how many runs are left.
	Options
	outcome
	ctx context.Context
	// frugal is for a hosted controller, whose runs cost more. Short cases are tried first, and waits are cut short.
	frugal  bool
	waiting play.Waiting
	// kept holds each outcome so far, and passed the attempts that are not worth making again.
	kept   []outcome
	passed map[string]bool
}

// Case returns the smallest case found that breaks the target's invariant in the same way. If ctx ends, it
// returns what it has reached by then.
func Case(ctx context.Context, c play.Case, target judge.Violation, o Options) play.Case {
	o.Attempts = cmp.Or(o.Attempts, defaultAttempts)
	s := &shrinker{Options: o, ctx: ctx, outcome: outcome{best: c, target: target}, passed: map[string]bool{}}
	_, s.frugal = c.Subject.New().(play.Cycler)
	if s.frugal && s.reduceBriefly() {
		return s.best
	}
	s.waiting = play.InFull
	clear(s.passed)
	s.reduce()
	return s.best
}

func (s *shrinker) reduce() {
	if s.frugal {
		s.tryShort()
	}
	switch {
	case !s.best.IsScripted():
		s.dropOwners()
	case s.size() > 1:
		s.try(1, 0, func(int) []play.Step { return s.without(func(int, play.Step) bool { return true }) })
	}
	s.dropRanges()
	for progress := true; progress; {
		progress = s.dropSteps(0) || s.simplify() || s.dropPairs() || s.dropSteps(reseeds)
	}
}

// isFixed is true of the steps of a user's scenario. Without one of them, the finding might not be the user's.
func (s *shrinker) isFixed(step play.Step) bool { return s.best.IsScripted() && step.IsWritten() }

// size counts the steps that can be dropped.
func (s *shrinker) size() (n int) {
	for _, step := range s.best.Steps {
		if !s.isFixed(step) {
			n++
		}
	}
	return n
}

// without numbers only the steps that can be dropped.
func (s *shrinker) without(drop func(i int, step play.Step) bool) []play.Step {
	var kept []play.Step
	i := 0
	for _, step := range s.best.Steps {
		if s.isFixed(step) {
			kept = append(kept, step)
			continue
		}
		if !drop(i, step) {
			kept = append(kept, step)
		}
		i++
	}
	return kept
}

// dropOwners first tries to keep only the owner that the violation happened to, and then drops each in turn.
func (s *shrinker) dropOwners() {
	concernsAnother := func(_ int, step play.Step) bool {
		return slices.ContainsFunc(step.About, func(name string) bool { return name != s.target.Owner })
	}
	if s.frugal && len(s.without(concernsAnother)) == len(s.best.Steps) {
		return
	}
	if s.target.Owner != "" && s.try(1, reseeds, func(int) []play.Step { return s.without(concernsAnother) }) == 0 {
		return
	}
	var names []string
	for _, step := range s.best.Steps {
		names = append(names, step.About...)
	}
	slices.Sort(names)
	for names = slices.Compact(names); len(names) > 0; {
		kept := s.try(len(names), 0, func(n int) []play.Step {
			return s.without(func(_ int, step play.Step) bool { return slices.Contains(step.About, names[n]) })
		})
		names = names[min(kept+1, len(names)):]
	}
}

// dropRanges drops ranges of steps, from half of them down to two at a time.
func (s *shrinker) dropRanges() {
	for size := s.size() / 2; size > 1; size /= 2 {
		for start := 0; start+size <= s.size(); {
			start += size * s.try((s.size()-start)/size, 0, func(n int) []play.Step {
				return s.without(func(i int, _ play.Step) bool { return i >= start+n*size && i < start+(n+1)*size })
			})
		}
	}
}

// dropSteps tries to drop each step, from the last to the first.
func (s *shrinker) dropSteps(otherSeeds int) (progress bool) {
	for left := s.size(); left > 0; {
		needed := s.try(left, otherSeeds, func(n int) []play.Step {
			return s.without(func(i int, _ play.Step) bool { return i == left-1-n })
		})
		progress = progress || needed < left
		left = min(left-1-needed, s.size())
	}
	return progress
}

// dropPairs finds steps that undo each other, such as a removal and the deployment after it.
func (s *shrinker) dropPairs() bool {
	const reach = 5
	var pairs [][2]int
	size := s.size()
	for first := range size {
		for second := first + 1; second < min(first+reach, size); second++ {
			pairs = append(pairs, [2]int{first, second})
		}
	}
	return s.try(len(pairs), 0, func(n int) []play.Step {
		return s.without(func(i int, _ play.Step) bool { return slices.Contains(pairs[n][:], i) })
	}) < len(pairs)
}

func (s *shrinker) simplify() (progress bool) {
	for at := 0; at < len(s.best.Steps); at++ {
		if s.best.Steps[at].Simpler == nil || s.isFixed(s.best.Steps[at]) {
			continue
		}
		simpler := s.best.Steps[at].Simpler()
		kept := s.try(len(simpler), 0, func(n int) []play.Step {
			return slices.Replace(slices.Clone(s.best.Steps), at, at+1, simpler[n])
		})
		progress = progress || kept < len(simpler)
	}
	return progress
}
