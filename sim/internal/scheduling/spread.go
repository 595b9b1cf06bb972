package scheduling

import (
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/kind"
)

// spread is a topology spread constraint, with the pods that it counts.
type spread struct {
	*corev1.TopologySpreadConstraint
	// pods has an entry for each eligible value of the topology key.
	pods map[string]int
	// self is 1 if the constraint counts its own pod.
	self   int
	fewest int
}

func (a *attempt) countSpreads(when corev1.UnsatisfiableConstraintAction) (spreads []spread) {
	constraints := a.pod.Spec.TopologySpreadConstraints
	for i := range constraints {
		if constraints[i].WhenUnsatisfiable == when {
			spreads = append(spreads, spread{TopologySpreadConstraint: &constraints[i], pods: map[string]int{}})
		}
	}
	for i := range spreads {
		s := &spreads[i]
		selector := a.spreadSelector(s)
		if selector.Matches(labels.Set(a.pod.Labels)) {
			s.self = 1
		}
		for _, h := range a.nodes {
			if hasKeys(h.node, spreads) && a.isEligible(s, h) {
				s.pods[h.node.Labels[s.TopologyKey]] += h.count(a.pod.Namespace, selector)
			}
		}
		if len(s.pods) >= max(1, int(ptr.Deref(s.MinDomains, 1))) {
			s.fewest = slices.Min(slices.Collect(maps.Values(s.pods)))
		}
	}
	return spreads
}

func (a *attempt) spreadSelector(s *spread) labels.Selector {
	selector := selectorOf(s.LabelSelector)
	own := labels.Set{}
	for _, key := range s.MatchLabelKeys {
		if value, has := a.pod.Labels[key]; has {
			own[key] = value
		}
	}
	more, _ := labels.SelectorFromValidatedSet(own).Requirements()
	return selector.Add(more...)
}

func hasKeys(node *corev1.Node, spreads []spread) bool {
	return !slices.ContainsFunc(spreads, func(s spread) bool { return !labels.Set(node.Labels).Has(s.TopologyKey) })
}

func (a *attempt) isEligible(s *spread, h *host) bool {
	const honor, ignore = corev1.NodeInclusionPolicyHonor, corev1.NodeInclusionPolicyIgnore
	if ptr.Deref(s.NodeAffinityPolicy, honor) == honor && !Selects(&a.pod.Spec, h.node) {
		return false
	}
	return ptr.Deref(s.NodeTaintsPolicy, ignore) == ignore || a.toleratesHardTaints(h)
}

// count gives 0 for the empty selector, as the real scheduler does.
func (h *host) count(namespace string, selector labels.Selector) (n int) {
	if selector.Empty() {
		return 0
	}
	for _, t := range h.tenants {
		if t.pod.Namespace == namespace && !kind.Terminating(t.pod) && selector.Matches(labels.Set(t.pod.Labels)) {
			n++
		}
	}
	return n
}

func (a *attempt) filterSpread(h *host) *refusal {
	const reason = "node(s) didn't match pod topology spread constraints"
	for _, s := range a.spreads {
		value, has := h.node.Labels[s.TopologyKey]
		if !has {
			return final(reason + " (missing required label)")
		}
		if s.pods[value]+s.self-s.fewest > int(s.MaxSkew) {
			r := crowded(reason)
			r.awaits |= podArrives
			return r
		}
	}
	return nil
}

// defaultSpreads are the real scheduler's for a replica with no constraints of its own.
var defaultSpreads = [...]corev1.TopologySpreadConstraint{
	{TopologyKey: corev1.LabelHostname, MaxSkew: 3},
	{TopologyKey: corev1.LabelTopologyZone, MaxSkew: 5},
}

// softSpreads returns the constraints that only weigh in the choice. The default ones count the pods that have the
// same controller, and are left out while there are none.
func (a *attempt) softSpreads() []spread {
	if len(a.pod.Spec.TopologySpreadConstraints) > 0 {
		return a.countSpreads(corev1.ScheduleAnyway)
	}
	owner := metav1.GetControllerOfNoCopy(a.pod)
	if owner == nil || (owner.Kind != kind.ReplicaSet.Kind && owner.Kind != kind.StatefulSet.Kind) {
		return nil
	}
	if !slices.ContainsFunc(a.nodes, func(h *host) bool { return h.byController[owner.UID] > 0 }) {
		return nil
	}
	spreads := make([]spread, len(defaultSpreads))
	for i := range spreads {
		s := spread{TopologySpreadConstraint: &defaultSpreads[i], pods: map[string]int{}}
		for _, h := range a.nodes {
			s.pods[h.node.Labels[s.TopologyKey]] += h.byController[owner.UID]
		}
		spreads[i] = s
	}
	return spreads
}

// scoreSpread favours the domains with few pods. A large maxSkew waters that down.
func (a *attempt) scoreSpread(candidates []candidate) {
	spreads := a.softSpreads()
	if len(spreads) == 0 {
		return
	}
	isOwn := len(a.pod.Spec.TopologySpreadConstraints) > 0
	least, most := math.MaxInt, 0
	for i := range candidates {
		c := &candidates[i]
		if isOwn && !hasKeys(c.node, spreads) {
			c.raw = -1
			continue
		}
		// Whole thousandths add up the same on every machine.
		thousandths := 0
		for _, s := range spreads {
			perPod := int(1000 * math.Log(float64(len(s.pods)+2)))
			thousandths += 1000*int(s.MaxSkew-1) + perPod*s.pods[c.node.Labels[s.TopologyKey]]
		}
		c.raw = (thousandths + 500) / 1000
		least, most = min(least, c.raw), max(most, c.raw)
	}
	for i := range candidates {
		switch c := &candidates[i]; {
		case c.raw < 0:
		case most == 0:
			c.score += spreadWeight
		default:
			c.score += spreadWeight * (most + least - c.raw) / most
		}
	}
}
