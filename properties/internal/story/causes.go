package story

import (
	"bytes"
	"slices"

	"github.com/squall/squall/properties/internal/fieldpath"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// follow shows an event, and what brought it about, as far back as someone's own choice.
func (t *teller) follow(at int) {
	if at < 0 || t.followed[at] {
		return
	}
	t.followed[at] = true
	t.show(at)
	e := t.events[at]
	if l := t.lifeAt(at); l != nil {
		t.followChange(at, l)
	}
	if sort := t.remarks[at].Sort; sort == Effect || sort == HookFails || t.lifeAt(at) != nil {
		t.show(t.hookAround(at))
	}
	if t.remarks[at].Sort == Status && e.By.Role == sim.Subject {
		t.queuedWork(at)
	}
}

func (t *teller) followChange(at int, l *life) {
	c, _ := t.events[at].Fact.(sim.Change)
	if by := t.events[at].By; by.Role == sim.Cluster && shapes(c, by) {
		for _, parent := range l.parents {
			t.follow(t.lastChange(parent, at, shapes))
		}
	}
	if at == l.born && l.previous != nil {
		t.follow(l.previous.ending)
	}
}

// queuedWork shows the job that an actor finished just as it made an event, and when that was queued.
func (t *teller) queuedWork(at int) {
	e := t.events[at]
	ended := t.last(at, func(other int) bool {
		_, isJob := t.events[other].Fact.(sim.Job)
		return isJob || t.events[other].At < e.At || t.events[other].By != e.By
	})
	if ended < 0 || t.events[ended].At < e.At || t.events[ended].By != e.By {
		return
	}
	if job, _ := t.events[ended].Fact.(sim.Job); !job.Queued {
		t.show(ended)
		job.Queued = true
		t.show(t.last(ended, func(other int) bool {
			queued, ok := t.events[other].Fact.(sim.Job)
			return ok && queued == job
		}))
	}
}

// namedThings shows how each thing that the violation names came to be as it is.
func (t *teller) namedThings() {
	for _, l := range t.named.objects {
		t.fieldWrites(l, t.named.paths)
	}
	for _, l := range t.named.objects {
		t.object(l)
	}
	for _, name := range first(mostNamed, t.named.things) {
		t.thing(name)
	}
}

// fieldWrites shows the last two writes of some fields: the one that stands, and what it undid.
func (t *teller) fieldWrites(l *life, paths []string) {
	writesField := func(c sim.Change, _ sim.Identity) bool {
		return len(paths) > 0 && c.Op == sim.Modified &&
			slices.ContainsFunc(fieldpath.Diff(c.Old, c.New), func(change fieldpath.Change) bool { return overlaps(change.Path, paths) })
	}
	at := t.lastChange(l, len(t.events), writesField)
	t.follow(at)
	t.follow(t.lastChange(l, at, writesField))
}

// lastWrite shows an object's last, and the one before if the two go back and forth.
func (t *teller) lastWrite(l *life) {
	// A loop is made of writes that would otherwise be overlooked.
	matches, end := isWrite, t.events[len(t.events)-1]
	if _, isCall := end.Fact.(call); isCall {
		matches = func(_ sim.Change, by sim.Identity) bool { return by == end.By }
	}
	last := t.lastChange(l, len(t.events), matches)
	before := t.lastChange(l, last, matches)
	t.follow(last)
	if before < 0 {
		return
	}
	later, _ := t.events[last].Fact.(sim.Change)
	earlier, _ := t.events[before].Fact.(sim.Change)
	if later.Op != sim.Modified || earlier.Op != sim.Modified {
		return
	}
	done := fieldpath.Diff(earlier.Old, earlier.New)
	if slices.ContainsFunc(fieldpath.Diff(later.Old, later.New), func(change fieldpath.Change) bool {
		return slices.ContainsFunc(done, func(other fieldpath.Change) bool {
			return other.Path == change.Path && bytes.Equal(other.Old, change.New)
		})
	}) {
		t.follow(before)
	}
}

// object shows an object's creation, its last write and its deletion, and what keeps its controller from acting.
func (t *teller) object(l *life) {
	t.follow(l.ending)
	t.lastWrite(l)
	// What the cluster has from the start, such as a node, needs no explaining.
	if l.born >= 0 && (t.events[l.born].By.Role != sim.Cluster || len(l.parents) > 0 || l.previous != nil) {
		t.follow(l.born)
	}
	t.lastingError(l)
	for _, parent := range l.parents {
		// What stays because its parent does is explained by that parent's life.
		if !parent.gone && t.named.wantsGone && !t.followed[parent.born] {
			t.object(parent)
		}
		t.lastingError(parent)
	}
}

// lastingError shows the last refusal that the cluster's controller of an object met, since the object was last shaped.
// A real control plane tells of it only in an Event.
func (t *teller) lastingError(l *life) {
	since := t.lastChange(l, len(t.events), shapes)
	refusal := t.last(len(t.events), func(at int) bool {
		err, ok := t.events[at].Fact.(clusterError)
		return ok && !err.IsTransient() && about(t.events[at], l.name)
	})
	switch {
	case refusal > since:
		t.show(refusal)
	case l.warning > since && !l.gone && kind.Of(l.last) != kind.Pod && l.warning > l.changes[len(l.changes)-1]:
		t.show(l.warning)
	}
}

// thing shows the last that was heard of something that is no object.
func (t *teller) thing(name string) {
	end := len(t.events)
	for _, at := range first(3, t.where(end, func(at int) bool { return t.remarks[at].Sort == Effect && t.remarks[at].Of == name })) {
		t.follow(at)
	}
	if t.statuses(name) {
		return
	}
	for _, at := range first(2, t.where(end, func(at int) bool {
		switch fact := t.events[at].Fact.(type) {
		case sim.Change:
			return false
		case clusterError:
			return !fact.IsTransient() && about(t.events[at], name)
		}
		return t.remarks[at].Sort == 0 && about(t.events[at], name)
	})) {
		t.show(at)
	}
}

// statuses shows a thing's last changes of life, and its last change of state. It reports whether the thing has any.
func (t *teller) statuses(name string) bool {
	lives, states := t.news(name)
	for _, at := range first(2, lives) {
		// A step shows where an owner begins.
		if r := t.remarks[at]; !r.IsOwner || r.Life != t.remarks[lives[len(lives)-1]].Life {
			t.follow(at)
		}
	}
	for _, at := range first(1, states) {
		t.follow(at)
	}
	return len(lives) > 0
}

// news returns the events that changed a thing's life, and those that changed its life or its state, the latest first.
func (t *teller) news(name string) (lives, states []int) {
	var before Remark
	for at, r := range t.remarks {
		if r.Sort != Status || r.Of != name {
			continue
		}
		if r.Life != before.Life {
			lives = append(lives, at)
		}
		if r.Life != before.Life || r.State != before.State {
			states = append(states, at)
		}
		before = r
	}
	slices.Reverse(lives)
	slices.Reverse(states)
	return lives, states
}
