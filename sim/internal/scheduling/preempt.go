package scheduling

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	schedulinghelpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// seatNominees keeps the room that preemption made from going to a pod that is no more important.
func (a *attempt) seatNominees() (standIns []*tenant) {
	for uid, pod := range a.nominees {
		if uid == a.pod.UID || a.tenants[uid] != nil || schedulinghelpers.PodPriority(pod) < a.priority {
			continue
		}
		t := newTenant(pod)
		t.nominee = true
		a.admit(t, a.Ledger.host(pod.Status.NominatedNodeName))
		standIns = append(standIns, t)
	}
	return standIns
}

// eviction is a way to make room on a node.
type eviction struct {
	node    string
	victims []*corev1.Pod
	// overBudget counts the victims that a disruption budget would keep.
	overBudget int
}

// cost is compared from its first element on.
func (e eviction) cost() []int64 {
	highest, sum := int64(math.MinInt32), int64(0)
	for _, pod := range e.victims {
		priority := int64(schedulinghelpers.PodPriority(pod))
		highest, sum = max(highest, priority), sum+priority-math.MinInt32
	}
	return []int64{int64(e.overBudget), highest, sum, int64(len(e.victims))}
}

// preempt looks for less important pods to evict, given every node's refusal. If there are none, outcome says why.
func (a *attempt) preempt(refusals []*refusal) (_ Decision, outcome string) {
	if policy := a.pod.Spec.PreemptionPolicy; policy != nil && *policy == corev1.PreemptNever {
		return Decision{}, "not eligible due to preemptionPolicy=Never."
	}
	var ways []eviction
	failures := make([]*refusal, len(refusals))
	for i, h := range a.nodes {
		if !refusals[i].evictionHelps {
			failures[i] = final("Preemption is not helpful for scheduling")
			continue
		}
		lesser := a.lesserTenants(h)
		isLeaving := func(t *tenant) bool { return kind.Terminating(t.pod) }
		if h.node.Name == a.pod.Status.NominatedNodeName && slices.ContainsFunc(lesser, isLeaving) {
			return Decision{Nominated: h.node.Name}, "not eligible due to a terminating pod on the nominated node."
		}
		way, failure := a.makeRoom(h, lesser)
		failures[i] = failure
		if failure == nil {
			ways = append(ways, way)
		}
	}
	if len(ways) == 0 {
		return Decision{}, summary(failures)
	}
	way := slices.MinFunc(ways, func(a, b eviction) int { return slices.Compare(a.cost(), b.cost()) })
	return Decision{Nominated: way.node, Victims: way.victims}, ""
}

// lesserTenants returns the pods of a node that have a lower priority, the more important and the older first.
func (a *attempt) lesserTenants(h *host) (lesser []*tenant) {
	for _, t := range h.tenants {
		if schedulinghelpers.PodPriority(t.pod) < a.priority {
			lesser = append(lesser, t)
		}
	}
	slices.SortFunc(lesser, func(a, b *tenant) int {
		return cmp.Or(
			cmp.Compare(schedulinghelpers.PodPriority(b.pod), schedulinghelpers.PodPriority(a.pod)),
			a.pod.CreationTimestamp.Compare(b.pod.CreationTimestamp.Time),
			sim.KeyOf(a.pod).Compare(sim.KeyOf(b.pod)),
		)
	})
	return lesser
}

// makeRoom takes all the lesser pods away, and puts back each with which the pod still fits.
func (a *attempt) makeRoom(h *host, lesser []*tenant) (eviction, *refusal) {
	if len(lesser) == 0 {
		return eviction{}, final("No preemption victims found for incoming pod")
	}
	try := func() *refusal {
		a.survey()
		return a.filter(h)
	}
	for _, t := range lesser {
		a.release(t.pod.UID)
	}
	way, failure := eviction{node: h.node.Name}, try()
	if failure == nil {
		guarded, free := a.splitByBudget(lesser)
		for i, t := range slices.Concat(guarded, free) {
			a.admit(t, h)
			if try() == nil {
				continue
			}
			a.release(t.pod.UID)
			way.victims = append(way.victims, t.pod)
			if i < len(guarded) {
				way.overBudget++
			}
		}
	}
	for _, t := range lesser {
		if a.tenants[t.pod.UID] == nil {
			a.admit(t, h)
		}
	}
	return way, failure
}

// splitByBudget tells the pods whose eviction would overdraw a disruption budget from the others.
func (a *attempt) splitByBudget(tenants []*tenant) (guarded, free []*tenant) {
	budgets := sim.Only[*policyv1.PodDisruptionBudget](a.objects.List(kind.DisruptionBudget))
	spent := make([]int32, len(budgets))
	for _, t := range tenants {
		overdraws := false
		for i, budget := range budgets {
			if budget.Namespace == t.pod.Namespace && selectorOf(budget.Spec.Selector).Matches(labels.Set(t.pod.Labels)) {
				spent[i]++
				overdraws = overdraws || spent[i] > budget.Status.DisruptionsAllowed
			}
		}
		if overdraws {
			guarded = append(guarded, t)
		} else {
			free = append(free, t)
		}
	}
	return guarded, free
}
