package controllers

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// claimProtection lets a deleted claim go once no scheduled pod mounts it.
var claimProtection = controller{
	name:     "pvc-protection-controller",
	kind:     kind.Claim,
	concerns: kind.Terminating,
	sync: func(s session, claim kind.Object) error {
		scheduled := func(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" }
		if !awaits(claim, kind.ClaimProtection) || slices.ContainsFunc(s.podsUsing(claim), scheduled) {
			return nil
		}
		return s.removeFinalizer(claim, kind.ClaimProtection)
	},
	watch: func(v *view, q *queue) {
		v.Subscribe(kind.Pod, func(c sim.Change) {
			if c.New != nil {
				return
			}
			for _, name := range kind.PodClaims(c.Old.(*corev1.Pod)) {
				q.add(sim.Key{Kind: kind.Claim, Namespace: c.Old.GetNamespace(), Name: name})
			}
		})
	},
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
