package hosted

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// staysDeleted is about the user's own objects of the kinds that the controller acts on. Any other it may rightly supply.
func staysDeleted(h *instance) judge.Invariant {
	return judge.Invariant{
		Name:    "stays-deleted",
		Promise: "What the user deleted is never made again by the subject",
		Watch: func(_ *judge.History, check *judge.Check) func(sim.Event) {
			w := &deletionWatch{ledger: h.ledger, check: check, deleted: map[sim.Key]*root{}}
			return w.observe
		},
	}
}

type deletionWatch struct {
	*ledger
	check *judge.Check
	// deleted holds what the user has deleted and not created again.
	deleted map[sim.Key]*root
}

func (w *deletionWatch) observe(e sim.Event) {
	if _, settled := e.Fact.(judge.Settled); settled {
		for range w.deleted {
			w.check.Held()
		}
	}
	c, ok := e.Fact.(sim.Change)
	if !ok {
		return
	}
	o, key := c.Object(), sim.KeyOf(c.Object())
	if c.BeginsDeletion() && e.By.Role == sim.User {
		if r := w.rootOf(o); r != nil && r.managed {
			w.deleted[key] = r
		}
	}
	r := w.deleted[key]
	if c.Op != sim.Added || r == nil {
		return
	}
	delete(w.deleted, key)
	switch {
	case e.By.Role != sim.Subject:
		w.check.Held()
	case w.hasLivingOwner(o):
		w.check.Excuse("another of the user's objects asks for it")
	default:
		w.check.BreachOf("made-again", r.ID, judge.Names(o), "%s created %s again, after the user had deleted it", e.By.Name, key)
	}
}

func (w *deletionWatch) hasLivingOwner(o kind.Object) bool {
	return slices.ContainsFunc(o.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
		owner := w.OwnerOf(&metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{UID: ref.UID}})
		return owner != nil && !owner.Removed
	})
}
