package node

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/event"
	"github.com/squall/squall/sim/kind"
)

// mountVolumes reports whether all of a pod's volumes are ready, and otherwise warns of the first that is not.
// Each volume is attached whatever becomes of the others.
func (p *podWorker) mountVolumes(pod *corev1.Pod) bool {
	var unattached, unmounted string
	for i := range pod.Spec.Volumes {
		volume, problem := p.source(pod, i)
		if unmounted == "" {
			unmounted = problem
		}
		if problem = p.attach(pod, volume); unattached == "" {
			unattached = problem
		}
	}
	p.node.unmounted.set(p, unmounted != "")
	p.node.attachments.waiting.set(p, unattached != "")
	if unmounted != "" {
		event.Warn(p.actor, pod, "FailedMount", unmounted)
	}
	if unattached != "" {
		event.Warn(p.actor, pod, "FailedAttachVolume", unattached)
	}
	return unmounted == "" && unattached == ""
}

// attach returns why a volume, which may be nil, cannot be attached yet.
func (p *podWorker) attach(pod *corev1.Pod, volume *corev1.PersistentVolume) string {
	if volume == nil || !isExclusive(p.node.world.Objects(), volume) {
		return ""
	}
	obstacle := p.node.attachments.attach(pod, volume)
	if obstacle == nil {
		return ""
	}
	p.await(p.node.attachments.forcedAt(obstacle))
	return obstacle.multiAttachError(volume.Name)
}

// source returns the PersistentVolume behind one of a pod's volumes, if there is one, or why it cannot be mounted.
func (p *podWorker) source(pod *corev1.Pod, i int) (*corev1.PersistentVolume, string) {
	objects, name := p.node.world.Objects(), pod.Spec.Volumes[i].Name
	switch v := &pod.Spec.Volumes[i]; {
	case v.PersistentVolumeClaim != nil:
		return boundVolume(objects, pod, v, v.PersistentVolumeClaim.ClaimName)
	case v.Ephemeral != nil:
		return boundVolume(objects, pod, v, pod.Name+"-"+name)
	case v.ConfigMap == nil && v.Secret == nil && v.Projected == nil:
		return nil, ""
	}
	for _, r := range kind.VolumeReferences(&corev1.PodSpec{Volumes: pod.Spec.Volumes[i : i+1]}) {
		o := objects.Get(sim.Key{Kind: r.Kind, Namespace: pod.Namespace, Name: r.Name})
		problem := r.Problem(o)
		switch {
		case problem == "":
			continue
		case o != nil && r.Kind == kind.ConfigMap:
			problem = "configmap references non-existent config key: " + r.Key
		case o != nil:
			problem = "references non-existent secret key: " + r.Key
		}
		return nil, fmt.Sprintf("MountVolume.SetUp failed for volume %q : %s", name, problem)
	}
	return nil, ""
}

func boundVolume(objects *sim.Cache, pod *corev1.Pod, v *corev1.Volume, claimName string) (*corev1.PersistentVolume, string) {
	var problem string
	switch claim := sim.Lookup[*corev1.PersistentVolumeClaim](objects, pod.Namespace, claimName); {
	case claim == nil:
		problem = fmt.Sprintf("failed to fetch PVC from API server: persistentvolumeclaims %q not found", claimName)
	case v.Ephemeral != nil && !metav1.IsControlledBy(claim, pod):
		problem = fmt.Sprintf("PVC %s/%s was not created for pod %[1]s/%[3]s (pod is not owner)", pod.Namespace, claimName, pod.Name)
	case claim.Status.Phase != corev1.ClaimBound:
		problem = "PVC is not bound"
	default:
		return sim.Lookup[*corev1.PersistentVolume](objects, "", claim.Spec.VolumeName), ""
	}
	return nil, fmt.Sprintf("Unable to attach or mount volumes: unmounted volumes=[%s], unattached volumes=[], "+
		"failed to process volumes=[%[1]s]: error processing PVC %s/%s: %s", v.Name, pod.Namespace, claimName, problem)
}
