package play

import (
	"context"
	"slices"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
)

// playTwin plays the same steps with no faults. Nothing that the twin breaks is reported: that is for the
// runs that have no faults to find.
func playTwin(ctx context.Context, c Case, backend Backend) (*Result, error) {
	c.Steps = slices.DeleteFunc(slices.Clone(c.Steps), func(s Step) bool {
		return s.Words[0] == "fault" || s.Words[0] == "expect"
	})
	return Play(ctx, c, Options{Backend: backend, asTwin: true})
}

// compareWith puts the run's end, and its twin's, before the invariants.
func (r *Run) compareWith(twin *Result) {
	ends := judge.Ends{Own: r.result.end, Twin: twin.end}
	if twin.noEnd != "" {
		ends.NoTwin = "the twin " + twin.noEnd
	}
	r.observe(sim.Event{Seq: r.lastSeq + 1, At: r.result.Duration, By: User, Fact: ends})
}

func (r *Run) end() map[string]judge.End {
	ends := r.Instance.End()
	r.applied.addEnds(ends, r.World.Objects())
	return ends
}
