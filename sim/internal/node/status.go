package node

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// report writes the pod's status, if it is not what the cluster has.
func (p *podWorker) report(pod *corev1.Pod) error {
	now := p.node.world.Time()
	status := pod.Status
	if status.StartTime == nil {
		status.StartTime = new(metav1.NewTime(now))
	}
	status.InitContainerStatuses = statuses(p.inits, status.InitContainerStatuses)
	status.ContainerStatuses = statuses(p.containers, status.ContainerStatuses)
	status.PodIP = p.address
	if p.address == "" {
		status.PodIPs = nil
	} else if len(status.PodIPs) != 1 || status.PodIPs[0].IP != p.address {
		status.PodIPs = []corev1.PodIP{{IP: p.address}}
	}
	initialised := all(p.inits, (*container).letsTheNextStart)
	ready := all(p.containers, func(c *container) bool { return c.status.Ready })
	status.Phase = p.phase(pod.Status.Phase)
	kind.SetPodCondition(&status, condition(corev1.PodInitialized, initialised, "ContainersNotInitialized"), now)
	setReadiness(&status, ready, now)
	if kind.Same(&status, &pod.Status) {
		return nil
	}
	routine := onlyFailsAgain(p.inits, pod.Status.InitContainerStatuses) && onlyFailsAgain(p.containers, pod.Status.ContainerStatuses)
	return p.writeStatus(pod, status, routine)
}

func (p *podWorker) writeStatus(pod *corev1.Pod, status corev1.PodStatus, routine bool) error {
	pod = kind.ShallowCopy(pod)
	pod.Status = status
	r := sim.Write(sim.VerbUpdate, pod)
	r.Subresource, r.Routine = "status", routine
	_, err := p.actor.Do(r)
	return err
}

func setReadiness(status *corev1.PodStatus, ready bool, now time.Time) {
	whyNot := "ContainersNotReady"
	switch status.Phase {
	case corev1.PodSucceeded:
		whyNot = "PodCompleted"
	case corev1.PodFailed:
		whyNot = "PodFailed"
	}
	kind.SetPodCondition(status, condition(corev1.PodReady, ready, whyNot), now)
	kind.SetPodCondition(status, condition(corev1.ContainersReady, ready, whyNot), now)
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
	ended := func(c *container) bool { return c.status.State.Terminated != nil }
	failed := func(c *container) bool { return ended(c) && !c.completed() }
	switch {
	case all(p.containers, (*container).completed):
		return corev1.PodSucceeded
	case all(p.containers, ended) || slices.ContainsFunc(p.inits, failed):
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
		holds = kind.Same(&containers[i].status, &reported[i])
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

func condition(which corev1.PodConditionType, holds bool, whyNot string) corev1.PodCondition {
	if holds {
		return corev1.PodCondition{Type: which, Status: corev1.ConditionTrue}
	}
	return corev1.PodCondition{Type: which, Status: corev1.ConditionFalse, Reason: whyNot}
}
