package controllers

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

const noProvisioner = "kubernetes.io/no-provisioner"

var provisioner = controller{
	name:     "volume-provisioner",
	kind:     kind.Claim,
	concerns: func(o kind.Object) bool { return o.(*corev1.PersistentVolumeClaim).Spec.VolumeName == "" },
	sync:     func(s session, o kind.Object) error { return provision(s, o.(*corev1.PersistentVolumeClaim)) },
	watch:    func(v *view, q *queue) { v.Subscribe(kind.StorageClass, func(sim.Change) { q.addAll() }) },
}

func provision(s session, claim *corev1.PersistentVolumeClaim) error {
	if terminating(claim) || claim.Spec.VolumeName != "" || claim.Spec.StorageClassName == nil || s.volumeFor(claim) != nil {
		return nil
	}
	class := sim.Lookup[*storagev1.StorageClass](s.Cache, "", *claim.Spec.StorageClassName)
	if class == nil || class.Provisioner == noProvisioner {
		return nil
	}
	// Volumes are made side by side, so the time that each takes is counted from its claim's creation.
	takes := time.Duration(sim.DeriveSeed(0, string(claim.UID))%4) * time.Second
	if left := claim.CreationTimestamp.Add(takes).Sub(s.World().Time()); left > 0 {
		s.queue.addAfter(sim.KeyOf(claim), left)
		return nil
	}
	name := "pvc-" + string(claim.UID)
	return s.create(&corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{"pv.kubernetes.io/provisioned-by": class.Provisioner}},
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

var reclaimer = controller{
	name: "volume-reclaimer",
	kind: kind.Volume,
	sync: func(s session, o kind.Object) error { return reclaim(s, o.(*corev1.PersistentVolume)) },
	watch: func(v *view, q *queue) {
		v.Subscribe(kind.Claim, func(c sim.Change) {
			q.addEach(v.volumesByClaim.Get(qualified(c.Object().GetNamespace(), c.Object().GetName())))
		})
	},
}

// reclaim keeps a volume's phase true, and applies its reclaim policy once its claim is gone.
func reclaim(s session, volume *corev1.PersistentVolume) error {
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
	if phase == corev1.VolumeReleased && volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete && !terminating(volume) {
		return s.delete(volume)
	}
	return nil
}
