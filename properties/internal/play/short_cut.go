package play

import (
	"context"
	"slices"
	"time"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
)

// Cycler is an [Instance] that may be busy for ever with work that changes nothing, as a controller that polls is.
type Cycler interface {
	// Cycles reports whether it has been seen to, and is expected to do nothing else before a deadline.
	Cycles(until time.Duration) bool
	// IsKnown reports whether a violation has been accepted. It fails nothing, so it need not be confirmed.
	IsKnown(v judge.Violation) bool
}

// Waiting says how long a run's settlings last.
type Waiting int

const (
	// InFull waits for the whole quiet window. Only such a run can be reported, or replayed from its steps.
	InFull Waiting = iota
	// Briefly ends a settling once the subject cycles. If that leads to a violation, the result is that of a run in full.
	Briefly
	// Unconfirmed is Briefly without the run in full. Its violation is only a hint.
	Unconfirmed
)

// The topics of [Facts] about settlings in which the subject cycled.
const (
	// Waits counts them, as WaitedBriefly or WaitedInFull.
	Waits         = "waits"
	WaitedBriefly = "briefly"
	WaitedInFull  = "in full"
	// LateChanges counts the changes that a brief wait would have missed, by who made them to what kind.
	LateChanges = "late changes"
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
	cycler, can := r.Instance.(Cycler)
	if !can {
		return r.World.SettleUntil(r.Instance.QuietWindow(), r.Instance.Patience(), givesUp)
	}
	cycles := func() bool {
		until := r.World.QuietSince() + r.Instance.QuietWindow()
		return r.World.Now() < until && cycler.Cycles(until) && r.World.Idle(until)
	}
	if r.options.Waiting == InFull {
		return r.settleInFull(cycles)
	}
	return r.settleBriefly(cycles)
}

func (r *Run) settleBriefly(cycles func() bool) bool {
	w, quiet, patience := r.World, r.Instance.QuietWindow(), r.Instance.Patience()
	start, cycled := w.Now(), false
	settled := w.SettleUntil(quiet, patience, func() bool {
		cycled = cycles()
		return cycled
	})
	if !cycled {
		return settled
	}
	r.cuts.taken++
	r.waits.Count(Waits, WaitedBriefly, 1)
	// A wait of whole seconds can stand for it in a report.
	since := w.QuietSince()
	w.RunUntil(start+(w.Now()-start+time.Second-1).Truncate(time.Second), nil)
	return w.QuietSince() == since || w.SettleUntil(quiet, patience, nil)
}

// settleInFull notes the first change that a brief wait would have missed.
func (r *Run) settleInFull(cycles func() bool) bool {
	cycled, late, last := false, false, 0
	return r.World.SettleUntil(r.Instance.QuietWindow(), r.Instance.Patience(), func() bool {
		switch change, isChange := r.lastProgress.Fact.(sim.Change); {
		case !cycled && cycles():
			cycled, last = true, r.lastProgress.Seq
			r.waits.Count(Waits, WaitedInFull, 1)
		case cycled && !late && isChange && r.lastProgress.Seq > last:
			late = true
			r.waits.Count(LateChanges, change.Kind.Kind+" "+string(change.Op)+" by "+r.lastProgress.By.Name, 1)
		}
		return false
	})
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

// needsConfirming is true of a brief run that would fail the search.
func (r *Run) needsConfirming() bool {
	if r.options.Waiting != Briefly || r.cuts.taken == 0 {
		return false
	}
	cycler := r.Instance.(Cycler)
	return slices.ContainsFunc(r.Judge.Violations, func(v judge.Violation) bool { return !cycler.IsKnown(v) })
}

// confirm plays a case in full whose brief run broke something. Longer waits shift all later timing, which may
// lose a race. So it also tries the brief run's own timing, with only the settlings from the violation on in full.
func (r *Run) confirm(ctx context.Context, c Case) (*Result, error) {
	options := r.options
	options.Waiting, options.Remember = InFull, false
	forms := [][]Step{c.Steps}
	if len(r.cuts.lengths) > 0 {
		forms = append(forms, r.cuts.asWaits(c.Steps))
	}
	var passed *Result
	for _, c.Steps = range slices.Repeat(forms, confirmations) {
		result, err := Play(ctx, c, options)
		if err != nil || (len(result.Violations) > 0 && !result.Violations[0].Mild) {
			return result, err
		}
		if passed == nil {
			passed = result
		}
		// The subject was not done when the brief run was judged.
		if len(passed.Facts[LateChanges]) > 0 {
			break
		}
	}
	return passed, nil
}
