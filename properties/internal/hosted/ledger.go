package hosted

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// ledger follows what the user of an outside controller has asked for. Each object that the user creates is an owner.
type ledger struct {
	*judge.History
	subject *Subject
	// roots holds each owner's own object, in the order of their creation.
	roots []*root
	// made holds the objects that the controller created.
	made map[types.UID]bool
	// accepted holds the user's writes that changed something.
	accepted []write
	step     string
	// meddled says that the test has written to more than the user's own objects, or that a fault of its own has
	// written to one of those.
	meddled bool
	members *members
	// lastStir is the time of the latest change or fault.
	lastStir time.Duration
	work     map[*judge.Owner]*work
	// versions holds each resource version that the user's objects, and the controller's configuration, have had.
	versions map[string]bool
	// scheduled is nil for a ledger with no world.
	scheduled *scheduledWork
	// seen holds the last state of each object, by the name under which a breach involves it, and by namespace.
	seen map[string]map[string]kind.Object
}

type root struct {
	*judge.Owner
	key sim.Key
	uid types.UID
	// managed says that the controller is expected to act on it. Any other may be an input to all that are.
	managed bool
	timers  timers
}

func newLedger(h *judge.History, s *Subject) *ledger {
	l := &ledger{History: h, subject: s, made: map[types.UID]bool{}, seen: map[string]map[string]kind.Object{}}
	l.members, l.work = newMembers(h), map[*judge.Owner]*work{}
	l.versions = map[string]bool{}
	h.NameOf, h.Asked = l.nameOf, l
	return l
}

func (l *ledger) observe(e sim.Event) {
	l.members.observe(e)
	if step, ok := e.Fact.(judge.Step); ok {
		l.step = step.Text
	}
	if _, struck := e.Fact.(sim.Strike); struck {
		l.lastStir = e.At
	}
	c, ok := e.Fact.(sim.Change)
	if c.Op == sim.Modified {
		l.followAdoption(c)
	}
	if !ok || !isSubstance(c.Kind) {
		return
	}
	l.followWork(c, e)
	o, key := c.Object(), sim.KeyOf(c.Object())
	if l.seen[key.String()] == nil {
		l.seen[key.String()] = map[string]kind.Object{}
	}
	l.seen[key.String()][key.Namespace] = o
	if c.Op == sim.Added && e.By.Role == sim.Subject {
		l.made[o.GetUID()] = true
	}
	if c.Op == sim.Added && e.By.Role == sim.User && l.OwnerOf(o) == nil {
		managed := key.Kind.IsCustom() || slices.ContainsFunc(l.subject.objects, func(s sample) bool { return s.key.Kind == key.Kind })
		id := judge.ID{Namespace: key.Namespace, Name: key.String()}
		r := &root{Owner: l.Begin(id, e.Seq, 0), key: key, uid: o.GetUID(), managed: managed}
		l.roots = append(l.roots, r)
		l.Assign(o, r.Owner)
	}
	if e.By.Role == sim.User {
		l.accept(c)
	}
	l.followTimers(c, e)
	r := l.rootOf(o)
	if r != nil || (l.made[o.GetUID()] && (c.Kind == kind.ConfigMap || c.Kind == kind.Secret)) {
		l.versions[o.GetResourceVersion()] = true
	}
	l.meddled = l.meddled || (r == nil && e.By.Role == sim.User) || (r != nil && l.isOwnFault(e.By))
	switch {
	case r != nil && c.BeginsDeletion():
		r.Removed = true
	case c.Op == sim.Modified && r != nil && (e.By.Role == sim.User || c.Old.GetGeneration() != o.GetGeneration()):
		r.Asks++
	}
}

func (l *ledger) isOwnFault(by sim.Identity) bool {
	return by.Role == sim.Fault && slices.ContainsFunc(l.subject.Steps, func(s Step) bool { return s.name == by.Name })
}

// followAdoption gives an object to the owner that has taken it over.
func (l *ledger) followAdoption(c sim.Change) {
	before, after := metav1.GetControllerOfNoCopy(c.Old), metav1.GetControllerOfNoCopy(c.New)
	if after == nil || (before != nil && before.UID == after.UID) || l.rootOf(c.New) != nil {
		return
	}
	if adopter := l.OwnerOf(&metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{UID: after.UID}}); adopter != nil {
		l.handOver(c.New, adopter, map[types.UID]bool{})
	}
}

// handOver takes along all that an object controls. A claim stays with the owner whose data it holds.
func (l *ledger) handOver(o kind.Object, to *judge.Owner, done map[types.UID]bool) {
	if kind.Of(o) == kind.Claim || done[o.GetUID()] {
		return
	}
	done[o.GetUID()] = true
	l.Assign(o, to)
	for _, other := range l.Objects.List(nil) {
		if metav1.IsControlledBy(other, o) {
			l.handOver(other, to, done)
		}
	}
}

// isSubstance is false of the kinds that only keep records.
func isSubstance(k *kind.Kind) bool {
	return k != kind.Event && k != kind.Lease && k != kind.ControllerRevision && k != kind.EndpointSlice
}

// rootOf returns the owner whose own object this is, or nil.
func (l *ledger) rootOf(o kind.Object) *root {
	if i := slices.IndexFunc(l.roots, func(r *root) bool { return r.uid == o.GetUID() }); i >= 0 {
		return l.roots[i]
	}
	return nil
}

// current returns an owner's own object, or nil if it has gone.
func (l *ledger) current(r *root) kind.Object {
	if o := l.Objects.Get(r.key); o != nil && o.GetUID() == r.uid {
		return o
	}
	return nil
}

func (l *ledger) names() (names []string) {
	for _, r := range l.roots {
		names = append(names, r.Name)
	}
	return names
}

// involved names an owner's own object, and then those that the controller made for it.
func (l *ledger) involved(r *root) []string {
	names := []string{r.Name}
	for _, name := range slices.Sorted(maps.Keys(l.seen)) {
		for _, o := range l.seen[name] {
			if l.made[o.GetUID()] && l.OwnerOf(o) == r.Owner {
				names = append(names, name)
				break
			}
		}
	}
	return names
}

// lastSeen returns the last state of the object that a breach names, or nil. The namespace chooses among namesakes.
func (l *ledger) lastSeen(namespace, name string) kind.Object {
	if namesakes := slices.Collect(maps.Values(l.seen[name])); len(namesakes) == 1 {
		return namesakes[0]
	}
	return l.seen[name][namespace]
}

// title names an owner for the status, with its namespace if it has a namesake in another.
func (l *ledger) title(r *root) string {
	if slices.ContainsFunc(l.roots, func(other *root) bool { return other.Name == r.Name && other.ID != r.ID }) {
		return r.Name + " in " + r.Namespace
	}
	return r.Name
}

// ToDelete implements judge.Requests. A claim that nothing owns is storage that the user keeps, as a StatefulSet's is.
func (*ledger) ToDelete(owner *judge.Owner, claim *corev1.PersistentVolumeClaim) bool {
	return owner.Removed && (len(claim.OwnerReferences) > 0 || kind.Terminating(claim))
}

// Released implements judge.Requests.
func (*ledger) Released(owner *judge.Owner, _ *corev1.PersistentVolumeClaim) bool {
	return owner.Removed
}

// ToSet implements judge.Requests. Which fields follow from a change of the owner cannot be known, so until the world settles any may.
func (*ledger) ToSet(owner *judge.Owner, _ kind.Object, _ string) bool {
	return owner.Asks > owner.AsksWhenSettled
}
