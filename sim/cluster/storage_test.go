package cluster_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
)

func mountingData() *corev1.Pod {
	pod := simtest.Pod("user")
	pod.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}}}
	return pod
}

func TestAClaimWaitsForItsClassAndARetainedVolumeStays(t *testing.T) {
	w, _ := start(t, 1)
	claim := settled(w, simtest.With(simtest.Claim("data"), func(c *corev1.PersistentVolumeClaim) { c.Spec.StorageClassName = new("keep") }))
	simtest.Equal(t, "phase with no class", claim.Status.Phase, corev1.ClaimPending)
	settled(w, simtest.With(simtest.StorageClass("keep"), func(c *storagev1.StorageClass) { c.ReclaimPolicy = new(corev1.PersistentVolumeReclaimRetain) }))
	volume := simtest.All[*corev1.PersistentVolume](w)[0]
	simtest.Equal(t, "volume", simtest.Current(w, claim).Spec.VolumeName, volume.Name)
	send(w, sim.Deletion(claim))
	simtest.Equal(t, "volume phase", simtest.Current(w, volume).Status.Phase, corev1.VolumeReleased)

	again := settled(w, simtest.With(simtest.Claim("data"), func(c *corev1.PersistentVolumeClaim) {
		c.Spec.StorageClassName, c.Spec.VolumeName = new("keep"), volume.Name
	}))
	simtest.Equal(t, "phase of a namesake", again.Status.Phase, corev1.ClaimPending)
	change(w, volume, func(v *corev1.PersistentVolume) { v.Spec.ClaimRef = nil })
	simtest.Equal(t, "phase once the volume is freed", simtest.Current(w, again).Status.Phase, corev1.ClaimBound)
}

func TestStorageInUseIsProtected(t *testing.T) {
	w, _ := start(t, 1)
	claim, pod := settled(w, simtest.Claim("data")), settled(w, mountingData())
	volume := simtest.All[*corev1.PersistentVolume](w)[0]
	send(w, sim.Deletion(claim))
	send(w, sim.Deletion(volume))
	simtest.Sequence(t, "claim and volume kept while in use", []bool{w.Has(claim), w.Has(volume)}, true, true)
	send(w, sim.Deletion(pod))
	simtest.Sequence(t, "claim and volume kept afterwards", []bool{w.Has(claim), w.Has(volume)}, false, false)
}

func TestAVolumeGrowsBeforeItsClaimSaysSo(t *testing.T) {
	w, _ := start(t, 1)
	claim := settled(w, simtest.Claim("data"))
	w.Objects().Subscribe(kind.Claim, func(c sim.Change) {
		if said, has := c.New.(*corev1.PersistentVolumeClaim).Status.Capacity, simtest.All[*corev1.PersistentVolume](w)[0].Spec.Capacity; said.Storage().Cmp(*has.Storage()) > 0 {
			t.Errorf("the claim says %s of a volume of %s", said.Storage(), has.Storage())
		}
	})
	claim = change(w, claim, func(c *corev1.PersistentVolumeClaim) {
		c.Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("3Gi")
	})
	simtest.Equal(t, "capacity", claim.Status.Capacity.Storage().String(), "3Gi")
	simtest.Equal(t, "conditions", len(claim.Status.Conditions), 0)
}

func lateClaim(w simtest.World) *corev1.PersistentVolumeClaim {
	simtest.Create(w, simtest.With(simtest.StorageClass("late"), func(c *storagev1.StorageClass) {
		c.VolumeBindingMode = new(storagev1.VolumeBindingWaitForFirstConsumer)
	}))
	return simtest.With(simtest.Claim("data"), func(c *corev1.PersistentVolumeClaim) { c.Spec.StorageClassName = new("late") })
}

func TestALateDiskStaysInItsZoneAndASharedVolumeDoesNot(t *testing.T) {
	for mode, moves := range map[corev1.PersistentVolumeAccessMode]bool{corev1.ReadWriteOnce: false, corev1.ReadWriteMany: true} {
		w, _ := start(t, 1)
		claim := lateClaim(w)
		claim.Spec.AccessModes[0] = mode
		simtest.Equal(t, "phase with no pod", settled(w, claim).Status.Phase, corev1.ClaimPending)
		pod := settled(w, mountingData())
		simtest.Equal(t, "ready", kind.PodReady(pod), true)
		change(w, nodeNamed(w, pod.Spec.NodeName), func(n *corev1.Node) { n.Spec.Unschedulable = true })
		send(w, sim.Deletion(pod))
		simtest.Equal(t, "moves with "+string(mode), kind.PodReady(settled(w, mountingData())), moves)
	}
}

func TestAClaimWhoseSelectedNodeIsGoneGetsAnother(t *testing.T) {
	w, _ := start(t, 1)
	claim := lateClaim(w)
	claim.Annotations = map[string]string{"volume.kubernetes.io/selected-node": "gone"}
	simtest.Create(w, claim)
	simtest.Equal(t, "ready", kind.PodReady(settled(w, mountingData())), true)
}

func TestAnEphemeralClaimComesAndGoesWithItsPod(t *testing.T) {
	for _, policy := range []metav1.DeletionPropagation{metav1.DeletePropagationBackground, metav1.DeletePropagationForeground} {
		w, _ := start(t, 1)
		pod := simtest.Pod("user")
		pod.Spec.Volumes = []corev1.Volume{{Name: "scratch", VolumeSource: corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{
			VolumeClaimTemplate: &corev1.PersistentVolumeClaimTemplate{Spec: lateClaim(w).Spec},
		}}}}
		pod = settled(w, pod)
		simtest.Equal(t, "ready", kind.PodReady(pod), true)
		simtest.Sequence(t, "claims", simtest.Names(simtest.All[*corev1.PersistentVolumeClaim](w)), "user-scratch")
		send(w, simtest.Propagated(pod, policy))
		left := w.Objects().Count(kind.Pod) + w.Objects().Count(kind.Claim) + w.Objects().Count(kind.Volume)
		simtest.Equal(t, "objects left after deletion in the "+string(policy), left, 0)
	}
}
