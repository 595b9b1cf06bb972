package explore

import (
	"cmp"
	"context"
	"slices"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
)

const (
	// shrinkAttempts bounds the runs that one shrink may take. A bound in time would not be deterministic.
	shrinkAttempts = 1500
	// reseeds is how many other timings are tried when nothing more can go under the present one.
	reseeds = 3
)

// shrinker looks for fewer and simpler steps that break the same invariant in the same way.
type shrinker struct {
	ctx    context.Context
	ground play.Ground
	best   play.Case
	target judge.Violation
	// known keeps a new violation from shrinking into one that has been accepted.
	known func(judge.Violation) bool
	// attempts is how many runs are left.
	attempts int
}

func shrink(ctx context.Context, c play.Case, target judge.Violation, of Campaign) play.Case {
	s := &shrinker{ctx: ctx, ground: play.Ground{Budget: of.Ground.Budget}, best: c, target: target, known: of.Known, attempts: cmp.Or(of.Attempts, shrinkAttempts)}
	s.dropApplications()
	s.dropRuns()
	for s.dropSteps(0) || s.simplify() || s.dropPairs() || s.dropSteps(reseeds) {
	}
	return s.best
}

// try keeps the steps if they fail as the target did, under the present seed or one of some others.
func (s *shrinker) try(steps []play.Step, otherSeeds int) bool {
	for i := range uint64(otherSeeds) + 1 {
		if s.attempts--; s.attempts < 0 || s.ctx.Err() != nil {
			return false
		}
		candidate := s.best
		candidate.Seed, candidate.Steps = s.best.Seed+i, steps
		result, err := play.Play(s.ctx, candidate, play.Options{Ground: s.ground, StopAtFirst: true})
		if err == nil && result.Abandoned {
			s.attempts = 0
		} else if err == nil && len(result.Violations) > 0 && sameBreach(result.Violations[0], s.target) && !s.known(result.Violations[0]) {
			candidate.Steps, s.target = result.Steps, result.Violations[0]
			s.best = candidate
			return true
		}
	}
	return false
}

func sameBreach(a, b judge.Violation) bool { return a.Invariant == b.Invariant && a.Kind == b.Kind }

func (s *shrinker) without(drop func(i int, step play.Step) bool) []play.Step {
	var kept []play.Step
	for i, step := range s.best.Steps {
		if !drop(i, step) {
			kept = append(kept, step)
		}
	}
	return kept
}

// dropApplications first tries to keep only the one that the violation happened to, and then drops each in turn.
func (s *shrinker) dropApplications() {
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

// dropRuns drops runs of steps, from half of them down to two at a time.
func (s *shrinker) dropRuns() {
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
			if steps[at] = simpler; s.try(steps, 0) {
				progress = true
				break
			}
		}
	}
	return progress
}
