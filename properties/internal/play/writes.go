package play

import (
	"context"
	"fmt"
	"strconv"

	"github.com/squall/squall/sim"
)

// WaitWrites returns the step that waits until the subject has sent n more writes. It is refused if the world
// comes to rest before that.
func WaitWrites(n int) Step {
	return Step{
		Words:   []string{"wait", "writes", strconv.Itoa(n)},
		Passive: true,
		Do: func(r *Run) error {
			sent := 0
			defer r.countWrites(&sent)()
			r.World.SettleUntil(r.Instance.QuietWindow(), r.Instance.Patience(), func() bool { return sent >= n })
			if sent < n && r.World.Err() == nil {
				return fmt.Errorf("only %d came", sent)
			}
			return nil
		},
		Simpler: func() []Step { return []Step{Settle()} },
	}
}

func parseWaitWrites(args []string) (Step, error) {
	if len(args) == 1 {
		if n, err := strconv.Atoi(args[0]); err == nil && n > 0 {
			return WaitWrites(n), nil
		}
	}
	return Step{}, fmt.Errorf("expected wait writes N, with N from 1, not %q", args)
}

func (r *Run) countWrites(sent *int) (stop func()) {
	offer := r.subject.Offer()
	return r.World.Intercept(func(call sim.Call, next func(sim.Call) (sim.Response, error)) (sim.Response, error) {
		response, err := next(call)
		if offer.IsWork(call) {
			*sent++
		}
		return response, err
	})
}

// CountWrites takes each group of steps and lets the world settle. It returns how many writes the subject sent
// after each group, and judges nothing. A run that could not be ended has no counts.
func CountWrites(ctx context.Context, c Case, groups [][]Step, backend Backend) (counts []int, err error) {
	if remote, ok := c.Subject.(Remote); ok {
		return remote.CountWrites(ctx, c, groups, backend)
	}
	counts = make([]int, len(groups))
	c.Steps = nil
	for i, group := range groups {
		settle := Settle()
		settle.Do = func(r *Run) error {
			defer r.countWrites(&counts[i])()
			r.Settle()
			return nil
		}
		c.Steps = append(append(c.Steps, group...), settle)
	}
	// Steering leaves out the last settling, and the end.
	result, err := Play(ctx, c, Options{Backend: backend, asTwin: true, Steer: func(*Run) {}})
	if err != nil || result.Abandoned {
		return make([]int, len(groups)), err
	}
	return counts, nil
}
