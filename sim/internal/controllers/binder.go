package controllers

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	volumehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/event"
	"github.com/squall/squall/sim/internal/scheduling"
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
		v.Subscribe(kind.StorageClass, func(sim.Change) { q.addAll() })
	},
}

// bind takes one step: the volume names the claim, then the claim names the volume, then its status follows.
func bind(s session, claim *corev1.PersistentVolumeClaim) error {
	volume := s.volumeFor(claim)
	claim = kind.ShallowCopy(claim)
	switch {
	case volume == nil && claim.Status.Phase == corev1.ClaimBound:
		event.Warn(s.Actor, claim, "ClaimLost", "Bound claim has lost its PersistentVolume. Data on the volume is lost!")
		claim.Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimLost}
		return s.updateStatus(claim)
	case volume == nil:
		explainUnbound(s, claim)
		return nil
	case claim.Status.Phase == corev1.ClaimBound:
		return nil
	case volume.Spec.ClaimRef == nil || volume.Spec.ClaimRef.UID == "":
		return s.update(reservedFor(claim, volume))
	case claim.Spec.VolumeName == "" || claim.Annotations[volumehelpers.AnnBindCompleted] == "":
		claim.Annotations = with(claim.Annotations, volumehelpers.AnnBindCompleted, "yes")
		if claim.Spec.VolumeName == "" {
			claim.Spec.VolumeName = volume.Name
			claim.Annotations[volumehelpers.AnnBoundByController] = "yes"
		}
		if driver := volume.Annotations[volumehelpers.AnnDynamicallyProvisioned]; driver != "" {
			claim.Annotations[volumehelpers.AnnStorageProvisioner] = driver
			claim.Annotations[volumehelpers.AnnBetaStorageProvisioner] = driver
		}
		return s.update(claim)
	}
	claim.Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound, AccessModes: volume.Spec.AccessModes, Capacity: volume.Spec.Capacity}
	return s.updateStatus(claim)
}

func reservedFor(claim *corev1.PersistentVolumeClaim, volume *corev1.PersistentVolume) *corev1.PersistentVolume {
	volume = kind.ShallowCopy(volume)
	if volume.Spec.ClaimRef == nil {
		volume.Annotations = with(volume.Annotations, volumehelpers.AnnBoundByController, "yes")
	}
	volume.Spec.ClaimRef = referenceTo(claim)
	return volume
}

// volumeFor returns the volume that is reserved for a claim, else the smallest free one that suits it, else nil.
// For a claim that waits for its pod, it is the scheduler that chooses among the free ones.
func (v *view) volumeFor(claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolume {
	named := claim.Spec.VolumeName
	for _, volume := range sim.Only[*corev1.PersistentVolume](v.volumesByClaim.Get(qualified(claim.Namespace, claim.Name))) {
		if uid := volume.Spec.ClaimRef.UID; (uid == claim.UID || uid == "") && (named == "" || named == volume.Name) {
			return volume
		}
	}
	if v.volumesByClaim.Count("") == 0 || (named == "" && scheduling.WaitsForConsumer(scheduling.ClassOf(v.Cache, claim))) {
		return nil
	}
	var best *corev1.PersistentVolume
	for _, volume := range sim.Only[*corev1.PersistentVolume](v.volumesByClaim.Get("")) {
		if !asksFor(claim, volume) || mismatch(volume, claim) != "" {
			continue
		}
		if best == nil || volume.Spec.Capacity.Storage().Cmp(*best.Spec.Capacity.Storage()) < 0 {
			best = volume
		}
	}
	return best
}

// asksFor reports whether a claim's volume name, or else its selector, allows a volume.
func asksFor(claim *corev1.PersistentVolumeClaim, volume *corev1.PersistentVolume) bool {
	if claim.Spec.VolumeName != "" {
		return claim.Spec.VolumeName == volume.Name
	}
	if claim.Spec.Selector == nil {
		return true
	}
	selector, err := storedSelector(claim.Spec.Selector)
	return err == nil && selector.Matches(labels.Set(volume.Labels))
}

// mismatch returns why a volume does not suit a claim, or "".
func mismatch(volume *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) string {
	switch {
	case kind.Terminating(volume):
		return fmt.Sprintf("the volume is marked for deletion %q", volume.Name)
	case volume.Spec.Capacity.Storage().Cmp(*claim.Spec.Resources.Requests.Storage()) < 0:
		return "requested PV is too small"
	case volumehelpers.GetPersistentVolumeClass(volume) != volumehelpers.GetPersistentVolumeClaimClass(claim):
		return "storageClassName does not match"
	case volumehelpers.CheckVolumeModeMismatches(&claim.Spec, &volume.Spec):
		return "incompatible volumeMode"
	case !volumehelpers.CheckAccessModes(claim, volume):
		return "incompatible accessMode"
	}
	return ""
}

// explainUnbound records why a claim has no volume, unless one is being made for it.
func explainUnbound(s session, claim *corev1.PersistentVolumeClaim) {
	if claim.Status.Phase == corev1.ClaimLost || kind.Terminating(claim) {
		return
	}
	volume := sim.Lookup[*corev1.PersistentVolume](s.Cache, "", claim.Spec.VolumeName)
	className, class := volumehelpers.GetPersistentVolumeClaimClass(claim), scheduling.ClassOf(s.Cache, claim)
	switch {
	case volume != nil && volume.Spec.ClaimRef != nil:
		event.Warn(s.Actor, claim, "FailedBinding", fmt.Sprintf("volume %q already bound to a different claim.", volume.Name))
	case volume != nil:
		event.Warn(s.Actor, claim, "VolumeMismatch",
			fmt.Sprintf("Cannot bind to requested volume %q: %s", volume.Name, mismatch(volume, claim)))
	case claim.Spec.VolumeName != "":
	case className == "":
		event.Note(s.Actor, claim, "FailedBinding", "no persistent volumes available for this claim and no storage class is set")
	case class == nil:
		event.Warn(s.Actor, claim, provisioningFailed, fmt.Sprintf("storageclass.storage.k8s.io %q not found", className))
	case scheduling.WaitsForConsumer(class) && !volumehelpers.IsDelayBindingProvisioning(claim):
		event.Note(s.Actor, claim, "WaitForFirstConsumer", "waiting for first consumer to be created before binding")
	case !scheduling.Provisions(class):
		event.Warn(s.Actor, claim, provisioningFailed, "no volume plugin matched name: "+class.Provisioner)
	}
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
