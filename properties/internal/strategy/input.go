package strategy

import (
	"context"
	"slices"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/properties/internal/generate"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/subject"
	"github.com/squall/squall/sim"
)

// Input is a subject whose cases have a source.
type Input struct {
	subject.Subject
	Source *play.Source
}

// Scenario is an [Input] whose steps are the user's, and are not generated.
type Scenario struct {
	Input
	Script generate.Script
	// Seed is nil if the file gives none.
	Seed *uint64
	// Faults are those that may be added.
	Faults []faults.Fault
	// Backend is where runs are rehearsed.
	Backend play.Backend
}

// Allows implements subject.Subject.
func (s *Scenario) Allows(fault string) bool { return subject.Has(s.Faults, fault) }

func newCase(s subject.Subject, seed uint64, steps []play.Step) play.Case {
	if in, ok := s.(Input); ok {
		return play.Case{Subject: in.Subject, Source: in.Source, Seed: seed, Steps: steps}
	}
	return play.Case{Subject: s, Seed: seed, Steps: steps}
}

// nth begins with the two runs that a user would make by hand.
func (s *Scenario) nth(ctx context.Context, n int, seed uint64) (play.Case, error) {
	switch n {
	case 0:
		return s.asWritten(ctx, seed)
	case 1:
		return s.retimed(ctx, seed, s.Script.Settled())
	}
	return s.draw(ctx, seed, generate.Draw{Tape: &generate.Tape{Seed: sim.DeriveSeed(seed, "script")}})
}

func (s *Scenario) asWritten(ctx context.Context, seed uint64) (play.Case, error) {
	if s.Seed != nil {
		seed = *s.Seed
	}
	return s.retimed(ctx, seed, s.Script.AsWritten())
}

func (s *Scenario) draw(ctx context.Context, seed uint64, d generate.Draw) (play.Case, error) {
	added := s.Script.Timing(d)
	if s.Script.AddFaults(d, added, s.Faults) {
		return s.unexpecting(seed, added), nil
	}
	return s.retimed(ctx, seed, added)
}

func (s *Scenario) unexpecting(seed uint64, added generate.Additions) play.Case {
	return newCase(s.Input, seed, s.Script.With(added, generate.None))
}

// retimed returns a run that adds only waits. If one of its steps is refused, it has no expect steps: they count on
// that step, and would also make the refusal a violation.
func (s *Scenario) retimed(ctx context.Context, seed uint64, added generate.Additions) (play.Case, error) {
	expects := generate.Timed
	if s.Seed != nil && *s.Seed != seed {
		expects = generate.AtRest // The scenario's waits may be tuned to its seed.
	}
	c := newCase(s.Input, seed, s.Script.With(added, expects))
	if !slices.ContainsFunc(c.Steps, play.Step.IsExpectation) {
		return c, nil
	}
	rehearsal, err := play.Rehearse(ctx, c, s.Backend)
	if rehearsal.Refused {
		c = s.unexpecting(seed, added)
	}
	return c, err
}
