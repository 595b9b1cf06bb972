package controllers

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// roster holds the pods that a StatefulSet or a ReplicaSet controls. It follows their changes, so that a sync, which
// each change brings, need not look into every pod.
type roster struct {
	// members are in the order of compare.
	members []*member
	compare func(a, b *member) int
	census  census
	// unvetted holds the members that have changed since they were last found to belong. Some may be gone.
	unvetted []*member
	// generation is that of the StatefulSet for which the members' flags hold.
	generation int64
	// snapshot is room for a sync's copy of members.
	snapshot []*member
}

// member is one state of a pod.
type member struct {
	pod *corev1.Pod
	podState
	ordinal int
	// roster is nil once the pod has changed again.
	roster *roster
	// These say that a StatefulSet's sync has seen to the pod's claims, and that none has changed since.
	hasClaims, retained bool
}

func newMember(pod *corev1.Pod) *member {
	_, ordinal, _ := kind.CutOrdinal(pod.Name)
	serving := passesProbes(pod) && !kind.PodFinished(pod)
	return &member{pod: pod, ordinal: ordinal, podState: podState{
		revision: pod.Labels[appsv1.ControllerRevisionHashLabelKey],
		ready:    serving && !kind.Terminating(pod), serving: serving, pending: pod.Status.Phase == corev1.PodPending,
		terminating: kind.Terminating(pod), finished: kind.PodFinished(pod),
	}}
}

func byOrdinal(a, b *member) int {
	if a.ordinal != b.ordinal {
		return cmp.Compare(a.ordinal, b.ordinal)
	}
	return byName(a, b)
}

func byName(a, b *member) int {
	return cmp.Or(strings.Compare(a.pod.Namespace, b.pod.Namespace), strings.Compare(a.pod.Name, b.pod.Name))
}

// rosters holds a roster for each workload that has been synced, by its UID.
type rosters struct {
	view    *view
	byOwner map[types.UID]*roster
	byPod   map[types.UID]*member
}

func newRosters(v *view) *rosters {
	all := &rosters{view: v, byOwner: map[types.UID]*roster{}, byPod: map[types.UID]*member{}}
	v.Subscribe(kind.Pod, all.podChanged)
	v.Subscribe(kind.Claim, all.claimChanged)
	v.onDeletion(func(uid types.UID) { delete(all.byOwner, uid) }, kind.StatefulSet, kind.ReplicaSet)
	return all
}

// of returns a workload's roster, which it begins if need be.
func (all *rosters) of(owner kind.Object, compare func(a, b *member) int) *roster {
	r := all.byOwner[owner.GetUID()]
	if r == nil {
		r = &roster{compare: compare}
		all.byOwner[owner.GetUID()] = r
		for _, pod := range controlled[*corev1.Pod](all.view, owner) {
			all.byPod[pod.UID] = r.add(pod)
		}
	}
	return r
}

func (all *rosters) podChanged(c sim.Change) {
	if c.Old != nil && all.byPod[c.Old.GetUID()] != nil {
		all.byPod[c.Old.GetUID()].leave()
		delete(all.byPod, c.Old.GetUID())
	}
	if c.New == nil {
		return
	}
	ref := metav1.GetControllerOfNoCopy(c.New)
	if ref != nil && all.byOwner[ref.UID] != nil {
		all.byPod[c.New.GetUID()] = all.byOwner[ref.UID].add(c.New.(*corev1.Pod))
	}
}

func (all *rosters) claimChanged(c sim.Change) {
	for _, pod := range all.view.podsUsing(c.Object()) {
		if m := all.byPod[pod.UID]; m != nil {
			m.hasClaims, m.retained = false, false
		}
	}
}

func (r *roster) add(pod *corev1.Pod) *member {
	m := newMember(pod)
	m.roster = r
	i, _ := slices.BinarySearchFunc(r.members, m, r.compare)
	r.members, r.unvetted = slices.Insert(r.members, i, m), append(r.unvetted, m)
	r.census.add(m.podState, 1)
	return m
}

func (m *member) leave() {
	r := m.roster
	i, _ := slices.BinarySearchFunc(r.members, m, r.compare)
	r.members = slices.Delete(r.members, i, i+1)
	r.census.add(m.podState, -1)
	m.roster, m.hasClaims, m.retained = nil, false, false
}

// claim releases the pods that no longer belong to the workload, and adopts the orphans that do.
func (r *roster) claim(s session, owner kind.Object, by *metav1.LabelSelector, fits func(*corev1.Pod) bool) error {
	belongs, err := membership(by, fits)
	if err != nil {
		return err
	}
	// A selector cannot change, so a pod that was found to belong does until it changes itself.
	r.unvetted = slices.DeleteFunc(r.unvetted, func(m *member) bool { return m.roster == nil || belongs(m.pod) })
	if kind.Terminating(owner) {
		return nil
	}
	for _, m := range slices.SortedFunc(slices.Values(r.unvetted), byName) {
		if err := s.release(m.pod, owner); err != nil {
			return err
		}
	}
	return adopt(s, owner, belongs)
}
