package play

import (
	"context"
	"errors"
	"time"

	"github.com/squall/squall/properties/internal/judge"
)

// FreshStarter is an [Instance] that knows what the user has asked for in the end.
type FreshStarter interface {
	// Wishes returns a wish for each part of the run that has a history, and so may differ from a fresh start.
	// It is given the commands that were accepted.
	Wishes(commands []Step) []Wish
}

// Wish is a part of what the user has asked for in the end.
type Wish struct {
	// Steps ask for it in a new world, all at once.
	Steps []Step
	// Others, if set, take the place of Steps under the second seed. What differs between the two is not compared.
	Others []Step
	// Ends names the ends that it decides.
	Ends []string
	// Skipped, if set, says why it cannot be asked for at once.
	Skipped string
	// Shared says that it asks for all that there is, and that its steps' words are all that decides it. Its fresh
	// start is then the same for every run, and Memo keeps it.
	Shared bool
	Memo   *Memo
}

// cleanUpTime is enough for the garbage collector to finish a deletion in the foreground.
const cleanUpTime = 5 * time.Second

// AtOnce returns steps that give the commands while the subject stands still, so that it meets only their outcome.
func AtOnce(commands []Step) []Step {
	var resume func()
	steps := spaced(commands, Wait(cleanUpTime))
	last := len(steps) - 1
	steps[0] = steps[0].around(func(r *Run) { resume = r.World.PauseSubject() }, func(*Run) {})
	steps[last] = steps[last].around(func(*Run) {}, func(*Run) { resume() })
	return steps
}

// spaced puts a pause between each two commands.
func spaced(commands []Step, pause Step) (steps []Step) {
	for _, command := range commands {
		steps = append(steps, pause, command)
	}
	return steps[1:]
}

// acceptedCommands returns the twin's steps that are not waits.
func (r *Run) acceptedCommands() (commands []Step) {
	for _, step := range withoutGaps(r.twinSteps()) {
		if !step.Passive {
			commands = append(commands, step)
		}
	}
	return commands
}

// findWishes is called while the run's world exists.
func (r *Run) findWishes() []Wish {
	if r.options.asTwin || (r.options.NoFreshStart && r.options.NoTwin) {
		return nil
	}
	if starter, ok := r.Instance.(FreshStarter); ok {
		return starter.Wishes(r.acceptedCommands())
	}
	return r.applied.wishes(r.World.Objects())
}

var errAbandoned = errors.New("a run for comparison was abandoned")

// comparison plays each run that one wish needs at most once.
type comparison struct {
	run                      *Run
	played                   Case
	fresh, reseeded, patient *Result
	abandoned                *Result
}

// compareWithFreshStart puts the ends that a wish decides before the invariants. It returns a run that was
// abandoned, if any.
func (r *Run) compareWithFreshStart(ctx context.Context, c Case, wish Wish) (abandoned *Result, err error) {
	all := &comparison{run: r, played: c}
	for _, name := range wish.Ends {
		start := judge.FreshStart{Own: r.result.end[name], Skipped: wish.Skipped}
		if start.Skipped == "" && r.isBroken(start.Own.Owner) {
			start.Skipped = "another invariant has broken for it"
		}
		if start.Skipped == "" {
			err = all.fill(ctx, &start, wish, name)
		}
		if all.abandoned != nil {
			return all.abandoned, nil
		}
		if err != nil {
			return nil, err
		}
		r.observeAfterwards(start)
	}
	return nil, nil
}

// isBroken takes any violation for that of an end with no owner.
func (r *Run) isBroken(owner string) bool {
	return len(r.Judge.Broken[owner]) > 0 || (owner == "" && len(r.Judge.Violations) > 0)
}

func (c *comparison) fill(ctx context.Context, start *judge.FreshStart, wish Wish, name string) (err error) {
	// end has no fields unless the run came to the same wishes.
	end := func(once **Result, wish Wish, nthSeed uint64) judge.End {
		if *once == nil && err == nil {
			*once, err = c.run.freshStart(ctx, c.played, wish, nthSeed)
		}
		if err == nil && (*once).Abandoned {
			c.abandoned, err = *once, errAbandoned
		}
		if err != nil || len((*once).Refusals) > 0 || (*once).end[name].Asked != start.Own.Asked {
			return judge.End{}
		}
		return (*once).end[name]
	}
	start.Fresh = end(&c.fresh, wish, 0)
	if start.Fresh.Fields == nil {
		start.Skipped = "the fresh start did not get as far"
		if err == nil && len(c.fresh.Refusals) == 0 && c.fresh.end[name].Fields != nil {
			start.Skipped = "in a fresh start the same steps come to another wish"
		}
		return err
	}
	if start.NeedsPatient() {
		start.Patient = end(&c.patient, Wish{Steps: spaced(c.run.acceptedCommands(), Settle())}, 0)
	}
	if harm, _ := start.Differences(); len(harm) > 0 {
		if wish.Others != nil {
			wish.Steps = wish.Others
		}
		start.Reseeded = end(&c.reseeded, wish, 1)
		if start.Reseeded.Fields == nil {
			start.Skipped = "with another seed, the fresh start did not get as far"
		}
	}
	return err
}
