package cluster_test

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
)

func podWithClaimOn(name, node string) *corev1.Pod {
	pod := simtest.Pod(name)
	pod.Spec.NodeName = node
	pod.Spec.Volumes = []corev1.Volume{{Name: "v", VolumeSource: corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"},
	}}}
	return pod
}

// podWarning returns the message of a pod's Warning of some reason, or "".
func podWarning(w simtest.World, pod *corev1.Pod, reason string) string {
	for _, e := range simtest.All[*corev1.Event](w) {
		if e.InvolvedObject.UID == pod.UID && e.Reason == reason && e.Type == corev1.EventTypeWarning {
			return e.Message
		}
	}
	return ""
}

func isReadyNow(w simtest.World, pod *corev1.Pod) bool { return kind.PodReady(simtest.Current(w, pod)) }

func TestAReadWriteOnceVolumeServesOneNodeAtATime(t *testing.T) {
	w, _ := start(t, 1)
	claim := settled(w, simtest.Claim("data"))
	a, b := settled(w, podWithClaimOn("a", "node-1")), settled(w, podWithClaimOn("b", "node-1"))
	far := settled(w, podWithClaimOn("far", "node-2"))
	simtest.Equal(t, "both pods of one node are ready", kind.PodReady(a) && kind.PodReady(b), true)
	simtest.Equal(t, "reason", far.Status.ContainerStatuses[0].State.Waiting.Reason, "ContainerCreating")
	simtest.Equal(t, "event", podWarning(w, far, "FailedAttachVolume"),
		fmt.Sprintf("Multi-Attach error for volume %q Volume is already used by pod(s) a, b", claim.Spec.VolumeName))
	send(w, sim.Deletion(a))
	simtest.Equal(t, "ready while one is left", isReadyNow(w, far), false)
	w.Must(sim.Deletion(b))
	w.RunFor(15 * time.Second)
	simtest.Equal(t, "ready after both", isReadyNow(w, far), true)
}

func TestSomeVolumesServeEveryNode(t *testing.T) {
	for name, prepare := range map[string]func(simtest.World, *corev1.PersistentVolumeClaim){
		"ReadWriteMany": func(_ simtest.World, claim *corev1.PersistentVolumeClaim) {
			claim.Spec.AccessModes = append(claim.Spec.AccessModes, corev1.ReadWriteMany)
		},
		"a driver that does not attach": func(w simtest.World, _ *corev1.PersistentVolumeClaim) {
			simtest.Create(w, &storagev1.CSIDriver{
				ObjectMeta: metav1.ObjectMeta{Name: "storage.squall.example"},
				Spec:       storagev1.CSIDriverSpec{AttachRequired: new(false)},
			})
		},
		"a host path": func(w simtest.World, claim *corev1.PersistentVolumeClaim) {
			claim.Spec.StorageClassName = new("")
			simtest.Create(w, &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "disk"}, Spec: corev1.PersistentVolumeSpec{
				AccessModes: claim.Spec.AccessModes, Capacity: claim.Spec.Resources.Requests,
				PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/d"}},
			}})
		},
	} {
		w, _ := start(t, 1)
		claim := simtest.Claim("data")
		prepare(w, claim)
		settled(w, claim)
		settled(w, podWithClaimOn("a", "node-1"))
		simtest.Equal(t, name, kind.PodReady(settled(w, podWithClaimOn("b", "node-2"))), true)
	}
}

func TestAVolumeIsSlowToLeaveALostNode(t *testing.T) {
	for _, outOfService := range []bool{false, true} {
		w, c := start(t, 1)
		settled(w, simtest.Claim("data"))
		old, node := settled(w, podWithClaimOn("old", "node-1")), simtest.All[*corev1.Node](w)[0]
		simtest.Check(t, c.PowerOff(node.Name))
		w.Must(simtest.Graceful(old, 0))
		if outOfService {
			simtest.Edit(w, node, func(n *corev1.Node) {
				n.Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeOutOfService, Effect: corev1.TaintEffectNoExecute}}
			})
		} else {
			w.Must(sim.Deletion(node))
		}
		pod := simtest.Create(w, podWithClaimOn("new", "node-2"))
		w.RunFor(10 * time.Second)
		simtest.Equal(t, "ready at once", isReadyNow(w, pod), outOfService)
		began := w.Now()
		w.Settle(time.Minute, time.Hour)
		simtest.Equal(t, "ready once settled", isReadyNow(w, pod), true)
		simtest.Equal(t, "took six minutes", w.Now()-began > 6*time.Minute, !outOfService)
	}
}
