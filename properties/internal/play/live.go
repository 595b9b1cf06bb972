package play

import (
	"context"
	"errors"
	"slices"

	"github.com/squall/squall/sim"
)

// Live is a run whose steps come one by one, from a caller that looks at the world in between.
type Live struct {
	*Run
	played Case
}

// Open starts a recorded run. The case has no steps. The run is halted when ctx ends.
func Open(ctx context.Context, c Case, backend Backend) (*Live, error) {
	r := &Run{
		Instance: c.Subject.New(), subject: c.Subject, options: Options{Backend: backend, Record: true},
		result: &Result{Struck: map[string]int{}}, goesOn: true,
	}
	var err error
	r.World, err = backend.Open(sim.Options{Seed: c.Seed})
	if err != nil {
		return nil, err
	}
	if err := r.start(ctx); err != nil {
		r.World.Close()
		return nil, err
	}
	return &Live{Run: r, played: c}, nil
}

// LastStep returns the latest step, with what it left to the seed filled in.
func (l *Live) LastStep() Step { return l.result.Steps[len(l.result.Steps)-1] }

// Strikes counts the injections that have really done something.
func (l *Live) Strikes() (n int) {
	for _, count := range l.result.Struck {
		n += count
	}
	return n
}

// Compare holds the world against its twins and fresh starts, as the end of a run is. The latest step must be a settle.
func (l *Live) Compare(ctx context.Context) error {
	l.wishes, l.result.end = nil, nil
	l.takeEnd()
	// A run's moments end with one for its last settling.
	steps := l.moments
	l.moments = append(slices.Clip(steps), steps[len(steps)-1])
	abandoned, err := l.compareEnds(ctx, l.played)
	l.moments = steps
	if abandoned != nil {
		return errors.Join(errAbandoned, err)
	}
	return err
}

// Result returns what has happened so far. Its objects go on changing.
func (l *Live) Result() (*Result, error) {
	if err := l.finish(); err != nil {
		return nil, err
	}
	l.takeVerdict()
	result := *l.result
	return &result, nil
}
