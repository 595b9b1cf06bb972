package controllers

import (
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

const (
	firstRetry = 10 * time.Millisecond
	// lastRetry stays well below any quiet window, so that no retry is still due in a settled world.
	lastRetry = time.Minute
)

// queue holds the keys that a controller has yet to look at.
type queue struct {
	controller
	world *sim.World
	view  *view

	actor   *sim.Actor
	keys    []sim.Key
	queued  map[sim.Key]bool
	backoff map[sim.Key]time.Duration
	// delayed holds when each key's timer is due.
	delayed map[sim.Key]time.Duration
	// logged holds the last error of each key that is failing.
	logged map[sim.Key]string
	// warned holds the last Event about each key that is failing.
	warned map[sim.Key]string
	// awaited holds the waits that keep the world from settling. They outlast a restart.
	awaited map[sim.Key]*awaited
	stalled stalled
	// current is the key that is being synced.
	current  sim.Key
	expected map[sim.Key]expectation
}

func (q *queue) start(delay time.Duration) {
	q.keys, q.queued, q.backoff, q.delayed = nil, map[sim.Key]bool{}, map[sim.Key]time.Duration{}, map[sim.Key]time.Duration{}
	q.logged, q.warned = map[sim.Key]string{}, map[sim.Key]string{}
	if q.expects != nil {
		q.expected = map[sim.Key]expectation{}
	}
	q.actor = q.world.Go(sim.Identity{Name: q.name, Role: sim.Cluster}, func(a *sim.Actor) error {
		a.Sleep(delay)
		q.addAll()
		for {
			for len(q.keys) == 0 {
				a.Wait()
			}
			key := q.keys[0]
			if len(q.keys) == 1 {
				q.keys = q.keys[:0] // Its room is used again.
			} else {
				q.keys = q.keys[1:]
			}
			delete(q.queued, key)
			q.process(key)
		}
	})
}

func (q *queue) process(key sim.Key) {
	var err error
	q.current = key
	if o := q.view.Get(key); o != nil {
		err = q.sync(session{Actor: q.actor, view: q.view, queue: q}, o)
	}
	q.dropUnrenewedWait(key)
	if err == nil {
		delete(q.backoff, key)
		delete(q.logged, key)
		delete(q.warned, key)
		delete(q.stalled.retries, key)
		return
	}
	q.log(key, err)
	if q.backoff[key] == lastRetry && q.stall(key) {
		return
	}
	q.backoff[key] = min(max(2*q.backoff[key], firstRetry), lastRetry)
	q.addAfter(key, q.backoff[key])
}

// log publishes an error once for as long as it lasts.
func (q *queue) log(key sim.Key, err error) {
	if text := gist(err.Error()); q.logged[key] != text {
		q.logged[key] = text
		refused := apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)
		q.actor.Publish(syncError{key: key, message: err.Error(), refused: refused})
	}
}

// syncError says that a controller failed to sync an object, and will try again. It is no sim.Log, since
// those are the subject's.
type syncError struct {
	key     sim.Key
	message string
	refused bool
}

func (syncError) Type() string { return "error" }

// IsLoose keeps it out of the digest: a real server words its errors in its own way.
func (syncError) IsLoose() bool { return true }

// IsTransient is true of a conflict, a timeout and the like, which a retry mends.
func (e syncError) IsTransient() bool { return !e.refused }

func (e syncError) String() string { return e.key.String() + " failed to sync: " + e.message }

func (q *queue) add(key sim.Key) {
	if !q.queued[key] {
		q.queued[key] = true
		q.keys = append(q.keys, key)
		q.actor.Wake()
	}
}

func (q *queue) addObject(o kind.Object) {
	if q.concerns == nil || q.concerns(o) {
		q.add(sim.KeyOf(o))
	}
}

func (q *queue) addEach(objects []kind.Object) {
	for _, o := range objects {
		q.addObject(o)
	}
}

func (q *queue) addAll() { q.addEach(q.view.List(q.kind)) }

// addAfter keeps only the earliest timer of a key: otherwise each event during a lasting failure would start a retry loop of its own.
// It returns the timer, or nil if it needed none.
func (q *queue) addAfter(key sim.Key, delay time.Duration) *sim.Timer {
	due := q.world.Now() + delay
	if earlier, set := q.delayed[key]; set && earlier <= due {
		return nil
	}
	q.delayed[key] = due
	actor := q.actor
	return q.world.After(delay, func() {
		if actor.Alive() && q.delayed[key] == due {
			delete(q.delayed, key)
			q.add(key)
		}
	})
}
