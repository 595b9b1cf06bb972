// Package workload says what a user's workloads need, and why one is not ready.
package workload

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/squall/squall/sim/kind"
)

// Kinds that a pod can name.
var (
	PriorityClass = kind.Named("priorityclass")
	RuntimeClass  = kind.Named("runtimeclass")
)

var limitRanges = kind.Named("limitrange")

// PodSpec returns the spec of the pods that the cluster runs for an object, or nil if it runs none.
func PodSpec(o kind.Object) *corev1.PodSpec {
	if pod, ok := o.(*corev1.Pod); ok {
		return &pod.Spec
	}
	if template := templateOf(o); template != nil {
		return &template.Spec
	}
	return nil
}

func templateOf(o kind.Object) *corev1.PodTemplateSpec {
	switch o := o.(type) {
	case *batchv1.Job:
		return &o.Spec.Template
	case *batchv1.CronJob:
		return &o.Spec.JobTemplate.Spec.Template
	}
	return kind.Template(o)
}

// podLabels returns the labels of the pods that a workload asks for.
func podLabels(o kind.Object) labels.Set {
	if template := templateOf(o); template != nil {
		return template.Labels
	}
	return o.GetLabels()
}

// ToStart returns what a kubelet needs to start the pods of a workload. The claims that a StatefulSet makes are left out.
func ToStart(o kind.Object) []kind.Reference {
	spec := *PodSpec(o)
	if set, ok := o.(*appsv1.StatefulSet); ok {
		spec.Volumes = slices.DeleteFunc(slices.Clone(spec.Volumes), func(v corev1.Volume) bool {
			return slices.ContainsFunc(set.Spec.VolumeClaimTemplates, func(claim corev1.PersistentVolumeClaim) bool {
				return claim.Name == v.Name
			})
		})
	}
	references := kind.VolumeReferences(&spec)
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			references = append(references, kind.EnvReferences(&containers[i])...)
		}
	}
	return references
}

// ToAdmit returns what a real API server needs to accept a pod, less what every cluster has.
func ToAdmit(spec *corev1.PodSpec) (references []kind.Reference) {
	add := func(k *kind.Kind, name string, everywhere ...string) {
		if name != "" && !slices.Contains(everywhere, name) {
			references = append(references, kind.Reference{Kind: k, Name: name})
		}
	}
	add(kind.ServiceAccount, cmp.Or(spec.ServiceAccountName, spec.DeprecatedServiceAccount), "default")
	add(PriorityClass, spec.PriorityClassName, "system-cluster-critical", "system-node-critical")
	if spec.RuntimeClassName != nil {
		add(RuntimeClass, *spec.RuntimeClassName)
	}
	return references
}

// ClassOf returns the name of the storage class that a claim asks for, or "".
func ClassOf(claim *corev1.PersistentVolumeClaim) string {
	if claim.Spec.StorageClassName != nil {
		return *claim.Spec.StorageClassName
	}
	return claim.Annotations[corev1.BetaStorageClassAnnotation]
}
