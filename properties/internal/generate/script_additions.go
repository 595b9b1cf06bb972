package generate

import (
	"slices"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/properties/internal/play"
)

// Additions holds what a run adds before each step of a script, and last what it adds at the end.
type Additions [][]play.Step

// AsWritten returns no additions.
func (s Script) AsWritten() Additions { return make(Additions, len(s.Steps)+1) }

// Settled lets the world settle in each open gap.
func (s Script) Settled() Additions {
	return s.fill(func(Gap) []play.Step { return []play.Step{play.Settle()} })
}

func (s Script) fill(wait func(Gap) []play.Step) Additions {
	added := s.AsWritten()
	for i, gap := range s.Gaps {
		if gap.Open {
			added[i] = slices.Clip(wait(gap))
		}
	}
	return added
}

// Timing draws the waits of one user. The manner holds for the whole run, since a long script would otherwise
// never be played calmly, or in haste, from end to end.
func (s Script) Timing(d Draw) Additions {
	switch roll := d.IntN(100); {
	case roll < 8:
		return s.AsWritten()
	case roll < 20:
		return s.fill(func(gap Gap) []play.Step { return slices.Concat(d.ready(gap), d.Moment()) })
	case roll < 45:
		return s.patient(d)
	}
	return s.fill(d.wait)
}

// patient lets the world settle in all gaps but about two.
func (s Script) patient(d Draw) Additions {
	open := 0
	for _, gap := range s.Gaps {
		if gap.Open {
			open++
		}
	}
	return s.fill(func(gap Gap) []play.Step {
		if d.IntN(open+1) < 2 {
			return d.wait(gap)
		}
		return []play.Step{play.Settle()}
	})
}

func (d Draw) ready(gap Gap) []play.Step {
	if gap.Ready == nil || !d.Percent(75) {
		return nil
	}
	return gap.Ready
}

func (d Draw) wait(gap Gap) []play.Step {
	switch ready := d.ready(gap); {
	case ready != nil && d.Percent(65):
		return ready
	case ready != nil:
		return slices.Concat(ready, d.Pause())
	case gap.Looked && d.Percent(50):
		return []play.Step{play.Settle()}
	}
	return d.Pause()
}

// AddFaults adds some to about half of the runs, and reports whether it did.
func (s Script) AddFaults(d Draw, added Additions, allowed []faults.Fault) bool {
	w := &Writer{Draw: d}
	w.ChooseWidth()
	if w.Percent(70) {
		w.ChooseFaults(allowed)
	}
	if len(w.Faults) == 0 {
		return false
	}
	count := 1
	if !w.Narrow {
		count = 2 + w.IntN(3)
	}
	for range count {
		at := w.IntN(len(added))
		// Few faults can strike before the first step, and one that comes last meets all that has happened.
		if w.Percent(25) || (at == 0 && w.Percent(50)) {
			at = len(s.Steps)
		}
		added[at] = s.withFault(w, at, added[at])
	}
	w.Steps = nil
	for _, f := range allowed {
		if f.Lasting && w.Percent(80) {
			w.Inject(f)
		}
	}
	added[0] = slices.Concat(w.Steps, added[0])
	return true
}

// withFault puts one before or after the steps that have been added at a place. It adds time only where that is open.
func (s Script) withFault(w *Writer, at int, steps []play.Step) []play.Step {
	w.Steps = nil
	switch {
	case at == len(s.Steps):
		w.Add(slices.Concat(steps, w.Pause())...)
		w.AddFault()
	case !s.Gaps[at].Open:
		w.Add(steps...)
		w.AddFault()
	case w.Percent(40):
		w.Add(w.Moment()...)
		w.AddFault()
		w.Add(steps...)
	default:
		w.Add(steps...)
		w.AddFault()
		w.Add(w.Moment()...)
	}
	return w.Steps
}
