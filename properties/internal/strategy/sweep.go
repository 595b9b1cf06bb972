package strategy

import (
	"context"
	"slices"

	"github.com/squall/squall/properties/internal/generate"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/subject"
	"github.com/squall/squall/sim"
)

// Sweep plays each of the subjects' tours as it is, and then again for each trial at each of its writes.
type Sweep struct {
	// Tours counts the scenarios, and Points their writes.
	Tours, Points int
	runs          []sweepRun
}

type sweepRun struct {
	tour  *tour
	at    point
	trial trial
}

// NewSweep plays each tour once, to count its writes.
func NewSweep(ctx context.Context, subjects []subject.Subject, seed uint64, backend play.Backend) (*Sweep, error) {
	s := &Sweep{}
	var trials []sweepRun
	for _, swept := range subjects {
		for _, steps := range swept.Tours(generate.Draw{Tape: &generate.Tape{Seed: sim.DeriveSeed(seed, "tours")}}) {
			t := newTour(swept, seed, steps)
			writes, err := play.CountWrites(ctx, t.with(point{}, trial{}), t.groups, backend)
			if err != nil {
				return nil, err
			}
			s.Tours, s.runs = s.Tours+1, append(s.runs, sweepRun{tour: &t})
			for group, count := range writes {
				s.Points += count
				for nth := 1; nth <= count; nth++ {
					at := point{group, nth}
					for _, tried := range slices.Concat(t.faultTrials(at), t.commandTrials(at)) {
						trials = append(trials, sweepRun{&t, at, tried})
					}
				}
			}
		}
	}
	s.runs = append(s.runs, trials...)
	return s, nil
}

// Runs returns how many runs the whole sweep takes.
func (s *Sweep) Runs() int { return len(s.runs) }

// Uses reports whether any run has a step with this word first or second, as "refresh" or "worker-crash".
func (s *Sweep) Uses(word string) bool {
	has := func(step play.Step) bool { return slices.Contains(step.Words[:min(2, len(step.Words))], word) }
	return slices.ContainsFunc(s.runs[:s.Tours], func(r sweepRun) bool {
		return slices.ContainsFunc(slices.Concat(r.tour.groups...), has)
	}) || slices.ContainsFunc(s.runs, func(r sweepRun) bool { return slices.ContainsFunc(r.trial.steps, has) })
}

// Next implements [Strategy]. All runs have the sweep's own seed, so each goes as its tour did until its point.
func (s *Sweep) Next(_ context.Context, run int, _ uint64) (play.Case, error) {
	r := s.runs[run]
	return r.tour.with(r.at, r.trial), nil
}

// Observe learns nothing.
func (*Sweep) Observe(int, *play.Result) {}

// Missed reports whether a run ended without meeting its point, as one can whose subject is not deterministic.
func (s *Sweep) Missed(run int, result *play.Result) bool {
	tried := s.runs[run].trial
	if len(tried.steps) == 0 || len(result.Violations) > 0 {
		return false
	}
	waitFailed := slices.ContainsFunc(result.Refusals, func(r play.Refusal) bool { return result.Steps[r.Step].Passive })
	return waitFailed || (tried.early == 0 && len(result.Struck) == 0)
}
