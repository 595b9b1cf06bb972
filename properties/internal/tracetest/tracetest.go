// Package tracetest writes traces by hand, to test invariants with no subject and no cluster.
package tracetest

import (
	"strconv"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// Namespace is where the objects of a trace are, unless they name another.
const Namespace = "squall"

// Who acts in a trace.
var (
	User     = sim.Identity{Name: "user", Role: sim.User}
	Subject  = sim.Identity{Name: "provisioner", Role: sim.Subject}
	Cluster  = sim.Identity{Name: "controller", Role: sim.Cluster}
	Workload = sim.Identity{Name: "charm", Role: sim.Workload}
	Fault    = sim.Identity{Name: "fault", Role: sim.Fault}
)

// Trace gives a judge the events that a test writes.
type Trace struct {
	*testing.T
	Judge          *judge.Judge
	Now, FaultsEnd time.Duration
	// Late marks the next change as a late write.
	Late bool
	// Seq is that of the last event.
	Seq int

	uids int
}

// New returns an empty trace, whose judge has no invariants.
func New(t *testing.T) *Trace {
	trace := &Trace{T: t, Judge: judge.New(judge.NewHistory(sim.NewCache()))}
	trace.Judge.History.FaultsEnd = func() time.Duration { return trace.FaultsEnd }
	return trace
}

// Publish adds an event.
func (t *Trace) Publish(by sim.Identity, fact sim.Fact) {
	t.Seq++
	t.Judge.Observe(sim.Event{Seq: t.Seq, At: t.Now, By: by, Fact: fact})
}

// Settle says that the world has settled.
func (t *Trace) Settle() { t.Publish(User, judge.Settled{}) }

// Step stands for any step that is not passive.
func (t *Trace) Step() { t.Publish(User, judge.Step{Text: "a step"}) }

func (t *Trace) apply(by sim.Identity, c sim.Change) {
	c.Kind, c.SentAfter, c.Late = kind.Of(c.Object()), t.Seq, t.Late
	t.Late = false
	t.Judge.History.Objects.Apply(c)
	t.Publish(by, c)
}

// Add creates an object, and gives it a UID.
func Add[T kind.Object](t *Trace, by sim.Identity, o T) T {
	t.uids++
	o.SetUID(types.UID("00000000-uid-" + strconv.Itoa(t.uids)))
	t.apply(by, sim.Change{Op: sim.Added, New: o})
	return o
}

// Get returns an object of [Namespace], or nil.
func Get[T kind.Object](t *Trace, name string) T {
	return sim.Lookup[T](t.Judge.History.Objects, Namespace, name)
}

// Edit changes an object of [Namespace], and raises its generation.
func Edit[T kind.Object](t *Trace, by sim.Identity, name string, change func(T)) {
	old := Get[T](t, name)
	o := old.DeepCopyObject().(T)
	change(o)
	o.SetGeneration(old.GetGeneration() + 1)
	t.apply(by, sim.Change{Op: sim.Modified, Old: old, New: o})
}

// Remove deletes an object of [Namespace] at once.
func Remove[T kind.Object](t *Trace, by sim.Identity, name string) { t.Delete(by, Get[T](t, name)) }

// Delete deletes an object at once.
func (t *Trace) Delete(by sim.Identity, o kind.Object) {
	t.apply(by, sim.Change{Op: sim.Deleted, Old: o})
}

// The outcomes that are no breach.
const (
	Held    = "(held)"
	Excused = "(excused)"
	Skipped = "(skipped)"
	// Unseen means that the invariant met no case at all.
	Unseen = "(unseen)"
)

// Outcome returns the kind of an invariant's breach. With none, it returns the first of [Skipped], [Excused]
// and [Held] that it has counted.
func (t *Trace) Outcome(invariant string) (outcome, message string) {
	for _, v := range t.Judge.Violations {
		if v.Invariant == invariant {
			return v.Kind, v.Message
		}
	}
	switch count := t.Judge.Counts()[invariant]; {
	case count.Skipped > 0:
		return Skipped, ""
	case count.Excused > 0:
		return Excused, ""
	case count.Judged > 0:
		return Held, ""
	}
	return Unseen, ""
}

// Want fails the test unless an invariant has this outcome.
func (t *Trace) Want(invariant, want string) {
	t.Helper()
	if got, message := t.Outcome(invariant); got != want {
		t.Errorf("%s: the outcome is %q, want %q: %s", invariant, got, want, message)
	}
}
