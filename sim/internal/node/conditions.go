package node

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim/kind"
)

// conditionsFor returns a pod's conditions in the kubelet's order: those of others first, and then its own.
func (p *podWorker) conditionsFor(pod *corev1.Pod, phase corev1.PodPhase) []corev1.PodCondition {
	containersReady := p.containersReady(phase)
	own := [...]corev1.PodCondition{
		condition(corev1.PodReadyToStartContainers, p.address != "" && p.shutdown == nil),
		p.initialized(phase),
		podReady(pod, containersReady),
		containersReady,
		condition(corev1.PodScheduled, true),
	}
	now := metav1.NewTime(p.node.world.Time())
	for i := range own {
		c := &own[i]
		c.ObservedGeneration, c.LastTransitionTime = pod.Generation, now
		if old := kind.PodCondition(pod, c.Type); old != nil && old.Status == c.Status {
			c.LastTransitionTime = old.LastTransitionTime
		}
	}
	list := make([]corev1.PodCondition, 0, len(own))
	for _, old := range pod.Status.Conditions {
		if !slices.ContainsFunc(own[:], func(c corev1.PodCondition) bool { return c.Type == old.Type }) {
			list = append(list, old)
		}
	}
	return append(list, own[:]...)
}

func condition(which corev1.PodConditionType, holds bool) corev1.PodCondition {
	if holds {
		return corev1.PodCondition{Type: which, Status: corev1.ConditionTrue}
	}
	return corev1.PodCondition{Type: which, Status: corev1.ConditionFalse}
}

func (p *podWorker) initialized(phase corev1.PodPhase) corev1.PodCondition {
	began := slices.ContainsFunc(p.containers, func(c *container) bool { return c.startedBefore })
	c := condition(corev1.PodInitialized, began || p.initsPassed == len(p.inits))
	switch {
	case phase == corev1.PodSucceeded:
		c.Reason = "PodCompleted"
	case c.Status == corev1.ConditionFalse:
		c.Reason = "ContainersNotInitialized"
		c.Message = p.listing("containers with incomplete status: [", func(c *container) bool {
			return c.init && !c.letsTheNextStart()
		})
	}
	return c
}

func (p *podWorker) containersReady(phase corev1.PodPhase) corev1.PodCondition {
	c := condition(corev1.ContainersReady, false)
	switch phase {
	case corev1.PodSucceeded:
		c.Reason = "PodCompleted"
	case corev1.PodFailed:
		c.Reason = "PodFailed"
	default:
		c.Message = p.listing("containers with unready status: [", func(c *container) bool {
			return !c.runsToCompletion && !c.status.Ready
		})
		if c.Message == "" {
			return condition(corev1.ContainersReady, true)
		}
		c.Reason = "ContainersNotReady"
	}
	return c
}

// listing names some of the containers after an opening, or returns "" if there are none.
func (p *podWorker) listing(opening string, includes func(*container) bool) string {
	names := make([]string, 0, 8)
	for c := range p.eachContainer {
		if includes(c) {
			names = append(names, c.status.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return opening + strings.Join(names, " ") + "]"
}

// podReady adds the readiness gates to the containers' readiness.
func podReady(pod *corev1.Pod, c corev1.PodCondition) corev1.PodCondition {
	c.Type = corev1.PodReady
	if c.Status != corev1.ConditionTrue {
		return c
	}
	var shut []string
	for _, gate := range pod.Spec.ReadinessGates {
		switch found := kind.PodCondition(pod, gate.ConditionType); {
		case found == nil:
			shut = append(shut, fmt.Sprintf("corresponding condition of pod readiness gate %q does not exist.", gate.ConditionType))
		case found.Status != corev1.ConditionTrue:
			shut = append(shut, fmt.Sprintf(`the status of pod readiness gate %q is not "True", but %s`, found.Type, found.Status))
		}
	}
	if len(shut) > 0 {
		c.Status, c.Reason, c.Message = corev1.ConditionFalse, "ReadinessGatesNotReady", strings.Join(shut, ", ")
	}
	return c
}
