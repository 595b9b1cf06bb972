package hosted

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/host"
	"github.com/squall/squall/sim/kind"
)

// recurring returns a fact at each of some seconds: the first, and then after gaps that grow by a factor.
func recurring(fact sim.Fact, first, gap, factor float64) (events []sim.Event) {
	for at := first; at < defaultQuiet.Seconds(); at, gap = at+gap, gap*factor {
		events = append(events, sim.Event{At: time.Duration(at * float64(time.Second)), Fact: fact})
	}
	return events
}

func callOf(verb sim.Verb, k *kind.Kind, code int) host.Call {
	return host.Call{Verb: verb, Key: sim.Key{Kind: k, Name: "a"}, Code: code}
}

func TestWhenACycleIsFound(t *testing.T) {
	read, write := callOf(sim.VerbGet, kind.Pod, http.StatusOK), callOf(sim.VerbUpdate, kind.Pod, http.StatusOK)
	lease := recurring(callOf(sim.VerbUpdate, kind.Lease, http.StatusOK), 1, 2, 1)
	withLease := func(events []sim.Event) []sim.Event { return slices.Concat(lease, events) }
	requeue := func(after time.Duration, grows bool) func(time.Duration) []host.Requeue {
		return func(now time.Duration) []host.Requeue {
			begun := now.Truncate(after)
			return []host.Requeue{{Begun: begun, Due: begun + after, After: after, Grows: grows}}
		}
	}
	failed := func(time.Duration) []host.Requeue { return []host.Requeue{{}} }
	readLease, readGone := callOf(sim.VerbGet, kind.Lease, http.StatusOK), callOf(sim.VerbGet, kind.Pod, http.StatusNotFound)
	refused := callOf(sim.VerbGet, kind.Pod, http.StatusForbidden)
	const never = 0
	for name, c := range map[string]struct {
		events   []sim.Event
		requeues func(now time.Duration) []host.Requeue
		second   int
	}{
		"silence":                 {second: never},
		"a Lease":                 {events: lease, second: 30},
		"a Lease that runs out":   {events: recurring(readLease, 1, 2, 1), second: never},
		"a poll":                  {events: recurring(read, 0, 40, 1), second: 80},
		"a poll of what is gone":  {events: recurring(readGone, 0, 40, 1), second: 80},
		"two periods":             {events: withLease(recurring(read, 25, 50, 1)), second: 125},
		"a back-off":              {events: withLease(recurring(read, 1, 1, 2)), second: never},
		"a request that fails":    {events: withLease(recurring(refused, 0, 20, 1)), second: never},
		"an error that is logged": {events: withLease(recurring(sim.Log{Level: sim.Error}, 0, 20, 1)), second: never},
		"a hot loop":              {events: recurring(write, 0, 2, 1), second: never},
		"a requeue":               {events: recurring(write, 0, 40, 1), requeues: requeue(40*time.Second, false), second: 40},
		"a requeue far off":       {events: lease, requeues: requeue(10*time.Minute, false), second: 600},
		"one beyond the wait":     {events: lease, requeues: requeue(time.Hour, false), second: 30},
		"a requeue that grows":    {events: lease, requeues: requeue(time.Minute, true), second: never},
		"a reconcile that failed": {events: lease, requeues: failed, second: never},
	} {
		slices.SortStableFunc(c.events, func(a, b sim.Event) int { return int(a.At - b.At) })
		cycle, found := newCycle(), never
		for now := time.Second; now < defaultQuiet && found == never; now += time.Second {
			for ; len(c.events) > 0 && c.events[0].At <= now; c.events = c.events[1:] {
				cycle.observe(c.events[0], 0)
			}
			requeues := func() []host.Requeue {
				if c.requeues == nil {
					return nil
				}
				return c.requeues(now)
			}
			if cycle.found(0, now, defaultQuiet, requeues) {
				found = int(now.Seconds())
			}
		}
		if found != c.second {
			t.Errorf("%s: found at second %d, want %d", name, found, c.second)
		}
	}
}
