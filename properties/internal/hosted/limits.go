package hosted

import (
	"context"
	"time"

	"github.com/squall/squall/properties/report"
)

// A search leaves a tenth of the time until its test's deadline, within these bounds, for its report and for later
// tests. The greater outlasts a run that stalls.
const (
	leastMargin = 5 * time.Second
	mostMargin  = time.Minute
)

// limits says when a test has to stop, so as to report before go test's -timeout ends the process.
type limits struct {
	start time.Time
	// stop ends the runs and the shrinking. wrapUp ends the recording of findings.
	stop, wrapUp context.Context
}

// timed is a test, which may have a deadline.
type timed interface {
	Deadline() (deadline time.Time, has bool)
}

func newLimits(t timed) (limits, context.CancelFunc) {
	l := limits{start: time.Now(), stop: context.Background(), wrapUp: context.Background()}
	deadline, has := t.Deadline()
	if !has {
		return l, func() {}
	}
	left := time.Until(deadline)
	margin := min(max(left/10, leastMargin), mostMargin, left/2)
	wrapUp, cancelWrapUp := context.WithDeadline(l.wrapUp, deadline.Add(-margin/2))
	stop, cancelStop := context.WithDeadline(wrapUp, deadline.Add(-margin))
	l.stop, l.wrapUp = stop, wrapUp
	return l, func() {
		cancelStop()
		cancelWrapUp()
	}
}

// patience returns a length of time, or less if the test has to end sooner.
func (l limits) patience(length time.Duration) time.Duration {
	if end, has := l.wrapUp.Deadline(); has {
		return min(length, time.Until(end))
	}
	return length
}

// cutShort keeps what the deadline has stopped from passing: without -v, a test that passes says nothing more.
func cutShort(summary *report.Summary, when string) {
	reason := "the test's deadline came " + when + ": raise go test's -timeout, or ask for less with SQUALL_RUNS or SQUALL_FOR"
	summary.Interrupted = true
	if summary.Verdict == report.Violation {
		summary.Warnings = append(summary.Warnings, reason)
	} else {
		summary.Verdict, summary.Reason = report.Inconclusive, reason
	}
}
