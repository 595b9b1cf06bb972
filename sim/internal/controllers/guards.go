package controllers

import (
	"fmt"
	"time"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// These are the guards that Kubernetes' controllers have against their own caches. A view that cannot lag needs none.

// expectationTimeout is how long a controller waits to see its own writes of pods, before it acts without them.
const expectationTimeout = 5 * time.Minute

// expectation is a write that the view has yet to show.
type expectation struct{ made, seen time.Duration }

// Do notes a write of the kind that the controller expects to see. One whose answer is an error is not expected.
func (s session) Do(r sim.Request) (sim.Response, error) {
	response, err := s.Actor.Do(r)
	if q := s.queue; err == nil && r.Kind == q.expects && s.mayLag() {
		if seen := s.informers.caughtUpAt(r.Kind); seen > 0 {
			q.expected[q.current] = expectation{made: s.World().Now(), seen: seen}
		}
	}
	return response, err
}

// expecting reports whether the view has yet to show what earlier syncs of the object wrote.
func (s session) expecting() bool {
	q, now := s.queue, s.World().Now()
	e, found := q.expected[q.current]
	if !found {
		return false
	}
	expired := q.expects == kind.Pod && now > e.made+expectationTimeout
	if expired || now > e.seen {
		delete(q.expected, q.current)
		return false
	}
	q.addAfter(q.current, e.seen-now+time.Millisecond)
	return true
}

func (s session) get(key sim.Key) (kind.Object, error) {
	response, err := s.Do(sim.Request{Verb: sim.VerbGet, Kind: key.Kind, Namespace: key.Namespace, Name: key.Name})
	return response.Object, err
}

// checkMayAdopt asks the server, since orphans are just what an owner's deletion can leave.
func (s session) checkMayAdopt(owner kind.Object) error {
	if !s.mayLag() {
		return nil
	}
	current, err := s.get(sim.KeyOf(owner))
	if err == nil && (current.GetUID() != owner.GetUID() || kind.Terminating(current)) {
		return fmt.Errorf("%s has just been deleted", sim.KeyOf(owner))
	}
	return err
}
