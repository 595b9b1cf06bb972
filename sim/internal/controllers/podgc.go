package controllers

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/node"
	"github.com/squall/squall/sim/kind"
)

const (
	// collectorLag is half the period at which the real collector looks at all pods.
	collectorLag = 10 * time.Second
	// quarantine is how long a missing node has to turn up.
	quarantine = 40 * time.Second
)

// podCollector fails and deletes the pods that no kubelet will ever end.
func podCollector(objects *sim.Cache) controller {
	pending := countdowns{}
	return controller{
		name: "pod-garbage-collector",
		kind: kind.Pod,
		concerns: func(o kind.Object) bool {
			abandoned, _ := isAbandoned(objects, o.(*corev1.Pod))
			return abandoned || pending[o.GetUID()] != nil
		},
		sync:  func(s session, o kind.Object) error { return collectPod(s, o.(*corev1.Pod), pending) },
		watch: pending.watch,
	}
}

// isAbandoned is true of a pod whose node is gone, and of a deleted one that has no node or one that is out of service.
func isAbandoned(objects *sim.Cache, pod *corev1.Pod) (abandoned, nodeIsGone bool) {
	if pod.Spec.NodeName == "" {
		return kind.Terminating(pod), false
	}
	host := sim.Lookup[*corev1.Node](objects, "", pod.Spec.NodeName)
	if host == nil {
		return true, true
	}
	isDown := node.Readiness(host) != corev1.ConditionTrue
	return kind.Terminating(pod) && isDown && node.HasTaint(host, corev1.TaintNodeOutOfService), false
}

func collectPod(s session, pod *corev1.Pod, pending countdowns) error {
	abandoned, nodeIsGone := isAbandoned(s.Cache, pod)
	grace := pod.DeletionGracePeriodSeconds
	if !abandoned || (kind.PodFinished(pod) && grace != nil && *grace == 0) {
		pending.cancel(pod.UID)
		return nil
	}
	wait := collectorLag
	if nodeIsGone {
		wait += quarantine
	}
	if !pending.isOver(s, pod, wait) {
		return nil
	}
	r := sim.Deletion(pod)
	r.Delete.GracePeriodSeconds = new(int64)
	if !kind.PodFinished(pod) {
		pod = kind.ShallowCopy(pod)
		pod.Status.Phase = corev1.PodFailed
		if nodeIsGone {
			markDisrupted(s, pod, "DeletionByPodGC", "PodGC: node no longer exists")
		}
		if err := s.updateStatus(pod); err != nil {
			return err
		}
	}
	if _, err := s.Do(r); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}
