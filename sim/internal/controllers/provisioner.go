package controllers

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

const (
	noProvisioner = "kubernetes.io/no-provisioner"
	provisionedBy = "pv.kubernetes.io/provisioned-by"
)

var provisioner = controller{
	name:     "volume-provisioner",
	kind:     kind.Claim,
	concerns: func(o kind.Object) bool { return o.(*corev1.PersistentVolumeClaim).Spec.VolumeName == "" },
	sync:     func(s session, o kind.Object) error { return provision(s, o.(*corev1.PersistentVolumeClaim)) },
	watch:    func(v *view, q *queue) { v.Subscribe(kind.StorageClass, func(sim.Change) { q.addAll() }) },
}

func provision(s session, claim *corev1.PersistentVolumeClaim) error {
	if kind.Terminating(claim) || claim.Spec.VolumeName != "" || claim.Spec.StorageClassName == nil || s.volumeFor(claim) != nil {
		return nil
	}
	class := sim.Lookup[*storagev1.StorageClass](s.Cache, "", *claim.Spec.StorageClassName)
	if class == nil || class.Provisioner == noProvisioner {
		return nil
	}
	// Volumes are made side by side, so the time that each takes is counted from its claim's creation.
	takes := time.Duration(sim.DeriveSeed(0, string(claim.UID))%4) * time.Second
	if !s.reached(claim.CreationTimestamp.Add(takes), claim) {
		return nil
	}
	name := "pvc-" + string(claim.UID)
	return s.create(&corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{provisionedBy: class.Provisioner}},
		Spec: corev1.PersistentVolumeSpec{
			Capacity:                      corev1.ResourceList{corev1.ResourceStorage: *claim.Spec.Resources.Requests.Storage()},
			AccessModes:                   claim.Spec.AccessModes,
			VolumeMode:                    claim.Spec.VolumeMode,
			StorageClassName:              class.Name,
			PersistentVolumeReclaimPolicy: *class.ReclaimPolicy,
			ClaimRef:                      referenceTo(claim),
			PersistentVolumeSource:        corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: class.Provisioner, VolumeHandle: name}},
		},
	})
}

// reclaimer deletes a released volume, if its policy says so.
var reclaimer = controller{
	name:     "volume-reclaimer",
	kind:     kind.Volume,
	concerns: reclaimable,
	sync: func(s session, volume kind.Object) error {
		if !reclaimable(volume) {
			return nil
		}
		return s.delete(volume)
	},
}

func reclaimable(o kind.Object) bool {
	volume := o.(*corev1.PersistentVolume)
	return volume.Status.Phase == corev1.VolumeReleased && volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete && !kind.Terminating(volume)
}
