package scheduling

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/squall/squall/sim"
)

// The most that each consideration adds to a node's score. These are the real scheduler's weights.
const (
	taintWeight        = 300
	nodeAffinityWeight = 200
	podAffinityWeight  = 200
	spreadWeight       = 200
	roomWeight         = 100
)

// Real nodes differ in their other pods and their images. Chance stands for that. It can outweigh any number of
// unrelated pods, so a search meets every placement. With those, it stays below what parts two replicas: 68.
const (
	chance       = 40
	costPerPod   = 10
	greatestCost = 25
)

type candidate struct {
	*host
	// raw is the measure that is being scored.
	raw, score int
}

func (a *attempt) best(fitting []*host, choice *sim.Rand) *host {
	if len(fitting) == 1 {
		return fitting[0]
	}
	fewest := math.MaxInt
	for _, h := range fitting {
		fewest = min(fewest, len(h.tenants))
	}
	candidates := make([]candidate, len(fitting))
	for i, h := range fitting {
		load := min(costPerPod*(len(h.tenants)-fewest), greatestCost)
		candidates[i] = candidate{host: h, score: choice.IntN(chance) - load - a.fullness(h)}
	}
	scoreBy(candidates, taintWeight, func(node *corev1.Node) int {
		return -untolerated(a.pod.Spec.Tolerations, node.Spec.Taints, corev1.TaintEffectPreferNoSchedule)
	})
	a.scoreNodeAffinity(candidates)
	if weights := a.attraction(); weights != nil {
		scoreBy(candidates, podAffinityWeight, weights.at)
	}
	a.scoreSpread(candidates)
	return slices.MaxFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.score, b.score) }).host
}

// scoreBy gives the whole weight to the node that measures most, and nothing to the one that measures least.
func scoreBy(candidates []candidate, weight int, measure func(*corev1.Node) int) {
	least, most := math.MaxInt, math.MinInt
	for i := range candidates {
		raw := measure(candidates[i].node)
		candidates[i].raw, least, most = raw, min(least, raw), max(most, raw)
	}
	if least == most {
		return
	}
	for i := range candidates {
		candidates[i].score += weight * (candidates[i].raw - least) / (most - least)
	}
}

func (a *attempt) scoreNodeAffinity(candidates []candidate) {
	affinity := a.pod.Spec.Affinity
	if affinity == nil || affinity.NodeAffinity == nil {
		return
	}
	preferred := affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution
	terms, err := nodeaffinity.NewPreferredSchedulingTerms(preferred)
	if err != nil {
		return // Terms that cannot be parsed prefer nothing.
	}
	scoreBy(candidates, nodeAffinityWeight, func(node *corev1.Node) int { return int(terms.Score(node)) })
}

// fullness is the share of a node's CPUs and memory that would be requested, out of roomWeight.
func (a *attempt) fullness(h *host) (share int) {
	for _, name := range [...]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		if used := h.requested[name] + a.requests[name]; used > 0 {
			share += int(roomWeight / 2 * float64(used) / float64(max(used, h.allocatable(name))))
		}
	}
	return share
}
