package sim

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim/kind"
)

// DefaultBudget is the number of scheduler events that a world may spend unless told otherwise.
const DefaultBudget = 5_000_000

// ErrBudget is wrapped by the error of a world that has spent its event budget.
var ErrBudget = errors.New("the event budget is spent")

var errClosed = errors.New("the world is closed")

// Options configure a World. The zero value works.
type Options struct {
	Seed uint64
	// Clock defaults to one that jumps straight to the next timer.
	Clock Clock
	// Guest is for the clock of a real control plane.
	Guest Guest
	// Budget bounds the scheduler's events. It defaults to DefaultBudget.
	Budget int
	// NoDigest saves hashing the trace, for a world whose digest nobody reads. The trace is the same.
	NoDigest bool
}

// World holds the actors, the clock, the seeded choices and the trace of one run.
type World struct {
	seed         uint64
	streams      map[string]*Rand
	mapReordered func()

	clock   Clock
	epoch   time.Time
	now     time.Duration
	timers  timerQueue
	tickets uint64

	root   *Actor
	unwind []*Actor

	budget  int
	spent   int
	spentBy map[string]*int
	busiest spin
	err     error

	events    int
	observers []func(Event)
	// digest is nil if none is kept.
	digest          *xxhash.Digest
	scratch         []byte
	scratchMetadata metav1.ObjectMeta

	lastChange time.Duration
	faultsEnd  time.Duration
	idle       []func()
	overlooked func(Change) bool
	waits      []podWait
	waitEnded  time.Duration
	// rollouts is nil except while the world settles.
	rollouts  *rollouts
	recurring recurring

	backend      Backend
	objects      *Cache
	interceptors []*Interceptor
	executing    execution
	webhooks     Webhooks
	watches      []*Watch
	lags         []*Lag
	past         []undo
}

// New returns an empty world. Close it to release its actors.
func New(o Options) *World {
	if o.Clock == nil {
		o.Clock = &jumpingClock{now: Epoch()}
	}
	w := &World{
		seed:    o.Seed,
		streams: map[string]*Rand{},
		clock:   o.Clock,
		epoch:   o.Clock.Now(),
		budget:  cmp.Or(o.Budget, DefaultBudget),
		spentBy: map[string]*int{},
		objects: NewCache(),
	}
	if !o.NoDigest {
		w.digest = xxhash.New()
	}
	w.root = &Actor{world: w}
	w.objects.Subscribe(kind.Pod, func(c Change) { w.rollouts.observe(c) })
	return w
}

// Now returns the virtual time since the world began.
func (w *World) Now() time.Duration { return w.now }

// Time returns the virtual date, to the second, as Kubernetes objects hold it.
func (w *World) Time() time.Time { return w.epoch.Add(w.now.Truncate(time.Second)) }

// Err returns why the world stopped for good, or nil.
func (w *World) Err() error { return w.err }

// Halt stops the world for good. The first reason given is the one kept.
func (w *World) Halt(reason error) {
	if w.err == nil {
		w.err = reason
	}
}

// RunFor lets d pass.
func (w *World) RunFor(d time.Duration) {
	w.recurring.beginWait(w.now, w.now+d)
	w.RunUntil(w.now+d, nil)
}

// RunUntil runs the world until done returns true, and reports whether it did by the deadline.
// done is asked after every event, and may be nil.
func (w *World) RunUntil(deadline time.Duration, done func() bool) bool {
	for w.err == nil {
		if done != nil && done() {
			return true
		}
		if !w.step(deadline) {
			break
		}
	}
	return false
}

// step fires the next timer or moves the clock. It returns false once the deadline is reached.
func (w *World) step(deadline time.Duration) bool {
	next, ok := w.timers.next()
	if !ok || next.at > deadline {
		return !w.advance(deadline)
	}
	if !w.advance(next.at) {
		return true
	}
	// While the clock waited, something outside may have set an earlier timer, or stopped this one.
	if next, ok = w.timers.next(); !ok || next.at > w.now {
		return true
	}
	w.timers.pop()
	next.timer.ticket = 0
	w.charge(next.timer.actor)
	next.timer.fire()
	w.unwindDead()
	return true
}

func (w *World) advance(to time.Duration) (reached bool) {
	if to > w.now {
		w.clock.AdvanceTo(w.epoch.Add(to))
		w.now = w.clock.Now().Sub(w.epoch)
	}
	return w.now >= to
}

func (w *World) charge(a *Actor) {
	if a != nil {
		*a.spent++
		w.countTurn(a)
	}
	if w.spent++; w.spent <= w.budget {
		return
	}
	spender, most := "no actor", 0
	for _, name := range slices.Sorted(maps.Keys(w.spentBy)) {
		if spent := *w.spentBy[name]; spent > most {
			spender, most = name, spent
		}
	}
	w.Halt(fmt.Errorf("%w: %s spent %d of %d events", ErrBudget, spender, most, w.budget))
}

// Close ends every actor, and gives back a real API server. Nothing more reaches the trace.
func (w *World) Close() {
	w.Halt(errClosed)
	w.root.Kill(w.err)
	w.unwindDead()
	if server, ok := w.backend.(RealBackend); ok {
		server.Release()
	}
	// A report keeps the world for its last objects, and must not keep their past with it.
	w.backend, w.past, w.watches, w.waits = closed{}, nil, nil, nil
}

type closed struct{}

func (closed) Do(Request) (Response, error)                { return Response{}, errClosed }
func (closed) Watch(Request, func(Change)) (func(), error) { return nil, errClosed }
