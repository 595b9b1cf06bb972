package shrink

import (
	"slices"

	"github.com/squall/squall/properties/internal/play"
)

// firstSteps is the longest beginning that is tried alone.
const firstSteps = 8

// reduceBriefly shrinks with settlings that are cut short. It reports whether shrinking is over. It is not if the
// outcome fails only so, and best is then an earlier case that fails with the full wait too.
func (s *shrinker) reduceBriefly() bool {
	original := s.outcome
	s.waiting = play.Unconfirmed
	// A race that was met with the full wait may not be met without it.
	if s.Cycles && s.try(1, reseeds, func(int) []play.Step { return original.best.Steps }) > 0 {
		return false
	}
	s.reduce()
	if !s.cutShort {
		return true
	}
	s.waiting = play.Briefly
	// Ever longer strides find a case that is confirmed in few runs.
	for back := 1; back <= len(s.kept); back *= 2 {
		s.outcome = s.kept[len(s.kept)-back]
		result, err := play.Play(s.ctx, s.best, s.options())
		if err != nil || result.Abandoned {
			return true // Nothing more can be played.
		}
		if s.failsAlike(result) {
			s.best.Steps = result.Steps
			return back == 1
		}
	}
	s.outcome = original
	return false
}

// tryShort makes the attempts that cost least and would save most. A bug that most runs meet needs few steps.
func (s *shrinker) tryShort() {
	var lengths []int
	for n := 1; n <= min(firstSteps, len(s.best.Steps)/2); n *= 2 {
		lengths = append(lengths, n)
	}
	s.try(len(lengths), 0, func(n int) []play.Step { return s.best.Steps[:lengths[n]] })
	// With no fault there is no twin to play.
	isFault := func(step play.Step) bool { return step.Words[0] == "fault" }
	if slices.ContainsFunc(s.best.Steps, isFault) && !s.needsTwin() {
		s.try(1, 0, func(int) []play.Step { return slices.DeleteFunc(slices.Clone(s.best.Steps), isFault) })
	}
}
