package controllers

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim/kind"
)

// staleTargets takes DisruptionTarget back from a pod that was not deleted after all.
var staleTargets = controller{
	name:     "disruption-controller/pods",
	kind:     kind.Pod,
	concerns: func(o kind.Object) bool { return openTarget(o.(*corev1.Pod)) != nil },
	sync: func(s session, o kind.Object) error {
		pod := o.(*corev1.Pod)
		target := openTarget(pod)
		if target == nil || !s.reached(target.LastTransitionTime.Add(evictionTimeout), pod) {
			return nil
		}
		pod = kind.ShallowCopy(pod)
		cleared := corev1.PodCondition{Type: corev1.DisruptionTarget, Status: corev1.ConditionFalse}
		kind.SetPodCondition(&pod.Status, cleared, s.World().Time())
		return s.updateStatus(pod)
	},
}

func openTarget(pod *corev1.Pod) *corev1.PodCondition {
	c := kind.PodCondition(pod, corev1.DisruptionTarget)
	if c == nil || c.Status != corev1.ConditionTrue || c.Reason == corev1.PodReasonTerminationByKubelet || !active(pod) {
		return nil
	}
	return c
}
