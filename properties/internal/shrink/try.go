package shrink

import (
	"context"
	"sync"

	"github.com/squall/squall/properties/internal/invariant"
	"github.com/squall/squall/properties/internal/play"
)

// try keeps the first of count candidates that fails as the target did, under the present seed or one of some
// others. It returns that one's number, or count if there is none.
func (s *shrinker) try(count, otherSeeds int, candidate func(n int) []play.Step) int {
	var playing sync.WaitGroup
	borrowed := 0
	defer func() {
		playing.Wait()
		for range borrowed {
			<-s.Cores
		}
	}()
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()

	seeds, options := otherSeeds+1, s.options()
	total := min(count*seeds, s.Attempts)
	// Each gives the result of an attempt, or nil after an error.
	var begun []chan *play.Result
	for i := 0; i < total && ctx.Err() == nil; i++ {
		for i+1+borrowed < total && s.borrowCore() {
			borrowed++
		}
		for len(begun) < min(total, i+1+borrowed) {
			n, done := len(begun), make(chan *play.Result, 1)
			c := play.Case{Subject: s.best.Subject, Seed: s.best.Seed + uint64(n%seeds), Steps: candidate(n / seeds)}
			begun = append(begun, done)
			playing.Go(func() {
				defer close(done)
				if result, err := play.Play(ctx, c, options); err == nil {
					done <- result
				}
			})
		}
		s.Attempts--
		switch result := <-begun[i]; {
		case result == nil:
		case result.Abandoned:
			s.Attempts = 0
			return count
		case s.failsAlike(result):
			s.best.Seed += uint64(i % seeds)
			s.best.Steps, s.target = result.Steps, result.Violations[0]
			return i / seeds
		}
	}
	return count
}

func (s *shrinker) borrowCore() bool {
	select {
	case s.Cores <- struct{}{}:
		return true
	default:
		return false
	}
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
