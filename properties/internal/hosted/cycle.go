package hosted

import (
	"net/http"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/properties/internal/campaign"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/host"
	"github.com/squall/squall/sim/kind"
)

const (
	// leastIdle is for how long nothing must have changed, however short the cycle is.
	leastIdle = 30 * time.Second
	// slack is the longest that a request takes. The same request within that time is not a new round.
	slack = time.Second
)

// Cycles implements play.Cycler.
func (h *instance) Cycles(until time.Duration) bool {
	if h.inRealTime || h.subject.FullWait {
		return false
	}
	if work := h.ledger.scheduled; work.lastWork > h.world.QuietSince() {
		return work.repeats(until, h.host.Requeues)
	}
	return h.cycle.found(h.world.QuietSince(), h.world.Now(), until, h.host.Requeues)
}

// IsKnown implements play.Cycler.
func (h *instance) IsKnown(v judge.Violation) bool {
	return campaign.RecordOf(report.NewCampaign(0, h.subject.Known)).IsKnown(v)
}

// cycle follows what the programs have done since the last change.
type cycle struct {
	since time.Duration
	// requests leaves out watches and Events, which keep their own time.
	requests map[repeated]*rhythm
	// failures are errors in the log, and requests that failed.
	failures rhythm
	renewed  map[sim.Key]bool
	// seen says that a cycle has been found in this run. Silence then counts as one, as when nothing is left to poll.
	seen bool
}

func newCycle() *cycle { return &cycle{requests: map[repeated]*rhythm{}, renewed: map[sim.Key]bool{}} }

// rhythm is when one thing has happened since the last change.
type rhythm struct {
	count int
	// last and longestGap both count from the last change.
	last, longestGap time.Duration
	// steady says that a gap about as long as the longest has come again.
	steady bool
}

// withJitter returns the most that is taken for the same period.
func withJitter(period time.Duration) time.Duration { return period + period/4 + slack }

func (r *rhythm) add(at time.Duration) {
	gap := at - r.last
	if gap > withJitter(r.longestGap) {
		r.steady = false
	} else if gap > slack && gap >= r.longestGap/2 {
		r.steady = true
	}
	r.count, r.last, r.longestGap = r.count+1, at, max(r.longestGap, gap)
}

// over reports whether even a back-off that doubles would have come again by now.
func (r *rhythm) over(now time.Duration) bool { return now-r.last > withJitter(2*r.longestGap) }

// restartAt forgets what came before a time.
func (c *cycle) restartAt(since time.Duration) {
	if since > c.since {
		c.since, c.failures = since, rhythm{}
		clear(c.requests)
		clear(c.renewed)
	}
}

// observe is given each event, and the world's QuietSince.
func (c *cycle) observe(e sim.Event, since time.Duration) {
	c.restartAt(since)
	if e.At < c.since {
		return
	}
	switch fact := e.Fact.(type) {
	case sim.Worker:
		c.restartAt(e.At)
	case sim.Change:
		if changesHolder(fact) {
			c.restartAt(e.At)
		}
	case sim.Log:
		if fact.Level == sim.Error {
			c.failures.add(e.At - c.since)
		}
	case host.Call:
		c.addCall(fact, e.At-c.since)
	}
}

func changesHolder(c sim.Change) bool {
	lease, isLease := c.New.(*coordinationv1.Lease)
	old, existed := c.Old.(*coordinationv1.Lease)
	return isLease && (!existed || !ptr.Equal(old.Spec.HolderIdentity, lease.Spec.HolderIdentity))
}

func (c *cycle) addCall(call host.Call, at time.Duration) {
	if call.Verb == sim.VerbWatch || call.Key.Kind == kind.Event {
		return
	}
	isLease := call.Key.Kind == kind.Lease
	if isLease && call.Verb.Writes() {
		c.renewed[call.Key] = true
	}
	// That an object is missing, or is there already, is an answer. A Lease that nobody renews is going to run out.
	answered := call.Succeeded() || call.Code == http.StatusNotFound ||
		(call.Code == http.StatusConflict && call.Verb == sim.VerbCreate)
	if !answered || (isLease && !c.renewed[call.Key]) {
		c.failures.add(at)
		return
	}
	request := repeated{call.Verb, call.Key, call.Subresource}
	if c.requests[request] == nil {
		c.requests[request] = &rhythm{}
	}
	c.requests[request].add(at)
}

// found reports whether something recurs, and all that is known to come before until has been seen to change nothing.
func (c *cycle) found(since, now, until time.Duration, requeues func() []host.Requeue) bool {
	c.restartAt(since)
	idle := now - c.since
	if idle < leastIdle || (c.failures.count > 0 && !c.failures.over(idle)) {
		return false
	}
	var period time.Duration
	for _, r := range requeues() {
		if r.Due > until {
			continue
		}
		// A whole period without a change must have led up to its last reconcile.
		if r.After == 0 || r.Grows || r.Begun < c.since+r.After {
			return false
		}
		period = max(period, r.After)
	}
	recurs := c.seen || period > 0
	for request, r := range c.requests {
		if r.over(idle) {
			continue
		}
		if (!r.steady && r.longestGap > withJitter(period)) || mayBeHot(request, r.count, idle) {
			return false
		}
		recurs = recurs || r.steady
	}
	c.seen = recurs
	return recurs
}

// mayBeHot is true of a request at over three quarters of the rate that breaks no-hot-loop, which needs minutes to tell.
func mayBeHot(request repeated, count int, within time.Duration) bool {
	limit := loopReads
	if request.verb.Writes() {
		limit = loopWrites
	}
	return request.key.Kind != kind.Lease && 4*time.Duration(count)*loopWindow > 3*time.Duration(limit)*within
}
