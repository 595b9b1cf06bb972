package controllers

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// resizer stands in for a CSI driver that expands volumes online, with no step on the node.
var resizer = controller{
	name:     "volume-resizer",
	kind:     kind.Claim,
	concerns: outgrown,
	sync:     func(s session, o kind.Object) error { return resize(s, o.(*corev1.PersistentVolumeClaim)) },
}

func outgrown(o kind.Object) bool {
	claim := o.(*corev1.PersistentVolumeClaim)
	return claim.Status.Phase == corev1.ClaimBound && claim.Spec.Resources.Requests.Storage().Cmp(*claim.Status.Capacity.Storage()) > 0
}

// resize says on the claim that it has begun. After a while it grows the volume, and then the claim's status.
func resize(s session, claim *corev1.PersistentVolumeClaim) error {
	volume := sim.Lookup[*corev1.PersistentVolume](s.Cache, "", claim.Spec.VolumeName)
	if !outgrown(claim) || volume == nil || volume.Spec.CSI == nil {
		return nil
	}
	claim = kind.ShallowCopy(claim)
	status, wanted := &claim.Status, corev1.ResourceList{corev1.ResourceStorage: *claim.Spec.Resources.Requests.Storage()}
	i := slices.IndexFunc(status.Conditions, func(c corev1.PersistentVolumeClaimCondition) bool {
		return c.Type == corev1.PersistentVolumeClaimResizing
	})
	if i < 0 {
		status.Conditions = append(slices.Clip(status.Conditions), corev1.PersistentVolumeClaimCondition{
			Type: corev1.PersistentVolumeClaimResizing, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(s.World().Time()),
		})
		status.AllocatedResources = wanted
		status.AllocatedResourceStatuses = map[corev1.ResourceName]corev1.ClaimResourceStatus{corev1.ResourceStorage: corev1.PersistentVolumeClaimControllerResizeInProgress}
		return s.updateStatus(claim)
	}
	takes := time.Duration(1+sim.DeriveSeed(0, string(claim.UID)+wanted.Storage().String())%10) * time.Second
	if !s.reached(status.Conditions[i].LastTransitionTime.Add(takes), claim) {
		return nil
	}
	if volume.Spec.Capacity.Storage().Cmp(*wanted.Storage()) < 0 {
		volume = kind.ShallowCopy(volume)
		volume.Spec.Capacity = wanted
		if err := s.update(volume); err != nil {
			return err
		}
	}
	status.Conditions = slices.Delete(slices.Clone(status.Conditions), i, i+1)
	status.Capacity, status.AllocatedResources, status.AllocatedResourceStatuses = volume.Spec.Capacity, wanted, nil
	return s.updateStatus(claim)
}
