package node

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/event"
	"github.com/squall/squall/sim/internal/shared"
	"github.com/squall/squall/sim/kind"
)

// report writes the pod's status, if it is not what the cluster has. After a shutdown, that is its last.
func (p *podWorker) report(pod *corev1.Pod) error {
	old, status := &pod.Status, pod.Status
	status.InitContainerStatuses = statuses(p.inits, old.InitContainerStatuses)
	status.ContainerStatuses = statuses(p.containers, old.ContainerStatuses)
	status.Phase, status.ObservedGeneration = p.phase(old.Phase), pod.Generation
	if p.address != "" || p.shutdown == nil {
		status.PodIP = p.address
	}
	if p.hasNoNews(&status, old) {
		return nil
	}
	if status.StartTime == nil {
		status.StartTime = new(metav1.NewTime(p.node.world.Time()))
	}
	status.HostIP, status.HostIPs = p.node.hostIPs[0].IP, p.node.hostIPs
	if status.PodIP == "" {
		status.PodIPs = nil
	} else if len(status.PodIPs) != 1 || status.PodIPs[0].IP != status.PodIP {
		status.PodIPs = []corev1.PodIP{{IP: status.PodIP}}
	}
	if p.shutdown != nil && p.shutdown.pastDeadline {
		status.Reason, status.Message = "DeadlineExceeded", "Pod was active on the node longer than the specified deadline"
		event.Note(p.actor, pod, status.Reason, status.Message)
	}
	status.Conditions = p.conditionsFor(pod, status.Phase)
	p.conditions = status.Conditions
	if kind.Same(&status, old) {
		return nil
	}
	routine := p.shutdown == nil && !sameContainers(&status, old) &&
		onlyFailsAgain(p.inits, old.InitContainerStatuses) && onlyFailsAgain(p.containers, old.ContainerStatuses)
	return p.writeStatus(pod, status, routine)
}

// hasNoNews is the quick way out of a pass that the kubelet's own write brought about.
func (p *podWorker) hasNoNews(status, old *corev1.PodStatus) bool {
	return p.conditions != nil && shared.List(p.conditions, old.Conditions) && sameContainers(status, old) &&
		status.Phase == old.Phase && status.PodIP == old.PodIP && status.ObservedGeneration == old.ObservedGeneration
}

func sameContainers(a, b *corev1.PodStatus) bool {
	return shared.List(a.InitContainerStatuses, b.InitContainerStatuses) && shared.List(a.ContainerStatuses, b.ContainerStatuses)
}

func (p *podWorker) writeStatus(pod *corev1.Pod, status corev1.PodStatus, routine bool) error {
	pod = kind.ShallowCopy(pod)
	pod.Status = status
	r := sim.Write(sim.VerbUpdate, pod)
	r.Subresource, r.Routine = "status", routine
	_, err := p.actor.Do(r)
	return err
}

// onlyFailsAgain reports whether every container that has changed is in a crash loop at its slowest.
func onlyFailsAgain(containers []*container, reported []corev1.ContainerStatus) bool {
	for i, c := range containers {
		if i >= len(reported) || ((c.backoff < lastBackoff || c.recovers) && !kind.Same(&c.status, &reported[i])) {
			return false
		}
	}
	return true
}

func (p *podWorker) phase(before corev1.PodPhase) corev1.PodPhase {
	switch {
	case p.shutdown != nil && !p.shutdown.pastDeadline && all(p.containers, (*container).completed):
		return corev1.PodSucceeded
	case p.shutdown != nil:
		return corev1.PodFailed
	case all(p.containers, func(c *container) bool { return c.startedBefore }):
		return corev1.PodRunning
	}
	return before
}

func all(containers []*container, holds func(*container) bool) bool {
	return !slices.ContainsFunc(containers, func(c *container) bool { return !holds(c) })
}

// statuses returns the reported list itself if it still holds, which makes a status with no news quick to compare.
func statuses(containers []*container, reported []corev1.ContainerStatus) []corev1.ContainerStatus {
	holds := len(containers) == len(reported)
	for i := 0; holds && i < len(reported); i++ {
		holds = containers[i].status.Ready == reported[i].Ready && kind.Same(&containers[i].status, &reported[i])
	}
	if holds {
		return reported
	}
	list := make([]corev1.ContainerStatus, len(containers))
	for i, c := range containers {
		list[i] = c.status
	}
	return list
}
