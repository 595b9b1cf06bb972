package tracetest

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// NameLabel holds the name of an object's application.
const NameLabel = "app.kubernetes.io/name"

// Named returns the metadata of an object of the application web.
func Named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Namespace: Namespace, Labels: map[string]string{NameLabel: "web"}}
}

// Under is [Named] for an object that another controls.
func Under(parent kind.Object, name string) metav1.ObjectMeta {
	meta := Named(name)
	meta.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(parent, kind.Of(parent).GroupVersionKind)}
	return meta
}

// AddSet has the subject create the StatefulSet web.
func (t *Trace) AddSet(replicas int, claimTemplate string) {
	Add(t, Subject, &appsv1.StatefulSet{ObjectMeta: Named("web"), Spec: appsv1.StatefulSetSpec{
		Replicas: new(int32(replicas)), VolumeClaimTemplates: []corev1.PersistentVolumeClaim{{ObjectMeta: Named(claimTemplate)}},
	}})
}

// AddPod adds a ready pod of the StatefulSet, and its claim if that is not there.
func (t *Trace) AddPod(name, claim string) {
	t.AddPodOf(Get[*appsv1.StatefulSet](t, "web"), name, claim)
}

// AddPodOf is [Trace.AddPod] for any workload. An empty claim gives a pod with none.
func (t *Trace) AddPodOf(workload kind.Object, name, claim string) {
	pod := &corev1.Pod{ObjectMeta: Under(workload, name), Spec: corev1.PodSpec{NodeName: "node-1"}}
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	if claim != "" {
		source := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}
		pod.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: source}}}
	}
	if claim != "" && Get[*corev1.PersistentVolumeClaim](t, claim) == nil {
		Add(t, Cluster, &corev1.PersistentVolumeClaim{ObjectMeta: Named(claim)})
	}
	Add(t, Cluster, pod)
}

// Roll changes the StatefulSet's pod template.
func (t *Trace) Roll(by sim.Identity) {
	Edit(t, by, "web", func(s *appsv1.StatefulSet) { s.Spec.Template.Spec.Hostname += "x" })
}

// ScaleSet changes the StatefulSet's replicas.
func (t *Trace) ScaleSet(by sim.Identity, replicas int32) {
	Edit(t, by, "web", func(s *appsv1.StatefulSet) { s.Spec.Replicas = &replicas })
}
