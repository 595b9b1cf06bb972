package shrink

import (
	"context"
	"fmt"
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

	seeds := otherSeeds + 1
	total := min(count*seeds, s.Attempts)
	var begun []attempt
	for i := 0; i < total && ctx.Err() == nil; i++ {
		for i+1+borrowed < total && s.borrowCore() {
			borrowed++
		}
		for n := len(begun); n < min(total, i+1+borrowed); n++ {
			c := s.best
			c.Seed, c.Steps = c.Seed+uint64(n%seeds), candidate(n/seeds)
			begun = append(begun, s.begin(ctx, c, &playing))
		}
		if begun[i].done == nil {
			continue
		}
		s.Attempts--
		switch result := <-begun[i].done; {
		case result == nil:
		case result.Abandoned:
			s.Attempts = 0
			return count
		case s.failsAlike(result):
			s.best.Seed += uint64(i % seeds)
			s.best.Steps, s.target, s.cutShort = result.Steps, result.Violations[0], result.ShortCuts > 0
			s.kept = append(s.kept, s.outcome)
			return i / seeds
		case s.frugal:
			s.passed[begun[i].key] = true
		}
	}
	return count
}

// attempt is one candidate under one seed.
type attempt struct {
	key string
	// done gives its result, or nil after an error. It is nil itself for an attempt that has passed before.
	done chan *play.Result
}

func (s *shrinker) begin(ctx context.Context, c play.Case, playing *sync.WaitGroup) (a attempt) {
	if s.frugal {
		a.key = fmt.Sprint(c.Seed, c.Steps)
	}
	if s.passed[a.key] {
		return a
	}
	options := s.options()
	a.done = make(chan *play.Result, 1)
	playing.Go(func() {
		defer close(a.done)
		if result, err := play.Play(ctx, c, options); err == nil {
			a.done <- result
		}
	})
	return a
}

func (s *shrinker) borrowCore() bool {
	select {
	case s.Cores <- struct{}{}:
		return true
	default:
		return false
	}
}

func (s *shrinker) needsTwin() bool { return s.target.Invariant == invariant.SameEndState().Name }

// options leave out the comparisons that come after the target, since only a run's first violation counts.
func (s *shrinker) options() play.Options {
	ofFreshStart := s.target.Invariant == invariant.AsAsked().Name
	return play.Options{
		Backend: s.Backend, StopAtFirst: true, NoDigest: true, Waiting: s.waiting, Remember: true,
		NoFreshStart: !ofFreshStart, NoTwin: !ofFreshStart && !s.needsTwin(),
	}
}

func (s *shrinker) failsAlike(result *play.Result) bool {
	if len(result.Violations) == 0 || !result.Violations[0].SameKind(s.target) {
		return false
	}
	return s.Known == nil || !s.Known(result.Violations[0])
}
