package play

import (
	"context"
	"slices"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
)

// compareWithTwin plays the same steps with no faults, and puts both ends before the invariants.
// Nothing that the twin breaks is reported: that is for the runs that have no faults to find. Only if it had to be abandoned is its result returned.
func (r *Run) compareWithTwin(ctx context.Context, c Case, options Options) (abandoned *Result, err error) {
	if len(r.result.end) == 0 {
		return nil, nil
	}
	c.Steps = slices.DeleteFunc(slices.Clone(c.Steps), func(s Step) bool { return s.Words[0] == "fault" || s.Words[0] == "expect" })
	twin, err := Play(ctx, c, Options{Ground: options.Ground, asTwin: true})
	if err != nil || twin.Abandoned {
		return twin, err
	}
	r.note(sim.Event{Seq: r.lastSeq + 1, At: r.result.Duration, By: User, Fact: judge.Ends{Own: r.result.end, Twin: twin.end}}, &options)
	return nil, nil
}

func (r *Run) end() map[string]judge.End {
	ends := r.Instance.End()
	r.applied.addEnds(ends, r.World.Objects())
	return ends
}
