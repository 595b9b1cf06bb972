package controllers

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

var binder = controller{
	name: "volume-binder",
	kind: kind.Claim,
	sync: func(s session, o kind.Object) error { return bind(s, o.(*corev1.PersistentVolumeClaim)) },
	watch: func(v *view, q *queue) {
		v.Subscribe(kind.Volume, func(c sim.Change) {
			if ref := c.Object().(*corev1.PersistentVolume).Spec.ClaimRef; ref != nil {
				q.add(sim.Key{Kind: kind.Claim, Namespace: ref.Namespace, Name: ref.Name})
			} else {
				q.addAll()
			}
		})
	},
}

// bind takes one step: the volume names the claim, then the claim names the volume, then its status follows.
func bind(s session, claim *corev1.PersistentVolumeClaim) error {
	volume := s.volumeFor(claim)
	claim = kind.ShallowCopy(claim)
	switch {
	case volume == nil && claim.Status.Phase == corev1.ClaimBound:
		claim.Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimLost}
		return s.updateStatus(claim)
	case volume == nil || claim.Status.Phase == corev1.ClaimBound:
		return nil
	case volume.Spec.ClaimRef == nil || volume.Spec.ClaimRef.UID == "":
		volume = kind.ShallowCopy(volume)
		volume.Spec.ClaimRef = referenceTo(claim)
		return s.update(volume)
	case claim.Spec.VolumeName == "":
		claim.Spec.VolumeName = volume.Name
		claim.Annotations = with(claim.Annotations, "pv.kubernetes.io/bind-completed", "yes")
		claim.Annotations["pv.kubernetes.io/bound-by-controller"] = "yes"
		if driver := volume.Annotations[provisionedBy]; driver != "" {
			claim.Annotations["volume.kubernetes.io/storage-provisioner"], claim.Annotations["volume.beta.kubernetes.io/storage-provisioner"] = driver, driver
		}
		return s.update(claim)
	}
	claim.Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound, AccessModes: volume.Spec.AccessModes, Capacity: volume.Spec.Capacity}
	return s.updateStatus(claim)
}

// volumeFor returns the volume that is reserved for a claim, else the smallest free one that suits it, else nil.
func (v *view) volumeFor(claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolume {
	allowed := func(volume *corev1.PersistentVolume) bool {
		return claim.Spec.VolumeName == "" || claim.Spec.VolumeName == volume.Name
	}
	for _, volume := range sim.Only[*corev1.PersistentVolume](v.volumesByClaim.Get(qualified(claim.Namespace, claim.Name))) {
		if uid := volume.Spec.ClaimRef.UID; (uid == claim.UID || uid == "") && allowed(volume) {
			return volume
		}
	}
	var best *corev1.PersistentVolume
	for _, volume := range sim.Only[*corev1.PersistentVolume](v.volumesByClaim.Get("")) {
		if allowed(volume) && suits(volume, claim) && (best == nil || volume.Spec.Capacity.Storage().Cmp(*best.Spec.Capacity.Storage()) < 0) {
			best = volume
		}
	}
	return best
}

func suits(volume *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) bool {
	class := ""
	if claim.Spec.StorageClassName != nil {
		class = *claim.Spec.StorageClassName
	}
	lacks := func(mode corev1.PersistentVolumeAccessMode) bool {
		return !slices.Contains(volume.Spec.AccessModes, mode)
	}
	return !kind.Terminating(volume) && volume.Spec.StorageClassName == class && *volume.Spec.VolumeMode == *claim.Spec.VolumeMode &&
		volume.Spec.Capacity.Storage().Cmp(*claim.Spec.Resources.Requests.Storage()) >= 0 && !slices.ContainsFunc(claim.Spec.AccessModes, lacks)
}

func referenceTo(claim *corev1.PersistentVolumeClaim) *corev1.ObjectReference {
	return &corev1.ObjectReference{APIVersion: "v1", Kind: kind.Claim.Kind, Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID}
}

var volumePhases = controller{
	name: "volume-controller",
	kind: kind.Volume,
	sync: func(s session, o kind.Object) error { return updatePhase(s, o.(*corev1.PersistentVolume)) },
	watch: func(v *view, q *queue) {
		v.Subscribe(kind.Claim, func(c sim.Change) {
			q.addEach(v.volumesByClaim.Get(qualified(c.Object().GetNamespace(), c.Object().GetName())))
		})
	},
}

func updatePhase(s session, volume *corev1.PersistentVolume) error {
	phase := corev1.VolumeAvailable
	if ref := volume.Spec.ClaimRef; ref != nil && ref.UID != "" {
		phase = corev1.VolumeReleased
		if claim := sim.Lookup[*corev1.PersistentVolumeClaim](s.Cache, ref.Namespace, ref.Name); claim != nil && claim.UID == ref.UID {
			phase = corev1.VolumeBound
		}
	}
	if volume.Status.Phase != phase {
		volume = kind.ShallowCopy(volume)
		volume.Status.Phase = phase
		return s.updateStatus(volume)
	}
	return nil
}
