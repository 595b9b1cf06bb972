package hosted

import (
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/squall/squall/properties/internal/fieldpath"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

const (
	// stillTime is for how long nothing must have happened, for a write to have no other cause than a timer.
	stillTime = time.Minute
	// timerSlack allows for a timer that counts from a stored time, which has only whole seconds.
	timerSlack = 5 * time.Second
)

var inSeconds = regexp.MustCompile(`(?i)(seconds|ttl)\w*$`)

// timers follows the waits that an owner's own spec asks for, such as a time to live. The world settles around one
// that is longer than Quiet, so the controller then acts with no step or fault before it.
type timers struct {
	lengths []time.Duration
	// starts holds when the owner's object changed. A wait may count from any of those moments.
	starts []time.Duration
	// rangAt is the Seq of the last write that a timer explains, or zero.
	rangAt int
}

func (l *ledger) followTimers(c sim.Change, e sim.Event) {
	if !c.IsProgress() {
		return
	}
	wasStill := e.At-l.lastStir >= stillTime
	l.lastStir = e.At
	i := slices.IndexFunc(l.roots, func(r *root) bool { return r.Owner == l.OwnerOf(c.Object()) })
	if i < 0 {
		return
	}
	t := &l.roots[i].timers
	if wasStill && e.By.Role == sim.Subject && t.cameDue(e.At-l.subject.Quiet, e.At+timerSlack) {
		t.rangAt = e.Seq
	}
	if c.New == nil || c.New.GetUID() != l.roots[i].uid {
		return
	}
	if c.Old == nil || c.Old.GetGeneration() != c.New.GetGeneration() {
		t.lengths = waitsIn(c.New, l.subject.Quiet)
	}
	t.starts = append(t.starts, e.At)
}

func (t *timers) cameDue(from, to time.Duration) bool {
	return slices.ContainsFunc(t.lengths, func(length time.Duration) bool {
		return slices.ContainsFunc(t.starts, func(start time.Duration) bool { return from <= start+length && start+length <= to })
	})
}

// waitsIn returns the lengths of time in an object that are no less than some length.
func waitsIn(o kind.Object, least time.Duration) (lengths []time.Duration) {
	for path, value := range fieldpath.Flatten(o) {
		length, _ := time.ParseDuration(value) // Any other text is no time at all.
		if seconds, err := strconv.ParseInt(value, 10, 32); err == nil && inSeconds.MatchString(path) {
			length = time.Duration(seconds) * time.Second
		}
		if length >= least {
			lengths = append(lengths, length)
		}
	}
	return lengths
}

// CameDue implements invariant.Causes.
func (l *ledger) CameDue(e sim.Event) bool { return l.rungBy(e) != nil }

// rungBy returns the owner whose timer explains an event, or nil.
func (l *ledger) rungBy(e sim.Event) *root {
	if i := slices.IndexFunc(l.roots, func(r *root) bool { return r.timers.rangAt == e.Seq }); i >= 0 {
		return l.roots[i]
	}
	return nil
}
