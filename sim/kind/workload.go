package kind

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

// Template returns the pod template of a workload, or nil for any other object.
func Template(o Object) *corev1.PodTemplateSpec {
	switch o := o.(type) {
	case *appsv1.StatefulSet:
		return &o.Spec.Template
	case *appsv1.Deployment:
		return &o.Spec.Template
	case *appsv1.DaemonSet:
		return &o.Spec.Template
	case *appsv1.ReplicaSet:
		return &o.Spec.Template
	}
	return nil
}

// Replicas returns the address of a workload's replica count, or nil if the object cannot be scaled.
func Replicas(o Object) **int32 {
	switch o := o.(type) {
	case *appsv1.StatefulSet:
		return &o.Spec.Replicas
	case *appsv1.Deployment:
		return &o.Spec.Replicas
	case *appsv1.ReplicaSet:
		return &o.Spec.Replicas
	}
	return nil
}
