package story

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// trace is a run's events, with an index. An event goes by its place, and -1 stands for none.
type trace struct {
	events  []sim.Event
	history *judge.History
	// remarks has an item for each event.
	remarks []Remark
	// lives holds every object but Events, oldest first.
	lives []*life
	byUID map[types.UID]*life
	// settled says that the world is at rest at the last event.
	settled bool
}

// life is one object, from its creation to its deletion.
type life struct {
	name string
	last kind.Object
	// changes holds all of them. born is its creation, and ending the beginning of its deletion.
	changes      []int
	born, ending int
	gone         bool
	// previous and next had the same name. parents are what it was made from.
	previous, next *life
	parents        []*life
	// warning is the last Event of that type about it.
	warning int
}

func index(run Run) *trace {
	t := &trace{events: run.Events, history: run.History, remarks: make([]Remark, len(run.Events)), byUID: map[types.UID]*life{}}
	latest := map[sim.Key]*life{}
	// claimants holds the last StatefulSet whose claims have each stem.
	claimants := map[sim.Key]*life{}
	for at, e := range run.Events {
		c, isChange := e.Fact.(sim.Change)
		switch {
		case !isChange && run.Reader != nil:
			t.remarks[at] = run.Reader.Remark(e.Fact)
		case !isChange:
		case c.Kind == kind.Event:
			t.noteWarning(at, c)
		default:
			t.noteChange(at, c, latest, claimants)
		}
	}
	t.settled = t.hasSettled()
	return t
}

// hasSettled reports whether nothing has moved since the world last settled.
func (t *trace) hasSettled() bool {
	at := t.last(len(t.events), func(at int) bool {
		_, settled := t.events[at].Fact.(judge.Settled)
		progress, ok := t.events[at].Fact.(sim.Progress)
		return settled || (ok && progress.IsProgress())
	})
	if at < 0 {
		return false
	}
	_, settled := t.events[at].Fact.(judge.Settled)
	return settled
}

func (t *trace) noteWarning(at int, c sim.Change) {
	if event, ok := c.New.(*corev1.Event); ok && event.Type == corev1.EventTypeWarning {
		if l := t.byUID[event.InvolvedObject.UID]; l != nil {
			l.warning = at
		}
	}
}

func (t *trace) noteChange(at int, c sim.Change, latest, claimants map[sim.Key]*life) {
	o, key := c.Object(), sim.KeyOf(c.Object())
	l := t.byUID[o.GetUID()]
	if l == nil {
		l = &life{name: key.String(), born: -1, ending: -1, warning: -1, previous: latest[key], parents: t.parentsOf(o, claimants)}
		if l.previous != nil {
			l.previous.next = l
		}
		t.byUID[o.GetUID()], latest[key], t.lives = l, l, append(t.lives, l)
	}
	l.last, l.changes, l.gone = o, append(l.changes, at), c.Op == sim.Deleted
	if c.BeginsDeletion() {
		l.ending = at
	}
	if c.Op != sim.Added {
		return
	}
	l.born = at
	if set, ok := o.(*appsv1.StatefulSet); ok {
		for _, claim := range set.Spec.VolumeClaimTemplates {
			claimants[sim.Key{Kind: kind.Claim, Namespace: set.Namespace, Name: claim.Name + "-" + set.Name}] = l
		}
	}
}

func (t *trace) parentsOf(o kind.Object, claimants map[sim.Key]*life) (parents []*life) {
	for _, ref := range o.GetOwnerReferences() {
		parents = append(parents, t.byUID[ref.UID])
	}
	switch o := o.(type) {
	case *corev1.PersistentVolumeClaim:
		stem, _, _ := kind.CutOrdinal(o.Name)
		parents = append(parents, claimants[sim.Key{Kind: kind.Claim, Namespace: o.Namespace, Name: stem}])
	case *corev1.PersistentVolume:
		if o.Spec.ClaimRef != nil {
			parents = append(parents, t.byUID[o.Spec.ClaimRef.UID])
		}
	}
	return slices.DeleteFunc(parents, func(l *life) bool { return l == nil })
}

// lifeAt returns the object that an event changes, or nil.
func (t *trace) lifeAt(at int) *life {
	if c, ok := t.events[at].Fact.(sim.Change); ok {
		return t.byUID[c.Object().GetUID()]
	}
	return nil
}

// ownerOf returns the name of whom an object was made for, or "".
func (t *trace) ownerOf(l *life) string {
	if t.history == nil || t.history.OwnerOf(l.last) == nil {
		return ""
	}
	return t.history.OwnerOf(l.last).Name
}

// ownerEndedAfter reports whether the owner of an object, or a namesake, has been removed since an event.
func (t *trace) ownerEndedAfter(l *life, at int) bool {
	owner := t.ownerOf(l)
	return owner != "" && at < t.last(len(t.events), func(other int) bool {
		root := t.lifeAt(other)
		return (t.remarks[other].IsOwner && t.remarks[other].Gone && t.remarks[other].Owner == owner) ||
			(root != nil && root.name == owner && root.ending == other)
	})
}

// last returns the last event before a place that matches.
func (t *trace) last(before int, matches func(at int) bool) int {
	at := before - 1
	for at >= 0 && !matches(at) {
		at--
	}
	return max(at, -1)
}

// where returns all the events before a place that match, the latest first.
func (t *trace) where(before int, matches func(at int) bool) (places []int) {
	for at := t.last(before, matches); at >= 0; at = t.last(at, matches) {
		places = append(places, at)
	}
	return places
}

// lastChange returns the last of an object's changes before a place that matches.
func (t *trace) lastChange(l *life, before int, matches func(sim.Change, sim.Identity) bool) int {
	for _, at := range slices.Backward(l.changes) {
		if c, _ := t.events[at].Fact.(sim.Change); at < before && matches(c, t.events[at].By) {
			return at
		}
	}
	return -1
}

// shapes is true of the changes that a controller acts on.
func shapes(c sim.Change, _ sim.Identity) bool {
	return c.Op == sim.Added || c.BeginsDeletion() || (c.Op == sim.Modified && c.Old.GetGeneration() != c.New.GetGeneration())
}

// isWrite is true of what someone chose to do, as against the cluster's own upkeep.
func isWrite(c sim.Change, by sim.Identity) bool { return by.Role != sim.Cluster && c.IsProgress() }

func first[T any](n int, items []T) []T { return items[:min(n, len(items))] }
