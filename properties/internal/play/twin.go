package play

import (
	"context"
	"slices"

	"github.com/squall/squall/properties/internal/judge"
)

// compareWithTwin plays the same steps with no faults, and puts both ends before the invariants.
// Nothing that the twin breaks is reported: that is for the runs that have no faults to find.
func (r *Run) compareWithTwin(ctx context.Context, c Case, ground Ground) error {
	if len(r.result.Struck) == 0 || r.restless || r.World.Err() != nil {
		return nil
	}
	own := r.end()
	if len(own) == 0 {
		return nil
	}
	c.Steps = slices.DeleteFunc(slices.Clone(c.Steps), func(s Step) bool { return s.Words[0] == "fault" || s.Words[0] == "expect" })
	r.World.Release()
	twin, err := Play(ctx, c, Options{Ground: ground, asTwin: true})
	if err == nil {
		r.World.Publish(User, judge.Ends{Own: own, Twin: twin.end})
	}
	return err
}

func (r *Run) end() map[string]judge.End {
	ends := r.Instance.End()
	r.applied.addEnds(ends, r.World.Objects())
	return ends
}
