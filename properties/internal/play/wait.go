package play

import (
	"errors"
	"time"

	"github.com/squall/squall/sim/argument"
)

// Settle returns the step that waits until the world is quiet.
func Settle() Step {
	return Step{Words: []string{"settle"}, Passive: true, Do: func(r *Run) error {
		r.Settle()
		return nil
	}}
}

// Wait returns the step that lets time pass.
func Wait(d time.Duration) Step {
	return Step{
		Words:   []string{"wait", argument.FormatDuration(d)},
		Passive: true,
		Do: func(r *Run) error {
			r.World.RunFor(d)
			return nil
		},
		// settle comes first: it reads best, and does not depend on how long things take.
		Simpler: func() []Step {
			simpler := []Step{Settle()}
			for _, round := range []time.Duration{time.Second, 5 * time.Second, 10 * time.Second, 30 * time.Second, time.Minute} {
				if round < d {
					simpler = append(simpler, Wait(round))
				}
			}
			return simpler
		},
	}
}

// WaitFor runs the world until done returns true, and reports whether it did within the run's patience.
func (r *Run) WaitFor(done func() bool) bool {
	patience := r.Instance.Patience()
	r.World.SettleUntil(patience, patience, done)
	return r.World.Err() != nil || done()
}

func (d Dialect) parseWait(args []string) (Step, error) {
	if len(args) > 0 && d.Waits[args[0]] != nil {
		return d.Waits[args[0]](args[1:])
	}
	if len(args) > 0 && args[0] == "writes" {
		return parseWaitWrites(args[1:])
	}
	if len(args) != 1 {
		return Step{}, errors.New("expected wait DURATION, wait gone APP or wait writes N")
	}
	length, err := argument.ParseDuration(args[0])
	return Wait(length), err
}
