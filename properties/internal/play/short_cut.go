package play

import (
	"context"
	"slices"
	"time"
)

// Cycler is an [Instance] that may be busy for ever with work that changes nothing, as a controller that polls is.
type Cycler interface {
	// Cycles reports whether it has been seen to, and is expected to do nothing else before a deadline.
	Cycles(until time.Duration) bool
}

// Waiting says how long a run's settlings last.
type Waiting int

const (
	// InFull waits for the whole quiet window. Only such a run can be reported, or replayed from its steps.
	InFull Waiting = iota
	// Briefly ends a settling once the subject cycles. If that leads to a violation, the result is that of a run in full.
	Briefly
	// Unconfirmed is Briefly without that second run. Its violation is only a hint.
	Unconfirmed
)

// confirmations is how often each form of a run is played in full, since Go's own choices may differ each time.
const confirmations = 2

// shortCuts holds the settlings of one run that ended early.
type shortCuts struct {
	// taken counts them, in the run's twins too.
	taken int
	// lengths holds how long each took that was a step before the first violation, by the step's number.
	lengths map[int]time.Duration
}

// asWaits returns the steps with a wait in place of each of those. In full, they have the same timing.
func (s shortCuts) asWaits(steps []Step) []Step {
	steps = slices.Clone(steps)
	for i, length := range s.lengths {
		steps[i] = Wait(length)
	}
	return steps
}

// settleWorld runs the world until it has settled, or has failed to.
func (r *Run) settleWorld(givesUp func() bool) bool {
	w, quiet, patience := r.World, r.Instance.QuietWindow(), r.Instance.Patience()
	cycler, can := r.Instance.(Cycler)
	if !can || r.options.Waiting == InFull {
		return w.SettleUntil(quiet, patience, givesUp)
	}
	start, cycles := w.Now(), false
	settled := w.SettleUntil(quiet, patience, func() bool {
		until := w.QuietSince() + quiet
		cycles = w.Now() < until && cycler.Cycles(until) && w.Idle(until)
		return cycles
	})
	if !cycles {
		return settled
	}
	r.cuts.taken++
	// A wait of whole seconds can stand for it in a report.
	since := w.QuietSince()
	w.RunUntil(start+(w.Now()-start+time.Second-1).Truncate(time.Second), nil)
	return w.QuietSince() == since || w.SettleUntil(quiet, patience, nil)
}

// noteShortCut is called after each step, with the count of short cuts and the time before it.
func (r *Run) noteShortCut(taken int, start time.Duration) {
	last := len(r.result.Steps) - 1
	if r.cuts.taken == taken || r.result.Steps[last].Words[0] != "settle" || len(r.Judge.Violations) > 0 {
		return
	}
	if r.cuts.lengths == nil {
		r.cuts.lengths = map[int]time.Duration{}
	}
	r.cuts.lengths[last] = r.World.Now() - start
}

// confirm plays a case in full whose brief run broke something. Longer waits shift all later timing, which may
// lose a race. So it also tries the brief run's own timing, with only the settlings from the violation on in full.
func (r *Run) confirm(ctx context.Context, c Case) (result *Result, err error) {
	options := r.options
	options.Waiting = InFull
	forms := [][]Step{c.Steps}
	if len(r.cuts.lengths) > 0 {
		forms = append(forms, r.cuts.asWaits(c.Steps))
	}
	var passed *Result
	for _, c.Steps = range slices.Repeat(forms, confirmations) {
		result, err = Play(ctx, c, options)
		if err != nil || len(result.Violations) > 0 {
			return result, err
		}
		if passed == nil {
			passed = result
		}
	}
	return passed, nil
}
