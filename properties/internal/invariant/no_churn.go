package invariant

import (
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// Causes knows what a subject has been given cause to disturb. It is asked only about the objects of living owners.
type Causes interface {
	// Observe is given every event, before any question about it.
	Observe(e sim.Event)
	// Covers reports whether a change is one that can need a cause.
	Covers(c sim.Change, by sim.Identity) bool
	// CameDue reports whether a change ends a wait that the user asked for, and that has outlasted a settling.
	CameDue(e sim.Event) bool

	// MayRoll is asked once for each new pod template, and may use up a cause.
	MayRoll(owner *judge.Owner, workload kind.Object) bool
	MayDelete(owner *judge.Owner, o kind.Object, by sim.Identity) bool
	// Recreated reports whether a new object stands for one that had no cause to go and come back.
	Recreated(owner *judge.Owner, o kind.Object) bool
	// ScaleFloor returns how far a workload may be scaled down from its present size, and whether the user named that.
	ScaleFloor(owner *judge.Owner, workload kind.Object) (floor int, named bool)
}

// TimerRanOut is the reason for what follows from a change that [Causes.CameDue].
const TimerRanOut = "a time that the user's object names ran out"

// NoChurn returns the invariant that nothing is replaced without a cause.
func NoChurn(newCauses func(*judge.History) Causes) judge.Invariant {
	return judge.Invariant{
		Name: "no-churn",
		Promise: "A pod template changes, or an object, pod or unit is replaced, only for a cause; " +
			"once settled, nothing changes",
		Watch: func(h *judge.History, check *judge.Check) func(sim.Event) {
			w := &churnWatch{History: h, check: check, causes: newCauses(h)}
			return w.observe
		},
	}
}

type churnWatch struct {
	*judge.History
	check   *judge.Check
	causes  Causes
	settled bool
}

func (w *churnWatch) observe(e sim.Event) {
	w.causes.Observe(e)
	switch fact := e.Fact.(type) {
	case judge.Settled:
		if w.settled {
			w.check.Held() // It has stayed as it was since it last settled.
		}
		w.settled = fact.Restless == ""
	case judge.Step:
		w.settled = w.settled && fact.Passive
	case interface{ IsTimed() bool }:
		w.settled = w.settled && !fact.IsTimed()
	case sim.Strike:
		w.settled = false
	case sim.Change:
		// A script writes without a step.
		w.settled = w.settled && e.By.Role != sim.User
		if w.settled && endsJobTimer(w.Objects, fact, e.By) {
			w.settled = false
			w.check.Excuse("a Job's own timer ran out")
		}
		if w.settled && e.By.Role == sim.Cluster && (followsSchedule(fact) || timesOut(fact)) {
			w.settled = false
			w.check.Excuse("a schedule or a deadline came due")
		}
		if w.settled && w.causes.CameDue(e) {
			w.settled = false
			w.check.Excuse(TimerRanOut)
		}
		owner := w.OwnerOf(fact.Object())
		if owner != nil && !owner.Removed && w.causes.Covers(fact, e.By) {
			w.change(fact, e.By, owner)
		}
	}
	if progress, ok := e.Fact.(sim.Progress); ok && w.settled && progress.IsProgress() {
		var involves []string
		var in judge.ID
		if c, ok := e.Fact.(sim.Change); ok {
			involves, in.Namespace = judge.Names(c.Object()), c.Object().GetNamespace()
		}
		w.check.BreachOf("restless", in, involves,
			"the world had settled, and then with no step or fault: %s, by %s", e.Fact, e.By.Name)
	}
}

func (w *churnWatch) change(c sim.Change, by sim.Identity, owner *judge.Owner) {
	o, key := c.Object(), sim.KeyOf(c.Object())
	needsCause := func(caused bool, kind, format string, args ...any) {
		switch {
		case caused:
			w.check.Held()
		case c.Late:
			w.check.Excuse(lateWrite)
		default:
			w.check.BreachOf(kind, owner.ID, judge.Names(o), format, args...)
		}
	}
	const unasked = ", though nothing asked for that"
	switch {
	case c.Op == sim.Added:
		if w.causes.Recreated(owner, o) {
			needsCause(false, "recreated", "%s was deleted and created again"+unasked, key)
		}
		return
	case c.BeginsDeletion():
		needsCause(w.causes.MayDelete(owner, o, by), "deleted", "%s deleted %s"+unasked, by.Name, key)
		return
	case judge.TemplateChanged(c):
		needsCause(w.causes.MayRoll(owner, o), "template", "%s changed the pod template of %s"+unasked, by.Name, key)
	}
	if !scalesDown(c) {
		return
	}
	before, after := replicas(c.Old), replicas(c.New)
	floor, named := w.causes.ScaleFloor(owner, c.Old)
	if named {
		needsCause(after >= floor, "scaled-down",
			"%s scaled %s from %d down to %d, though no less than %d was asked for", by.Name, key, before, after, floor)
	} else {
		needsCause(after >= floor, "scaled-down", "%s scaled %s down to %d"+unasked, by.Name, key, after)
	}
}

func replicas(workload kind.Object) int { return int(**kind.Replicas(workload)) }

func scalesDown(c sim.Change) bool {
	return c.Op == sim.Modified && kind.Replicas(c.New) != nil && replicas(c.New) < replicas(c.Old)
}
