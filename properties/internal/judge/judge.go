// Package judge is what invariants are written against. It reads a trace, and nothing else of a run.
package judge

import (
	"slices"
	"time"

	"github.com/squall/squall/sim"
)

// Invariant is a promise that every run must keep.
type Invariant struct {
	Name, Promise string
	// Watch returns a function that is given each event of one run. That function tells check what it made
	// of each case. It may scan the whole cluster only on [Settled].
	Watch func(h *History, check *Check) func(sim.Event)
	// Broad invariants see the harm of most other breaches too. They say nothing more of an owner that has had one,
	// so that a known violation does not come back under another name.
	Broad bool
}

// Breach is one way in which a promise was broken.
type Breach struct {
	// Kind tells apart the ways in which one invariant can break.
	Kind string
	// Topic, if set, says roughly what it is about. Breaches of one kind are kept apart by it, so that a common one
	// does not hide a rare one.
	Topic string
	// Owner is the application that it happened to, if any.
	Owner string
	// Namespace is that of the owner or, with none, of the first thing involved. It may be empty.
	Namespace string
	Message   string
	// Also holds what else is wrong in the same way.
	Also []string
	// Formerly is the message as an earlier release worded it, which users' known lists may quote.
	Formerly string
	// Involves names what the events that led to it are about, such as "pod/web-0" or "unit web/0".
	Involves []string
	// Stack shows where in the subject's code it happened, if that is known.
	Stack string
	// Diff shows how a text differs from what it should be.
	Diff string
	// Costly says that playing it again takes long, so it is not shrunk.
	Costly bool
	// Mild says that nothing else follows from it. It ends neither the run nor the search, and is one finding
	// whatever the steps.
	Mild bool
}

// Whose doing a violation in the model of Juju is.
const (
	CauseJuju  = "juju"
	CauseCharm = "charm"
)

// Violation is the first breach of an invariant in a run.
type Violation struct {
	Invariant, Promise string
	Breach
	// Seq and At are those of the event that showed it.
	Seq int
	At  time.Duration
	// Faults names those that had struck since the world last settled. For an end, it names all of the run's.
	Faults []string
	// Cause is empty unless the subject tells.
	Cause string
}

// SameKind reports whether two violations break the same invariant in the same way.
func (v Violation) SameKind(other Violation) bool {
	return v.Invariant == other.Invariant && v.Kind == other.Kind && v.Topic == other.Topic
}

// Judge gives each event of one run to the history, and then to the invariants.
type Judge struct {
	History *History
	// Violations lacks those that are mild.
	Violations, Mild []Violation
	// Broken holds, for each owner, every invariant that broke for it.
	Broken map[string][]string
	// OnViolation, if set, is called with each new violation.
	OnViolation func(Violation)
	// Excuses, if set, reports whether the user has excused a breach.
	Excuses func(invariant string, b Breach) bool
	// Pardons, if set, says why a breach is not the subject's fault, or returns "".
	Pardons func(invariant string, b Breach) string
	// Doubts, if set, says why a breach may be Squall's own doing, or returns "". Doubted is set once one has been.
	Doubts  func(invariant string, b Breach) string
	Doubted bool
	// HistoryOnly makes Add do nothing.
	HistoryOnly bool

	watchers []func(sim.Event)
	checks   []*Check
	current  sim.Event
	// struck names the faults of the whole run, and recent those since the world last settled.
	struck, recent []string
}

// New returns a judge with no invariants.
func New(h *History) *Judge { return &Judge{History: h, Broken: map[string][]string{}} }

// Follow has f given each event, after those added before it. A subject adds its own records first.
func (j *Judge) Follow(f func(sim.Event)) { j.watchers = append(j.watchers, f) }

// Add has invariants watch the run.
func (j *Judge) Add(invariants ...Invariant) {
	if j.HistoryOnly {
		return
	}
	for _, invariant := range invariants {
		check := j.Check(invariant)
		if invariant.Watch != nil {
			j.Follow(invariant.Watch(j.History, check))
		}
	}
}

// Check returns an invariant's record in this run, for what is judged outside its Watch.
func (j *Judge) Check(invariant Invariant) *Check {
	for _, c := range j.checks {
		if c.name == invariant.Name && c.promise == invariant.Promise {
			return c
		}
	}
	c := &Check{judge: j, name: invariant.Name, promise: invariant.Promise, broad: invariant.Broad}
	j.checks = append(j.checks, c)
	return c
}

// Counts returns what each invariant has looked at so far.
func (j *Judge) Counts() Counts {
	counts := Counts{}
	for _, c := range j.checks {
		counts.Add(Counts{c.name: c.count})
	}
	return counts
}

// Observe judges one event.
func (j *Judge) Observe(e sim.Event) {
	j.current = e
	switch fact := e.Fact.(type) {
	case sim.Strike:
		j.struck, j.recent = withName(j.struck, fact.Fault), withName(j.recent, fact.Fault)
	case Ends, FreshStart:
		j.recent = j.struck
	}
	j.History.before(e)
	for _, watch := range j.watchers {
		watch(e)
	}
	j.History.after(e)
	if settled, ok := e.Fact.(Settled); ok && settled.Restless == "" {
		j.recent = nil
	}
}

func withName(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(slices.Clip(names), name)
}

// record keeps only an invariant's first violation: the rest tend to follow from it.
func (j *Judge) record(v Violation) {
	v.Seq, v.At, v.Faults = j.current.Seq, j.current.At, j.recent
	if v.Mild {
		if !slices.ContainsFunc(j.Mild, v.SameKind) {
			j.Mild = append(j.Mild, v)
		}
		return
	}
	if v.Owner != "" && !slices.Contains(j.Broken[v.Owner], v.Invariant) {
		j.Broken[v.Owner] = append(j.Broken[v.Owner], v.Invariant)
	}
	if slices.ContainsFunc(j.Violations, func(earlier Violation) bool { return earlier.Invariant == v.Invariant }) {
		return
	}
	j.Violations = append(j.Violations, v)
	if j.OnViolation != nil {
		j.OnViolation(v)
	}
}
