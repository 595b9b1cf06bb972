package controllers

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// sparePods returns the pods that a ReplicaSet deletes to have so many fewer. pods is in byDeletionOrder.
// Among those that are the same loss, it takes them from the most crowded node, and then the younger. Ages that are
// within a factor of two may count as equal, and then chance decides.
func sparePods(s session, set *appsv1.ReplicaSet, pods []*member, count int) []*member {
	if count <= 0 {
		return nil
	}
	last := pods[count-1]
	first := slices.IndexFunc(pods, func(m *member) bool { return byLoss(m, last) == 0 })
	end := count
	for end < len(pods) && byLoss(pods[end], last) == 0 {
		end++
	}
	if end == count {
		return slices.Clone(pods[:count])
	}
	type candidate struct {
		*member
		crowd, age, chance int
	}
	crowds, now, chance := podsOnEachNode(s, set), s.World().Time(), s.World().Rand("spare pods")
	candidates := make([]candidate, 0, end-first)
	for _, m := range pods[first:end] {
		since := m.pod.CreationTimestamp
		if m.ready {
			since = kind.PodCondition(m.pod, corev1.PodReady).LastTransitionTime
		}
		age := bits.Len64(uint64(max(0, now.Sub(since.Time))))
		candidates = append(candidates, candidate{m, crowds[m.pod.Spec.NodeName], age, chance.IntN(math.MaxInt32)})
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Or(b.crowd-a.crowd, a.age-b.age, a.chance-b.chance) })
	spare := slices.Clone(pods[:first])
	for _, c := range candidates[:count-first] {
		spare = append(spare, c.member)
	}
	return spare
}

// podsOnEachNode counts the active pods of the ReplicaSets that have the same owner as one. With no owner, none counts.
func podsOnEachNode(s session, set *appsv1.ReplicaSet) map[string]int {
	crowds := map[string]int{}
	owner := metav1.GetControllerOfNoCopy(set)
	if owner == nil {
		return crowds
	}
	for _, sibling := range s.byController[kind.ReplicaSet].Get(string(owner.UID)) {
		for _, pod := range sim.Only[*corev1.Pod](s.byController[kind.Pod].Get(string(sibling.GetUID()))) {
			if active(pod) {
				crowds[pod.Spec.NodeName]++
			}
		}
	}
	return crowds
}

// byDeletionOrder puts first the pods that are the least loss.
func byDeletionOrder(a, b *member) int { return cmp.Or(byLoss(a, b), byName(a, b)) }

func byLoss(a, b *member) int {
	return cmp.Or(rank(a)-rank(b), cmp.Compare(deletionCost(a.pod), deletionCost(b.pod)))
}

func deletionCost(pod *corev1.Pod) (cost int) {
	if text, given := pod.Annotations[corev1.PodDeletionCost]; given {
		cost, _ = strconv.Atoi(text)
	}
	return cost
}

// rank puts last the pods that no longer count as replicas.
func rank(m *member) int {
	if !m.active() {
		return math.MaxInt32
	}
	return progress(m.pod)
}

// progress ranks pods by how much is lost in deleting them.
func progress(pod *corev1.Pod) int {
	switch {
	case pod.Spec.NodeName == "":
		return 0
	case pod.Status.Phase == corev1.PodPending:
		return 1
	case !kind.PodReady(pod):
		return 2
	}
	return 3
}
