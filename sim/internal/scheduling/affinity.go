package scheduling

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/squall/squall/sim"
)

// podTerms holds a pod's affinity and anti-affinity to other pods.
type podTerms struct {
	near, apart []term
	// preferred holds both sorts. Anti-affinity has a negative weight.
	preferred []term
}

type term struct {
	topologyKey string
	selector    labels.Selector
	namespaces  []string
	// namespaceSelector is nil if the term has none.
	namespaceSelector labels.Selector
	weight            int
}

// domain is the nodes that have one value of a label.
type domain struct{ key, value string }

// domainCounts holds a number for each domain.
type domainCounts map[domain]int

func (c *domainCounts) add(node *corev1.Node, key string, n int) {
	value, has := node.Labels[key]
	if !has {
		return
	}
	if *c == nil {
		*c = domainCounts{}
	}
	(*c)[domain{key, value}] += n
}

// at sums the numbers of the domains that a node is in.
func (c domainCounts) at(node *corev1.Node) (sum int) {
	for d, n := range c {
		if value, has := node.Labels[d.key]; has && value == d.value {
			sum += n
		}
	}
	return sum
}

func termsOf(pod *corev1.Pod) *podTerms {
	affinity := pod.Spec.Affinity
	if affinity == nil || (affinity.PodAffinity == nil && affinity.PodAntiAffinity == nil) {
		return nil
	}
	terms := &podTerms{}
	read := func(rules *corev1.PodAffinity, sign int) (required []term) {
		if rules == nil {
			return nil
		}
		for _, t := range rules.PreferredDuringSchedulingIgnoredDuringExecution {
			terms.preferred = append(terms.preferred, newTerm(pod, t.PodAffinityTerm, sign*int(t.Weight)))
		}
		for _, t := range rules.RequiredDuringSchedulingIgnoredDuringExecution {
			required = append(required, newTerm(pod, t, sign))
		}
		return required
	}
	terms.near = read(affinity.PodAffinity, 1)
	terms.apart = read((*corev1.PodAffinity)(affinity.PodAntiAffinity), -1)
	return terms
}

// newTerm does not read matchLabelKeys and mismatchLabelKeys: the API server has merged them into the selector.
func newTerm(pod *corev1.Pod, t corev1.PodAffinityTerm, weight int) term {
	result := term{topologyKey: t.TopologyKey, selector: selectorOf(t.LabelSelector), namespaces: t.Namespaces, weight: weight}
	if t.NamespaceSelector != nil {
		result.namespaceSelector = selectorOf(t.NamespaceSelector)
	} else if len(t.Namespaces) == 0 {
		result.namespaces = []string{pod.Namespace}
	}
	return result
}

func selectorOf(s *metav1.LabelSelector) labels.Selector {
	if s != nil && len(s.MatchExpressions) == 0 {
		return labels.ValidatedSetSelector(s.MatchLabels)
	}
	selector, err := metav1.LabelSelectorAsSelector(s)
	if err != nil {
		return labels.Nothing()
	}
	return selector
}

func (l *Ledger) matches(t term, pod *corev1.Pod) bool {
	if !t.selector.Matches(labels.Set(pod.Labels)) {
		return false
	}
	if slices.Contains(t.namespaces, pod.Namespace) {
		return true
	}
	if t.namespaceSelector == nil {
		return false
	}
	namespace := sim.Lookup[*corev1.Namespace](l.objects, "", pod.Namespace)
	return namespace != nil && t.namespaceSelector.Matches(labels.Set(namespace.Labels))
}

func (l *Ledger) matchesAll(terms []term, pod *corev1.Pod) bool {
	return !slices.ContainsFunc(terms, func(t term) bool { return !l.matches(t, pod) })
}

// neighbours counts, by domain, the pods that a pod needs, those that it shuns, and those that shun it.
type neighbours struct{ needed, shunned, shunning domainCounts }

func (a *attempt) countNeighbours() (n neighbours) {
	for _, h := range a.nodes {
		for _, other := range h.opinionated {
			for _, t := range other.terms.apart {
				if a.matches(t, a.pod) {
					n.shunning.add(h.node, t.topologyKey, 1)
				}
			}
		}
		if a.terms == nil || len(a.terms.near)+len(a.terms.apart) == 0 {
			continue
		}
		for _, other := range h.tenants {
			for _, t := range a.terms.apart {
				if a.matches(t, other.pod) {
					n.shunned.add(h.node, t.topologyKey, 1)
				}
			}
			// One and the same pod must satisfy every term.
			if !other.nominee && a.matchesAll(a.terms.near, other.pod) {
				for _, t := range a.terms.near {
					n.needed.add(h.node, t.topologyKey, 1)
				}
			}
		}
	}
	return n
}

func (a *attempt) filterNeighbours(h *host) *refusal {
	switch {
	case a.terms != nil && !a.hasCompany(h.node):
		return &refusal{reasons: []string{"node(s) didn't match pod affinity rules"}, awaits: podArrives | podLeaves}
	case a.neighbours.shunned.at(h.node) > 0:
		return crowded("node(s) didn't match pod anti-affinity rules")
	case a.neighbours.shunning.at(h.node) > 0:
		return crowded("node(s) didn't satisfy existing pods anti-affinity rules")
	}
	return nil
}

func (a *attempt) hasCompany(node *corev1.Node) bool {
	// The first of some pods that want to be together may go anywhere.
	isFirst := len(a.neighbours.needed) == 0 && a.matchesAll(a.terms.near, a.pod)
	for _, t := range a.terms.near {
		value, has := node.Labels[t.topologyKey]
		if !has || (!isFirst && a.neighbours.needed[domain{t.topologyKey, value}] == 0) {
			return false
		}
	}
	return true
}

// attraction sums, by domain, the weights of the pod's preferences for other pods, and of theirs for it.
func (a *attempt) attraction() (weights domainCounts) {
	weigh := func(h *host, terms []term, pod *corev1.Pod) {
		for _, t := range terms {
			if a.matches(t, pod) {
				weights.add(h.node, t.topologyKey, t.weight)
			}
		}
	}
	for _, h := range a.nodes {
		for _, other := range h.opinionated {
			weigh(h, other.terms.preferred, a.pod)
			weigh(h, other.terms.near, a.pod)
		}
		if a.terms != nil && len(a.terms.preferred) > 0 {
			for _, other := range h.tenants {
				weigh(h, a.terms.preferred, other.pod)
			}
		}
	}
	return weights
}
