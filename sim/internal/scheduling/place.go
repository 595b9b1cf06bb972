package scheduling

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	schedulinghelpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/squall/squall/sim"
)

// Decision is what to do about a pod.
type Decision struct {
	// Node is where the pod goes, once its Bindings are complete.
	Node     string
	Bindings []Binding

	// Obstacle says why no node can take the pod.
	Obstacle string
	// Passing says that the obstacle is only a volume that is being made.
	Passing bool
	// Nominated is the node on which the pod fits once its Victims, or its earlier victims, have gone.
	Nominated string
	Victims   []*corev1.Pod
}

// refusal is why a node cannot take a pod.
type refusal struct {
	reasons []string
	// awaits holds what could end it, beside a change of the nodes.
	awaits changes
	// evictionHelps says that it could end if pods left this node.
	evictionHelps bool
}

func final(reasons ...string) *refusal { return &refusal{reasons: reasons} }

func crowded(reasons ...string) *refusal {
	return &refusal{reasons: reasons, awaits: podLeaves, evictionHelps: true}
}

// attempt is one try at placing a pod.
type attempt struct {
	*Ledger
	*tenant
	priority int32
	// named holds the only nodes that the pod's affinity allows by name. Nil means any.
	named   []string
	storage storage
	// These depend on where the other pods are.
	spreads    []spread
	neighbours neighbours
	claimTaken bool
}

// Place decides about a pod that has no node. A pod with Bindings keeps its room on the node until it is placed again.
func (l *Ledger) Place(pod *corev1.Pod, choice *sim.Rand) Decision {
	a := &attempt{Ledger: l, tenant: newTenant(pod), priority: schedulinghelpers.PodPriority(pod)}
	key := sim.KeyOf(pod)
	delete(l.waiting, key)
	favourite := l.hosts[pod.Status.NominatedNodeName]
	reserved := l.tenants[pod.UID]
	if reserved != nil {
		favourite = reserved.host
		l.release(pod.UID)
	}
	standIns := a.seatNominees()
	decision, awaits := a.decide(favourite, choice)
	for _, t := range standIns {
		l.release(t.pod.UID)
	}
	if reserved != nil && l.hosts[decision.Node] != favourite {
		l.wake(podLeaves)
	}
	if len(decision.Bindings) > 0 {
		l.admit(a.tenant, l.hosts[decision.Node])
	}
	if awaits != 0 {
		l.waiting[key] = waiter{key: key, priority: a.priority, awaits: awaits}
	}
	return decision
}

func (a *attempt) decide(favourite *host, choice *sim.Rand) (Decision, changes) {
	if len(a.nodes) == 0 {
		return Decision{Obstacle: "no nodes available to schedule pods"}, nodeChanges
	}
	if problem := a.prepare(); problem != "" {
		// "not found" is from the plugin for devices, which the real scheduler did not get to.
		obstacle := fmt.Sprintf("0/%d nodes are available: %s. not found", len(a.nodes), problem)
		return Decision{Obstacle: obstacle, Passing: a.storage.beingMade}, nodeChanges
	}
	a.survey()
	if favourite != nil && favourite.node != nil && a.filter(favourite) == nil {
		return a.goTo(favourite)
	}
	fitting := make([]*host, 0, len(a.nodes))
	var refusals []*refusal
	for _, h := range a.nodes {
		if r := a.filter(h); r != nil {
			refusals = append(refusals, r)
		} else {
			fitting = append(fitting, h)
		}
	}
	if len(fitting) > 0 {
		return a.goTo(a.best(fitting, choice))
	}
	awaits := nodeChanges
	for _, r := range refusals {
		awaits |= r.awaits
	}
	decision, outcome := a.preempt(refusals)
	decision.Obstacle = summary(refusals)
	if outcome != "" {
		decision.Obstacle += " no new claims to deallocate, preemption: " + outcome
	}
	return decision, awaits
}

func (a *attempt) goTo(h *host) (Decision, changes) {
	bindings, _ := a.storage.bindingsOn(h.node)
	if len(bindings) == 0 {
		return Decision{Node: h.node.Name}, 0
	}
	return Decision{Node: h.node.Name, Bindings: bindings}, nodeChanges | storageChanges
}

// prepare returns what keeps the pod off every node, if anything does.
func (a *attempt) prepare() (problem string) {
	a.named = namedNodes(&a.pod.Spec)
	if a.named != nil && len(a.named) == 0 {
		return "pod affinity terms conflict"
	}
	return a.storage.read(a.objects, a.pod)
}

// survey counts the other pods that matter to this one.
func (a *attempt) survey() {
	a.spreads = a.countSpreads(corev1.DoNotSchedule)
	a.neighbours = a.countNeighbours()
	a.claimTaken = a.isClaimTaken()
}

// filters are in the real scheduler's order, which decides the reason that a node is counted under.
var filters = [...]func(*attempt, *host) *refusal{
	(*attempt).filterName, (*attempt).filterCordon, (*attempt).filterTaints, (*attempt).filterNodeAffinity,
	(*attempt).filterPorts, (*attempt).filterResources, (*attempt).filterVolumes, (*attempt).filterSpread,
	(*attempt).filterNeighbours,
}

func (a *attempt) filter(h *host) *refusal {
	for _, filter := range filters {
		if r := filter(a, h); r != nil {
			return r
		}
	}
	return nil
}

// summary counts the reasons of every node's refusal.
func summary(refusals []*refusal) string {
	nodes := map[string]int{}
	for _, r := range refusals {
		for _, reason := range r.reasons {
			nodes[reason]++
		}
	}
	var counted []string
	for reason, n := range nodes {
		counted = append(counted, fmt.Sprintf("%d %s", n, reason))
	}
	slices.Sort(counted)
	return fmt.Sprintf("0/%d nodes are available: %s.", len(refusals), strings.Join(counted, ", "))
}
