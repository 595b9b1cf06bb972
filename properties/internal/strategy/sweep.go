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
	// plain has a run for each tour, and tried one for each trial.
	plain, tried []sweepRun
	// steps holds those of all tours.
	steps []play.Step
}

type sweepRun struct {
	trial trial
	build func(context.Context) (play.Case, error)
}

// NewSweep plays each tour once, to count its writes.
func NewSweep(ctx context.Context, subjects []subject.Subject, seed uint64, backend play.Backend) (*Sweep, error) {
	s := &Sweep{}
	for _, swept := range subjects {
		var err error
		if scenario, ok := swept.(*Scenario); ok {
			err = s.addScenario(ctx, scenario, seed)
		} else {
			err = s.addTours(ctx, swept, seed, backend)
		}
		if err != nil {
			return nil, err
		}
	}
	s.Tours = len(s.plain)
	return s, nil
}

func (s *Sweep) addTours(ctx context.Context, swept subject.Subject, seed uint64, backend play.Backend) error {
	for _, steps := range swept.Tours(generate.Draw{Tape: &generate.Tape{Seed: sim.DeriveSeed(seed, "tours")}}) {
		t := newTour(swept, seed, steps)
		run := func(at point, tried trial) sweepRun {
			return sweepRun{tried, func(context.Context) (play.Case, error) { return t.with(at, tried), nil }}
		}
		writes, err := play.CountWrites(ctx, t.with(point{}, trial{}), t.groups, backend)
		if err != nil {
			return err
		}
		s.plain, s.steps = append(s.plain, run(point{}, trial{})), append(s.steps, steps...)
		for group, count := range writes {
			s.Points += count
			for nth := 1; nth <= count; nth++ {
				at := point{group, nth}
				for _, tried := range slices.Concat(faultTrials(swept, nth), t.commandTrials(at)) {
					s.tried = append(s.tried, run(at, tried))
				}
			}
		}
	}
	return nil
}

// addScenario sweeps a user's steps, with the world settling wherever they leave the time open. They keep their
// order, so only the next command can come early.
func (s *Sweep) addScenario(ctx context.Context, swept *Scenario, seed uint64) error {
	script, settled := swept.Script, swept.Script.Settled()
	rehearsal, err := play.Rehearse(ctx, swept.unexpecting(seed, settled), swept.Backend)
	if err != nil {
		return err
	}
	s.steps = append(s.steps, script.Steps...)
	s.plain = append(s.plain,
		sweepRun{build: func(ctx context.Context) (play.Case, error) { return swept.asWritten(ctx, seed) }},
		sweepRun{build: func(ctx context.Context) (play.Case, error) { return swept.retimed(ctx, seed, settled) }})
	try := func(at int, tried trial) {
		s.tried = append(s.tried, sweepRun{tried, func(ctx context.Context) (play.Case, error) {
			added := slices.Clone(settled)
			if tried.early > 0 {
				added[at] = tried.steps
				return swept.retimed(ctx, seed, added)
			}
			added[at] = slices.Concat(tried.steps, added[at])
			return swept.unexpecting(seed, added), nil
		}})
	}
	commands := script.Commands()
	for n, at := range commands {
		if ready := script.Gaps[at].Ready; ready != nil && script.Gaps[at].Open {
			try(at, trial{steps: ready, early: at})
		}
		s.Points += rehearsal.Writes[n]
		for nth := 1; nth <= rehearsal.Writes[n]; nth++ {
			for _, tried := range faultTrials(swept, nth) {
				try(at+1, tried)
			}
			if n+1 < len(commands) && script.Gaps[commands[n+1]].Open {
				try(commands[n+1], trial{steps: []play.Step{play.WaitWrites(nth)}, early: commands[n+1]})
			}
		}
	}
	return nil
}

// Runs returns how many runs the whole sweep takes.
func (s *Sweep) Runs() int { return len(s.plain) + len(s.tried) }

func (s *Sweep) run(n int) sweepRun {
	if n < len(s.plain) {
		return s.plain[n]
	}
	return s.tried[n-len(s.plain)]
}

// Uses reports whether any run has a step with this word first or second, as "refresh" or "worker-crash".
func (s *Sweep) Uses(word string) bool {
	has := func(step play.Step) bool { return slices.Contains(step.Words[:min(2, len(step.Words))], word) }
	return slices.ContainsFunc(s.steps, has) ||
		slices.ContainsFunc(s.tried, func(r sweepRun) bool { return slices.ContainsFunc(r.trial.steps, has) })
}

// Next implements [Strategy]. All runs have the sweep's own seed, so each goes as its tour did until its point.
func (s *Sweep) Next(ctx context.Context, run int, _ uint64) (play.Case, error) {
	return s.run(run).build(ctx)
}

// Observe learns nothing.
func (*Sweep) Observe(int, *play.Result) {}

// Missed reports whether a run ended without meeting its point, as one can whose subject is not deterministic.
func (s *Sweep) Missed(run int, result *play.Result) bool {
	tried := s.run(run).trial
	if len(tried.steps) == 0 || len(result.Violations) > 0 {
		return false
	}
	waitFailed := slices.ContainsFunc(result.Refusals, func(r play.Refusal) bool {
		return result.Steps[r.Step].Passive && !result.Steps[r.Step].IsWritten()
	})
	return waitFailed || (tried.early == 0 && len(result.Struck) == 0)
}
