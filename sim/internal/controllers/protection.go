package controllers

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// claimProtection lets a deleted claim go once no scheduled pod mounts it.
var claimProtection = controller{
	name:     "pvc-protection-controller",
	kind:     kind.Claim,
	concerns: kind.Terminating,
	sync: func(s session, claim kind.Object) error {
		holds := func(pod *corev1.Pod) bool { return holdsClaim(pod, claim) }
		if !awaits(claim, kind.ClaimProtection) || slices.ContainsFunc(s.podsUsing(claim), holds) {
			return nil
		}
		return s.removeFinalizer(claim, kind.ClaimProtection)
	},
	watch: func(v *view, q *queue) {
		v.Subscribe(kind.Pod, func(c sim.Change) {
			pod := c.Object().(*corev1.Pod)
			if c.New != nil && !isShutDown(pod) {
				return
			}
			for _, name := range kind.PodClaims(pod) {
				if claim := v.Get(sim.Key{Kind: kind.Claim, Namespace: pod.Namespace, Name: name}); claim != nil {
					q.addObject(claim)
				}
			}
		})
	},
}

// holdsClaim is for a pod that names the claim. A pod that has stopped lets go of its own ephemeral claim, or else
// their deletion in the foreground would never end.
func holdsClaim(pod *corev1.Pod, claim kind.Object) bool {
	if pod.Spec.NodeName == "" {
		return false
	}
	byName := slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
		return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim.GetName()
	})
	return byName || (metav1.IsControlledBy(claim, pod) && !isShutDown(pod))
}

func isShutDown(pod *corev1.Pod) bool {
	return pod.DeletionGracePeriodSeconds != nil && *pod.DeletionGracePeriodSeconds == 0
}

// volumeProtection lets a deleted volume go once it is not bound.
var volumeProtection = controller{
	name:     "pv-protection-controller",
	kind:     kind.Volume,
	concerns: kind.Terminating,
	sync: func(s session, volume kind.Object) error {
		if !awaits(volume, kind.VolumeProtection) || volume.(*corev1.PersistentVolume).Status.Phase == corev1.VolumeBound {
			return nil
		}
		return s.removeFinalizer(volume, kind.VolumeProtection)
	},
}
