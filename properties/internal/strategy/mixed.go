package strategy

import (
	"context"

	"github.com/squall/squall/properties/internal/generate"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim"
)

// sweptPercent is the share of runs that are drawn from sweeps.
const sweptPercent = 30

// Mixed is [Random], with some runs drawn from the sweep of a short random scenario. A run still depends only on its seed.
type Mixed struct {
	Random
	// Backend is where writes are counted.
	Backend play.Backend
}

// Next implements [Strategy].
func (m Mixed) Next(ctx context.Context, run int, seed uint64) (play.Case, error) {
	d := generate.Draw{Tape: &generate.Tape{Seed: sim.DeriveSeed(seed, "sweep")}, Calm: true}
	s := m.Random[run%len(m.Random)]
	if _, written := s.(*Scenario); written || !d.Percent(sweptPercent) {
		return m.Random.Next(ctx, run, seed)
	}
	t := newTour(s, seed, s.Generate(d))
	if len(t.groups) == 0 {
		return m.Random.Next(ctx, run, seed)
	}
	// The group comes first, so that a command with few writes gets its share, and what follows it need not be played.
	group := d.IntN(len(t.groups))
	writes, err := play.CountWrites(ctx, t.with(point{}, trial{}), t.groups[:group+1], m.Backend)
	if err != nil {
		return play.Case{}, err
	}
	for group > 0 && writes[group] == 0 {
		group--
	}
	at := point{group: group, nth: 1 + d.IntN(writes[group])}
	trials, commands := faultTrials(s, at.nth), t.commandTrials(at)
	if len(commands) > 0 && (len(trials) == 0 || d.Percent(30)) {
		trials = commands
	}
	if len(trials) == 0 || writes[group] == 0 {
		return m.Random.Next(ctx, run, seed)
	}
	return t.with(at, generate.OneOf(d, trials...)), nil
}
