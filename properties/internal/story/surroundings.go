package story

import (
	"slices"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// What was left undone has no event. The reasons in this file show where it should have been.

const mostStrikes = 6

func (t *teller) strikes() []int {
	return first(mostStrikes, t.where(len(t.events), func(at int) bool {
		strike, ok := t.events[at].Fact.(sim.Strike)
		return ok && (!strike.Again || strike.Needs != "")
	}))
}

// faults shows what each did, and which of the steps shown did nothing.
func (t *teller) faults() {
	for _, at := range t.strikes() {
		t.show(at)
	}
	step := -1
	for at, e := range t.events {
		switch e.Fact.(type) {
		case judge.Step:
			step = at
		case judge.Refused:
			// It takes no room, since without it the step would seem to have worked.
			if t.shown[step] {
				t.shown[at] = true
			}
		}
	}
}

// restlessness shows the last changes of a world that would not settle. Those that someone chose come first.
func (t *teller) restlessness() {
	end := len(t.events) - 1
	if settled, ok := t.events[end].Fact.(judge.Settled); !ok || settled.Restless == "" {
		return
	}
	// Only the last half of the wait tells what goes on for ever.
	began := t.last(end, func(at int) bool { return t.events[at].By.Role == sim.User })
	since := (t.events[max(began, 0)].At + t.events[end].At) / 2
	moves := t.where(end, func(at int) bool {
		progress, ok := t.events[at].Fact.(sim.Progress)
		return ok && progress.IsProgress() && t.events[at].At > since
	})
	writes := slices.DeleteFunc(slices.Clone(moves), func(at int) bool { return !t.isWriteAt(at) })
	for _, at := range slices.Concat(first(4, writes), first(1, moves)) {
		t.follow(at)
	}
}

func (t *teller) isWriteAt(at int) bool {
	c, ok := t.events[at].Fact.(sim.Change)
	return t.remarks[at].Sort == Effect || (ok && isWrite(c, t.events[at].By))
}

// crashes shows the last of each of the few latest. A parent that only passes on its child's is left out.
func (t *teller) crashes() {
	t.showDistinct(3, t.where(len(t.events), func(at int) bool {
		worker, ok := t.events[at].Fact.(sim.Worker)
		isOwners := worker.Owner == "" || t.violation.Owner == "" || worker.Owner == t.violation.Owner
		return ok && worker.Crash != "" && isOwners && !t.passesOn(at)
	}))
}

func (t *teller) passesOn(at int) bool {
	parent, _ := t.events[at].Fact.(sim.Worker)
	for before := at - 1; before >= 0 && t.events[before].At == t.events[at].At; before-- {
		if child, ok := t.events[before].Fact.(sim.Worker); ok && parent.Crash == child.Name+": "+child.Crash {
			return true
		}
	}
	return false
}

// ownersLives shows when the owner last went, and who made it again if that was not the user.
func (t *teller) ownersLives() {
	owner := t.violation.Owner
	t.show(t.last(len(t.events), func(at int) bool { r := t.remarks[at]; return r.IsOwner && r.Gone && r.Owner == owner }))
	for _, root := range t.objects(func(l *life) bool { return l.name == owner }) {
		if root.born >= 0 && t.events[root.born].By.Role != sim.User {
			t.follow(root.born)
		}
		// What stays may be held by a finalizer that its owner's last write did not drop.
		if root.ending >= 0 && !root.gone {
			t.object(root)
		}
	}
}

// workloads stand in where the violation names no object but the owner itself: its pods come from them.
func (t *teller) workloads() {
	namesOther := slices.ContainsFunc(t.named.objects, func(l *life) bool { return l.name != t.violation.Owner })
	isExplained := len(t.named.things) > 0 && !t.settled
	if t.violation.Owner == "" || namesOther || isExplained || t.named.isCharms {
		return
	}
	for _, l := range first(2, t.objects(func(l *life) bool {
		return kind.Template(l.last) != nil && kind.Of(l.last) != kind.Job && t.isOwners(l) && l.born >= 0 && t.events[l.born].By.Role != sim.Cluster
	})) {
		t.follow(l.ending)
		t.lastWrite(l)
		t.lastingError(l)
	}
}

// aroundFaults shows the subject's last write before each fault and its first after: work that was cut in two.
func (t *teller) aroundFaults() {
	isWork := func(at int) bool {
		l := t.lifeAt(at)
		return l != nil && t.events[at].By.Role == sim.Subject && t.isWriteAt(at) && (t.isOwners(l) || slices.Contains(t.named.objects, l))
	}
	isRest := func(at int) bool { _, settled := t.events[at].Fact.(judge.Settled); return settled }
	if !t.settled {
		return
	}
	for _, strike := range t.strikes() {
		if before := t.last(strike, func(at int) bool { return isWork(at) || isRest(at) }); before >= 0 && isWork(before) {
			t.show(before)
		}
		for after := strike; after < len(t.events) && !isRest(after); after++ {
			if isWork(after) {
				t.show(after)
				break
			}
		}
	}
}

// answers shows what the subject last changed for the owner, since the world was last at rest.
func (t *teller) answers() {
	if !t.settled {
		return
	}
	command := t.last(len(t.events), func(at int) bool { step, ok := t.events[at].Fact.(judge.Step); return ok && !step.Passive })
	rest := t.last(command, func(at int) bool { _, settled := t.events[at].Fact.(judge.Settled); return settled })
	for _, at := range first(4, t.where(len(t.events), func(at int) bool {
		l := t.lifeAt(at)
		if at < rest || l == nil || t.events[at].By.Role != sim.Subject || !t.isWriteAt(at) || !t.isOwners(l) {
			return false
		}
		// Making an owner's objects, and marking what the cluster made, is routine.
		c, _ := t.events[at].Fact.(sim.Change)
		isOwn := l.born >= 0 && t.events[l.born].By.Role == sim.Subject
		return (isOwn && c.Op == sim.Modified && !c.BeginsDeletion()) || (at == l.ending && kind.Template(l.last) != nil)
	})) {
		t.show(at)
	}
}

// context fills what room is left: calls to pods, requests that were refused, and earlier states.
func (t *teller) context() {
	end := len(t.events)
	isNamed := func(e sim.Event) bool {
		return slices.ContainsFunc(t.named.objects, func(l *life) bool { return about(e, l.name) })
	}
	for _, at := range first(2, t.where(end, func(at int) bool {
		_, isContact := t.events[at].Fact.(sim.Contact)
		return isContact && (isNamed(t.events[at]) || len(t.named.objects) == 0)
	})) {
		t.show(at)
	}
	for _, l := range t.named.objects {
		// A request that has not worked since the object was last written.
		refused := t.last(end, func(at int) bool {
			c, ok := t.events[at].Fact.(call)
			return ok && !c.Succeeded() && about(t.events[at], l.name) && !isConflict(t.events[at])
		})
		if refused > t.lastChange(l, end, isWrite) {
			t.show(refused)
		}
	}
	for _, name := range first(mostNamed, t.named.things) {
		_, states := t.news(name)
		for _, at := range first(2, states) {
			t.show(at)
		}
	}
}
