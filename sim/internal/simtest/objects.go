package simtest

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim/kind"
)

// With returns a changed copy of an object.
func With[T kind.Object](o T, change func(T)) T {
	o = o.DeepCopyObject().(T)
	change(o)
	return o
}

// Meta names an object in the namespace "default".
func Meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name}
}

// Namespace returns a namespace.
func Namespace(name string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

// ConfigMap returns a config map in which "key" is "value".
func ConfigMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: Meta(name), Data: map[string]string{"key": "value"}}
}

// Pod returns a pod with one container, whose image is "app:1" and whose command is "app".
func Pod(name string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: Meta(name), Spec: template(name).Spec}
}

// Service returns a service with one port.
func Service(name string, of corev1.ServiceType) *corev1.Service {
	return &corev1.Service{ObjectMeta: Meta(name), Spec: corev1.ServiceSpec{Type: of, Ports: []corev1.ServicePort{{Port: 80}}}}
}

// Claim returns a claim for 1Gi.
func Claim(name string) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{ObjectMeta: Meta(name), Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
	}}
}

// StorageClass returns a class that provisions volumes.
func StorageClass(name string) *storagev1.StorageClass {
	return &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: name}, Provisioner: "storage.squall.example"}
}

// StatefulSet returns a set of pods like [Pod], labelled app=name.
func StatefulSet(name string, replicas int32) *appsv1.StatefulSet {
	return &appsv1.StatefulSet{ObjectMeta: Meta(name), Spec: appsv1.StatefulSetSpec{Replicas: &replicas, Selector: selector(name), Template: template(name)}}
}

// Deployment returns a deployment of pods like [Pod], labelled app=name.
func Deployment(name string, replicas int32) *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: Meta(name), Spec: appsv1.DeploymentSpec{Replicas: &replicas, Selector: selector(name), Template: template(name)}}
}

// DaemonSet returns a set of pods like [Pod], labelled app=name.
func DaemonSet(name string) *appsv1.DaemonSet {
	return &appsv1.DaemonSet{ObjectMeta: Meta(name), Spec: appsv1.DaemonSetSpec{Selector: selector(name), Template: template(name)}}
}

func selector(name string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}}
}

func template(name string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": name}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app:1", Command: []string{"app"}}}},
	}
}
