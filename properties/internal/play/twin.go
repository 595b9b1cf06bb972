package play

import (
	"context"
	"slices"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
)

// reseededTwins is how many other seeds a difference must outlast, where the subject draws values.
const reseededTwins = 2

// twinSteps returns the steps less the faults, and less those that were refused and so did nothing. A step
// that is left out stays in its place as one that does nothing.
func (r *Run) twinSteps() []Step {
	steps := slices.Clone(r.result.Steps)
	for i, step := range steps {
		if step.Words[0] == "fault" || step.Words[0] == "expect" || r.moments[i].idle {
			steps[i] = Step{}
		}
	}
	return steps
}

// isTwinSoFar reports whether the next step is the first fault, the world has just settled, and no command is left.
// The twin would then only repeat the run so far. A subject with timers of its own may still change as time passes.
func (r *Run) isTwinSoFar(steps []Step, next int) bool {
	isFault := func(s Step) bool { return s.Words[0] == "fault" }
	_, hasTimers := r.Instance.(Merger)
	return next > 0 && isFault(steps[next]) && steps[next-1].Words[0] == "settle" && !r.restless &&
		!hasTimers && !r.options.NoTwin && !slices.ContainsFunc(steps[:next], isFault) &&
		!slices.ContainsFunc(steps[next:], func(s Step) bool { return !s.Passive && !isFault(s) })
}

func withoutGaps(steps []Step) []Step {
	return slices.DeleteFunc(slices.Clone(steps), func(s Step) bool { return s.Do == nil })
}

// playTwin plays steps that have no faults. Nothing that the twin breaks is reported: that is for the runs
// that have no faults to find.
func (r *Run) playTwin(ctx context.Context, c Case) (*Result, error) {
	c.Steps = slices.Concat(r.opening, withoutGaps(c.Steps))
	twin, err := Play(ctx, c, Options{Backend: r.options.Backend, Waiting: r.options.Waiting, asTwin: true})
	if err == nil {
		r.cuts.taken += twin.ShortCuts
	}
	return twin, err
}

// endsOfTwins returns the run's end beside its twins', or else a twin that was abandoned.
func (r *Run) endsOfTwins(ctx context.Context, c Case) (ends judge.Ends, abandoned *Result, err error) {
	ends.Own = r.result.end
	if same, err := r.endsAsFresh(ctx, c); err != nil || same {
		ends.NoTwin = "the run has ended as a fresh start does, so no twin was needed"
		return ends, nil, err
	}
	c.Steps = r.twinSteps()
	twin := r.twin
	if twin == nil {
		twin, err = r.recallTwin(ctx, c, "twin")
	}
	if err != nil || twin.Abandoned {
		return ends, twin, err
	}
	ends.Twin = twin.end
	if twin.noEnd != "" {
		ends.NoTwin = "the twin " + twin.noEnd
	}
	for _, other := range r.otherTwins(c) {
		if !ends.Differ() {
			break
		}
		twin, err = r.playTwin(ctx, other)
		if err != nil || twin.Abandoned {
			return ends, twin, err
		}
		ends.Retimed = append(ends.Retimed, twin.end)
	}
	return ends, nil, nil
}

// twinErrsToo reports whether the run differs from its twin, and only where neither is as a fresh start. The twin is
// then no measure of what should be there.
func (r *Run) twinErrsToo(ctx context.Context, c Case, ends judge.Ends) (errs bool, abandoned *Result, err error) {
	for _, name := range ends.Differing() {
		at := slices.IndexFunc(r.wishes, func(w Wish) bool { return w.Skipped == "" && slices.Contains(w.Ends, name) })
		if at < 0 {
			return false, nil, nil
		}
		start, err := r.freshStart(ctx, c, r.wishes[at], 0)
		if err != nil || start.Abandoned {
			return false, start, err
		}
		if errs = ends.BothDifferFrom(name, start.end[name]); !errs {
			break
		}
	}
	return errs, nil, nil
}

// otherTwins returns the twins with another timing or seed. What differs among them is no fault's doing.
func (r *Run) otherTwins(c Case) []Case {
	var others []Case
	if _, merges := r.Instance.(Merger); merges {
		for _, retimed := range retimings(c.Steps, r.moments) {
			other := c
			other.Steps = retimed
			others = append(others, other)
		}
	}
	for i := 0; r.draws && i < reseededTwins; i++ {
		c.Seed++
		others = append(others, c)
	}
	return others
}

// observeAfterwards adds an event to a run whose world may be closed.
func (r *Run) observeAfterwards(fact sim.Fact) {
	if r.goesOn {
		r.World.Publish(User, fact)
		return
	}
	r.observe(sim.Event{Seq: r.lastSeq + 1, At: r.result.Duration, By: User, Fact: fact})
}

func (r *Run) end() map[string]judge.End {
	ends := r.Instance.End()
	r.applied.addEnds(ends, r.World.Objects())
	return ends
}
