package properties

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// NoChurn returns the invariant that nothing is replaced without a cause.
func NoChurn() Invariant {
	return Invariant{
		Name:    "no-churn",
		Promise: "A pod template changes, or an object, pod or unit is replaced, only for a cause; once settled, nothing changes",
		Watch: func(h *judge.History, report judge.Report) func(sim.Event) {
			w := &churnWatch{History: h, report: report, moving: map[*judge.Owner]bool{}, deleted: map[sim.Key]deletion{}}
			return w.observe
		},
	}
}

type churnWatch struct {
	*judge.History
	report  judge.Report
	settled bool
	// nodesChanged is a cause for the cluster to delete any pod, until the world settles.
	nodesChanged bool
	// moving holds the owners whose workloads have had reason to delete pods since the world last settled.
	moving map[*judge.Owner]bool
	// deleted holds what the subject has deleted of owners that live on.
	deleted map[sim.Key]deletion
}

type deletion struct {
	owner *judge.Owner
	// asks is how many requests the owner had made when the world last settled before the deletion.
	asks int
}

func (w *churnWatch) observe(e sim.Event) {
	switch fact := e.Fact.(type) {
	case judge.Settled:
		if w.settled = fact.Restless == ""; w.settled {
			clear(w.moving)
			w.nodesChanged = false
		}
	case judge.Step:
		w.settled = w.settled && fact.Passive
	case sim.Strike:
		w.settled = false
	case sim.Change:
		w.nodesChanged = w.nodesChanged || (fact.Kind == kind.Node && fact.Op != sim.Added)
		if owner := w.OwnerOf(fact.Object()); owner != nil && !owner.Removed {
			w.change(fact, e.By, owner)
		}
	}
	if progress, ok := e.Fact.(sim.Progress); ok && w.settled && progress.IsProgress() {
		w.report.Breach("restless", "", nil, "the world had settled, and then with no command or fault: %s, by %s", e.Fact, e.By.Name)
	}
}

func (w *churnWatch) change(c sim.Change, by sim.Identity, owner *judge.Owner) {
	o := c.Object()
	isWorkload := kind.Template(o) != nil && metav1.GetControllerOfNoCopy(o) == nil
	// What a user, a fault or a late write does needs no cause, and is one for putting things right.
	if by.Role == sim.User || by.Role == sim.Fault || c.Late {
		w.moving[owner] = true
		if isWorkload && (c.BeginsDeletion() || (c.Late && judge.TemplateChanged(c))) {
			owner.AskRoll(o.GetName())
		}
		if c.Op == sim.Added {
			delete(w.deleted, sim.KeyOf(o))
		}
		return
	}
	switch {
	case c.Op == sim.Added:
		w.added(o, owner, isWorkload)
	case c.BeginsDeletion():
		w.removed(o, by, owner, isWorkload)
	case c.Op == sim.Modified && isWorkload:
		w.modified(c, by, owner)
	}
}

func (w *churnWatch) added(o kind.Object, owner *judge.Owner, isWorkload bool) {
	if isWorkload {
		owner.SpendRoll(o.GetName())
	}
	key := sim.KeyOf(o)
	// An object can rightly go and come back only if one request dropped it and another brought it back.
	if earlier, ok := w.deleted[key]; ok && earlier.owner == owner && owner.Asks-earlier.asks < 2 {
		w.report.Breach("recreated", owner.Name, judge.Names(o), "%s was deleted and created again, though nothing asked for that", key)
	}
	delete(w.deleted, key)
}

func (w *churnWatch) removed(o kind.Object, by sim.Identity, owner *judge.Owner, isWorkload bool) {
	key := sim.KeyOf(o)
	switch {
	case by.Role == sim.Cluster && (key.Kind != kind.Pod || w.moving[owner] || w.nodesChanged || w.InDyingNamespace(o)):
	case key.Kind == kind.Pod || isWorkload:
		w.report.Breach("deleted", owner.Name, judge.Names(o), "%s deleted %s, though nothing asked for that", by.Name, key)
	case key.Kind != kind.Claim:
		w.deleted[key] = deletion{owner: owner, asks: owner.AsksWhenSettled}
	}
}

func (w *churnWatch) modified(c sim.Change, by sim.Identity, owner *judge.Owner) {
	key := sim.KeyOf(c.New)
	if judge.TemplateChanged(c) {
		if w.moving[owner] = true; !owner.SpendRoll(key.Name) {
			w.report.Breach("template", owner.Name, judge.Names(c.New), "%s changed the pod template of %s, though nothing asked for that", by.Name, key)
		}
	}
	if kind.Replicas(c.New) == nil {
		return
	}
	floor := owner.Floor
	if key.Name != owner.Name {
		floor = 1 // The owner's scale is not that of a helper, such as an operator.
	}
	if before, after := int(**kind.Replicas(c.Old)), int(**kind.Replicas(c.New)); after < before {
		if w.moving[owner] = true; after < floor {
			w.report.Breach("scaled-down", owner.Name, judge.Names(c.New),
				"%s scaled %s from %d down to %d, though no less than %d was asked for", by.Name, key, before, after, floor)
		}
	}
}
