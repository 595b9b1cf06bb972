package workload

import (
	"maps"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

const noProvisioner = "kubernetes.io/no-provisioner"

// ofPod returns why a pod is not ready. It never returns nil.
func (s Survey) ofPod(pod *corev1.Pod) *Trouble {
	if kind.Terminating(pod) {
		return s.Undeleted(pod)
	}
	if t := s.ofReferences(pod.Namespace, ToStart(pod)); t != nil {
		return t
	}
	if t := s.ofPlace(pod); t != nil {
		return t
	}
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		for _, end := range []*corev1.ContainerStateTerminated{c.State.Terminated, c.LastTerminationState.Terminated} {
			if !c.Ready && end != nil && end.Message != "" {
				return trouble(Manifest, "container %s of pod/%s ends with: %s", c.Name, pod.Name, end.Message)
			}
		}
	}
	return s.ofKubelet(pod)
}

// ofKubelet returns what a pod's status and Events say, once it has a node and all that it refers to.
func (s Survey) ofKubelet(pod *corev1.Pod) *Trouble {
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		waiting := c.State.Waiting
		if waiting != nil && waiting.Message != "" {
			return trouble(Manifest, "container %s of pod/%s is in %s: %s", c.Name, pod.Name, waiting.Reason, waiting.Message)
		}
	}
	ready := kind.PodCondition(pod, corev1.ContainersReady)
	switch {
	case pod.Status.Reason == batchv1.JobReasonDeadlineExceeded:
		return trouble(Unmodelled, "it ran past its deadline, but how long its containers take is made up")
	case pod.Status.Reason != "":
		return trouble(Manifest, "%s", failure(pod))
	case len(pod.Spec.ReadinessGates) > 0 && ready != nil && ready.Status == corev1.ConditionTrue:
		return trouble(Unmodelled, "the program that sets the readiness gate %s does not run", pod.Spec.ReadinessGates[0].ConditionType)
	}
	reasons := []string{"Unhealthy"}
	if pod.Status.Phase == corev1.PodPending {
		reasons = []string{"FailedAttachVolume", "FailedMount"}
	}
	if e := s.warning(pod, reasons...); e != nil {
		t := trouble(Manifest, "pod/%s is %s, with %s: %s", pod.Name, pod.Status.Phase, e.Reason, e.Message)
		t.ByPlacement = e.Reason == "FailedAttachVolume"
		return t
	}
	return vague(Manifest, "pod/%s is %s, and not ready", pod.Name, pod.Status.Phase)
}

// warning returns an object's Event for the first of some reasons that it has one for, or nil.
func (s Survey) warning(o kind.Object, reasons ...string) (latest *corev1.Event) {
	for _, reason := range reasons {
		for _, e := range sim.Only[*corev1.Event](s.objects.List(kind.Event)) {
			isLater := latest == nil || latest.LastTimestamp.Before(&e.LastTimestamp)
			if e.InvolvedObject.UID == o.GetUID() && e.Reason == reason && isLater {
				latest = e
			}
		}
		if latest != nil {
			break
		}
	}
	return latest
}

// ofReferences returns the worst trouble among the objects that a pod needs, or nil.
func (s Survey) ofReferences(namespace string, references []kind.Reference) (worst *Trouble) {
	for _, reference := range references {
		t := s.ofReference(namespace, reference)
		if t != nil && (worst == nil || t.Origin < worst.Origin) {
			worst = t
		}
	}
	return worst
}

func (s Survey) ofReference(namespace string, reference kind.Reference) *Trouble {
	key := sim.Key{Kind: reference.Kind, Name: reference.Name}
	if reference.Kind.Namespaced {
		key.Namespace = namespace
	}
	o := s.objects.Get(key)
	claim, isClaim := o.(*corev1.PersistentVolumeClaim)
	hadIt := func(earlier kind.Object) bool { return reference.Problem(earlier) == "" }
	switch problem := reference.Problem(o); {
	case s.deleted[key] && (o == nil || isClaim):
		return trouble(Step, "a step deleted a %s that a pod needs", key.Kind)
	case isClaim:
		return s.ofClaim(claim)
	case problem == "":
		return nil
	case o == nil && s.later[key]:
		return trouble(Step, "no step has yet applied a %s that a pod needs", key.Kind)
	case o == nil && s.lostItsMaker(key):
		return trouble(Step, "a step deleted the statefulset whose claim a pod needs")
	case o == nil:
		return trouble(Manifest, "%s", problem)
	case slices.ContainsFunc(s.edited[key], hadIt):
		return trouble(Step, "a step removed a key of a %s that a pod needs", key.Kind)
	case isFilledLater(o):
		return trouble(Unmodelled, "%s is for a program to fill in, and containers run no code", key)
	default:
		return &Trouble{Origin: Manifest, Cause: problem, Involves: []kind.Object{o}}
	}
}

// isFilledLater knows the usual signs of an object that is declared so that a program can write to it.
func isFilledLater(o kind.Object) bool {
	switch o := o.(type) {
	case *corev1.Secret:
		return len(o.Data) == 0 || o.Type == corev1.SecretTypeServiceAccountToken
	case *corev1.ConfigMap:
		marks := slices.AppendSeq(slices.Collect(maps.Keys(o.Labels)), maps.Keys(o.Annotations))
		return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(mark, "inject") })
	}
	return false
}

func (s Survey) ofClaim(claim *corev1.PersistentVolumeClaim) *Trouble {
	if claim.Status.Phase == corev1.ClaimBound {
		return nil
	}
	key, className := sim.KeyOf(claim), ClassOf(claim)
	classKey := sim.Key{Kind: kind.StorageClass, Name: className}
	class, _ := s.objects.Get(classKey).(*storagev1.StorageClass)
	forClaim := func(volume *corev1.PersistentVolume) bool {
		return volume.Name == claim.Spec.VolumeName || (claim.Spec.VolumeName == "" && volume.Spec.StorageClassName == className)
	}
	volumes := slices.DeleteFunc(sim.Only[*corev1.PersistentVolume](s.objects.List(kind.Volume)),
		func(volume *corev1.PersistentVolume) bool { return !forClaim(volume) })
	wasReleased := func(volume *corev1.PersistentVolume) bool {
		ref := volume.Spec.ClaimRef
		return ref != nil && volume.Status.Phase == corev1.VolumeReleased &&
			s.released[sim.Key{Kind: kind.Claim, Namespace: ref.Namespace, Name: ref.Name}]
	}
	byHand := className == "" || claim.Spec.VolumeName != "" || (class != nil && class.Provisioner == noProvisioner)
	switch {
	case slices.ContainsFunc(s.volumes, forClaim) && (byHand || class == nil):
		return trouble(Step, "a step deleted a persistentvolume that a pod needs")
	case slices.ContainsFunc(volumes, wasReleased) || (s.released[key] && len(volumes) == 0 && (byHand || class == nil)):
		return trouble(Step, "a step deleted a claim, whose volume cannot be bound again")
	case s.deleted[classKey] || (claim.Spec.StorageClassName == nil && s.deletedAny(kind.StorageClass)):
		return trouble(Step, "a step deleted a storageclass that a pod needs")
	case s.later[classKey]:
		return trouble(Step, "no step has yet applied a storageclass that a pod needs")
	case len(volumes) == 0 && byHand:
		return trouble(Unmodelled, "%s needs a volume that is made by hand, or by a program that does not run", key)
	case class != nil && *class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer:
		return nil // The scheduler says why it has not been bound.
	case s.warning(claim, "ProvisioningFailed") != nil && class != nil:
		return &Trouble{Origin: Manifest, Cause: key.String() + ": " + s.warning(claim, "ProvisioningFailed").Message, Involves: []kind.Object{claim}}
	case len(volumes) == 0 && class == nil:
		return &Trouble{Origin: Manifest, Cause: key.String() + " asks for " + classKey.String() + ", which is not there", Involves: []kind.Object{claim}}
	}
	return &Trouble{Origin: Manifest, Cause: "no free volume suits " + key.String(), Involves: []kind.Object{claim}}
}
