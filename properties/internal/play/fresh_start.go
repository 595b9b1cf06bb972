package play

import (
	"context"

	"github.com/squall/squall/properties/internal/judge"
)

// FreshStarter is an [Instance] that knows what the user has asked for in the end.
type FreshStarter interface {
	// Wishes returns a wish for each part of the run that has a history, and so may differ from a fresh start.
	Wishes(taken []Step) []Wish
}

// Wish is a part of what the user has asked for in the end.
type Wish struct {
	// Steps ask for it in a new world, all at once.
	Steps []Step
	// Ends names the ends that it decides.
	Ends []string
	// Skipped, if set, says why it cannot be asked for at once.
	Skipped string
}

// findWishes is called while the run's world exists.
func (r *Run) findWishes() []Wish {
	starter, ok := r.Instance.(FreshStarter)
	if !ok || r.options.asTwin || r.options.NoFreshStart {
		return nil
	}
	return starter.Wishes(withoutGaps(r.twinSteps()))
}

// compareWithFreshStart puts the ends that a wish decides before the invariants. It returns a fresh start that
// was abandoned, if any.
func (r *Run) compareWithFreshStart(ctx context.Context, c Case, wish Wish) (abandoned *Result, err error) {
	fresh, reseeded := &Result{}, (*Result)(nil)
	if wish.Skipped == "" {
		fresh, err = r.playTwin(ctx, c, wish.Steps)
		if err != nil || fresh.Abandoned {
			return fresh, err
		}
	}
	for _, name := range wish.Ends {
		start := judge.FreshStart{Own: r.result.end[name], Fresh: fresh.end[name]}
		start.Skipped = r.whyNotCompared(start, wish, fresh)
		if harm, _ := start.Differences(); len(harm) > 0 && start.Skipped == "" {
			if reseeded == nil {
				c.Seed++
				reseeded, err = r.playTwin(ctx, c, wish.Steps)
			}
			if err != nil || reseeded.Abandoned {
				return reseeded, err
			}
			start.Reseeded = reseeded.end[name]
			if start.Reseeded.Fields == nil {
				start.Skipped = "the fresh start has no end with another seed"
			}
		}
		r.observeAfterwards(start)
	}
	return nil, nil
}

func (r *Run) whyNotCompared(start judge.FreshStart, wish Wish, fresh *Result) string {
	switch {
	case wish.Skipped != "":
		return wish.Skipped
	case len(r.Judge.Broken[start.Own.Owner]) > 0:
		return "another invariant has broken for it"
	case fresh.noEnd != "":
		return "the fresh start " + fresh.noEnd
	case start.Fresh.Fields == nil || start.Fresh.Asked != start.Own.Asked:
		return "the fresh start did not get as far"
	}
	return ""
}
