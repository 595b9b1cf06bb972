package host

import (
	"bytes"
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/door"
	"github.com/squall/squall/sim/internal/errand"
	"github.com/squall/squall/sim/kind"
)

// Host runs programs in one world. Its methods are for the world's own goroutine.
type Host struct {
	// webhookPaths holds those that a program has been called under.
	webhookPaths map[string]bool

	// bubble is the number of the synctest bubble, or empty in real time.
	bubble string
	// errands is how a world in a bubble reaches a real API server.
	errands *errand.Runner
	// quiet is for how much real time the programs must be idle before the world counts as settled.
	quiet time.Duration
	world *sim.World
	epoch time.Time
	door  *door.Door
	pods  *Pods
	slots []*slot
	// started holds every process that there has been, and inFlight the request that each actor serves.
	started  []*process
	inFlight map[*sim.Actor]parked
	// informersTraced holds the paths for which a refused informer's origin has been looked for.
	informersTraced map[string]bool
	// electionNamespaces holds those in which an election has been held.
	electionNamespaces []string

	// mutex guards what the programs' goroutines hand in.
	mutex    sync.Mutex
	requests []parked
	notes    []func()
	running  []*process
	requeues map[reconciled]Requeue
	stirred  bool
	// reviews counts the calls of webhooks, which replicas take in turn.
	reviews int
	knock   chan struct{}

	// waits is odd while the world waits for the programs. A watchdog reads it.
	waits  atomic.Uint64
	paused atomic.Bool
}

// parked is a request that the world has yet to take in.
type parked struct {
	*door.Exchange
	from    *process
	callers []uintptr
	asker   string
}

func newHost(bubble string) *Host {
	h := &Host{bubble: bubble, inFlight: map[*sim.Actor]parked{}, knock: make(chan struct{}, 1)}
	h.informersTraced = map[string]bool{}
	h.requeues = map[reconciled]Requeue{}
	adopt(h)
	return h
}

// Options returns the options of a world that can host the programs.
func (h *Host) Options(o sim.Options) sim.Options {
	if h.bubble == "" {
		o.Guest = guest{h}
	} else {
		o.Clock = bubbleClock{h}
	}
	return o
}

// Enter opens the door of a world that has its cluster.
func (h *Host) Enter(w *sim.World) {
	h.world, h.door = w, door.New(w)
	h.epoch = time.Now().Add(-w.Now())
	w.ServeWebhooks(h.callWebhook)
	w.Intercept(h.holdSuspended)
	w.Intercept(h.authorizeWrite)
	w.Intercept(h.followElections)
	w.Intercept(h.publishCall)
}

// handIn is how a program's goroutine reaches the world.
func (h *Host) handIn(add func()) {
	h.mutex.Lock()
	add()
	h.mutex.Unlock()
	h.wake()
}

// wake ends the world's sleep.
func (h *Host) wake() {
	select {
	case h.knock <- struct{}{}:
	default:
	}
}

// note has the world call f when it next takes things in.
func (h *Host) note(f func()) { h.handIn(func() { h.notes = append(h.notes, f) }) }

// takeRequests returns the parked requests, in an order that does not depend on which goroutine was first.
func (h *Host) takeRequests() []parked {
	h.mutex.Lock()
	requests := h.requests
	h.requests = nil
	h.mutex.Unlock()
	slices.SortStableFunc(requests, func(a, b parked) int {
		return cmp.Or(strings.Compare(a.from.Name, b.from.Name), strings.Compare(a.URL().Path, b.URL().Path),
			strings.Compare(a.Method(), b.Method()), strings.Compare(a.URL().RawQuery, b.URL().RawQuery), bytes.Compare(a.Body(), b.Body()))
	})
	return requests
}

// admit is called from within the clock, when the world's time is not yet right. So it only sets a timer.
func (h *Host) admit() {
	h.mutex.Lock()
	waiting := len(h.notes) + len(h.requests)
	h.mutex.Unlock()
	if waiting > 0 {
		h.world.After(0, h.takeIn)
	}
}

func (h *Host) takeIn() {
	h.mutex.Lock()
	notes := h.notes
	h.notes = nil
	h.mutex.Unlock()
	for _, note := range notes {
		note()
	}
	for _, request := range h.takeRequests() {
		h.serve(request)
	}
}

func (h *Host) serve(request parked) {
	p := request.from
	if !p.actor.Alive() {
		request.End(errRefused)
		return
	}
	a := p.actor.Go(p.Name, func(a *sim.Actor) error {
		if h.authorize(request) {
			h.door.Serve(request.Exchange, a)
		}
		return nil
	})
	h.inFlight[a] = request
	a.OnExit(func(err error) {
		delete(h.inFlight, a)
		// A fault that kills the actor of a request means to kill its sender.
		if err != nil {
			p.actor.Kill(err)
			request.End(errRefused)
		}
	})
}

func (h *Host) publishCall(call sim.Call, next func(sim.Call) (sim.Response, error)) (sim.Response, error) {
	request, hosted := h.inFlight[call.Actor]
	response, err := next(call)
	if !hosted {
		return response, err
	}
	fact := Call{Verb: call.Verb, Key: call.Key(), Subresource: call.Subresource, Code: http.StatusOK, callers: request.callers}
	if status := apierrors.APIStatus(nil); errors.As(err, &status) {
		fact.Code = int(status.Status().Code)
	} else if err != nil {
		fact.Code = http.StatusInternalServerError
	} else if kind.Of(response.Object) == call.Kind {
		fact.Key.Name = response.Object.GetName() // It may have been generated.
	}
	h.world.Publish(call.By, fact)
	return response, err
}
