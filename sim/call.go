package sim

import (
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
)

// Call is a request on its way to the backend.
type Call struct {
	Request
	By Identity
	// Actor is the caller, and is nil for a call made from outside any actor.
	Actor *Actor
	// Late is set by a fault that executes the call after its caller was told that it failed.
	Late bool

	sentAfter int
	// reviews is nil unless the call is held.
	reviews *reviews
}

// execution is what the world needs to know of the call that the backend is serving.
type execution struct {
	active, late, routine bool
	by                    Identity
	sentAfter             int
	reviews               *reviews
}

// Interceptor stands between actors and the backend. It runs as part of the calling actor, so it may sleep.
type Interceptor func(call Call, next func(Call) (Response, error)) (Response, error)

// Attach gives the world its API server.
func (w *World) Attach(b Backend) error {
	w.backend = b
	if _, err := b.Watch(Request{Verb: VerbWatch}, w.record); err != nil {
		return fmt.Errorf("watching the cluster: %w", err)
	}
	return nil
}

// Backend returns the world's API server, or nil if none is attached.
func (w *World) Backend() Backend { return w.backend }

// Objects returns the cluster as it is now. No fault affects this view.
func (w *World) Objects() *Cache { return w.objects }

// Caller returns who sent the request that the backend is serving.
func (w *World) Caller() Identity { return w.executing.by }

func (w *World) record(c Change) {
	by := Identity{Name: "cluster", Role: Cluster}
	c.SentAfter = w.events
	if call := &w.executing; call.active && !c.Unsolicited {
		by, c.Late, c.SentAfter, c.routine = call.by, call.late, call.sentAfter, call.routine
	}
	c.routine = c.routine || w.overlooks(c)
	w.remember(c)
	w.objects.Apply(c)
	w.Publish(by, c)
}

// Intercept puts i in front of the backend until remove is called.
func (w *World) Intercept(i Interceptor) (remove func()) {
	// The list is never changed in place: calls that are asleep inside an interceptor still hold it.
	w.interceptors = append(slices.Clip(w.interceptors), &i)
	return func() {
		w.interceptors = slices.DeleteFunc(slices.Clone(w.interceptors), func(other *Interceptor) bool { return other == &i })
	}
}

// Do sends a request at once, past every interceptor. It is for users and faults.
func (w *World) Do(by Identity, r Request) (Response, error) {
	return w.Execute(Call{Request: r, By: by, sentAfter: w.events})
}

// Execute hands a call to the backend at once.
func (w *World) Execute(call Call) (Response, error) {
	if call.Verb == VerbWatch {
		return Response{}, nil // Only the faults' turn is taken here: Actor.Watch opens the stream.
	}
	if call.Manager == "" && call.PatchType != types.ApplyPatchType {
		call.Manager, _, _ = strings.Cut(call.By.Name, "/")
	}
	call.SkipWebhooks = call.SkipWebhooks || call.By.Role == Fault
	outer := w.executing // A webhook may make calls of its own.
	w.executing = execution{
		active: true, by: call.By, late: call.Late, routine: call.Routine,
		sentAfter: call.sentAfter, reviews: call.reviews,
	}
	response, err := w.backend.Do(call.Request)
	w.executing = outer
	return response, err
}

// Do sends a request. It takes a seeded time, during which other actors run.
func (a *Actor) Do(r Request) (Response, error) {
	call := Call{Request: r, By: a.Identity(), Actor: a, sentAfter: a.world.events}
	a.Sleep(a.latency())
	response, err := a.world.pass(a.world.interceptors, call)
	a.exitIfDead()
	return response, err
}

// DoWithRetries is [Actor.Do] that obeys Retry-After up to ten times, as client-go's REST layer does.
func (a *Actor) DoWithRetries(r Request) (Response, error) {
	const retries = 10
	response, err := a.Do(r)
	for i := 0; i < retries && err != nil; i++ {
		seconds, told := apierrors.SuggestsClientDelay(err)
		if !told {
			break
		}
		a.Sleep(time.Duration(seconds) * time.Second)
		response, err = a.Do(r)
	}
	return response, err
}

func (w *World) pass(chain []*Interceptor, call Call) (Response, error) {
	if len(chain) == 0 {
		return w.Execute(call)
	}
	return (*chain[0])(call, func(c Call) (Response, error) { return w.pass(chain[1:], c) })
}

// latency is mostly short, with a long tail that lets whole sequences of other calls overtake this one.
func (a *Actor) latency() time.Duration {
	if a.rand.Percent(3) {
		return a.rand.Between(50*time.Millisecond, time.Second)
	}
	return a.rand.Between(time.Millisecond, 20*time.Millisecond)
}
