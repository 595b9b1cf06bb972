package ignored

import (
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestNotesOnObjectsCountEachOnceAndLeaveOutDefaults(t *testing.T) {
	deployment := func(name string) *appsv1.Deployment {
		d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: name}}
		d.Spec.ProgressDeadlineSeconds = new(int32(600))
		d.Spec.Template.Spec = corev1.PodSpec{
			SchedulerName: corev1.DefaultSchedulerName, Priority: new(int32), Affinity: &corev1.Affinity{},
			Tolerations: []corev1.Toleration{{Key: corev1.TaintNodeNotReady, TolerationSeconds: new(int64(300))}},
			Containers: []corev1.Container{{ImagePullPolicy: corev1.PullAlways, Lifecycle: &corev1.Lifecycle{
				PostStart: &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{"/warm-up"}}},
				PreStop:   &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{"/bin/sh", "-c", "sleep 5"}}},
			}}},
		}
		return d
	}
	got := In(deployment("a"), deployment("a"), deployment("b"), &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Name: "c"}}, &corev1.Secret{})
	want := []string{
		"deployment/a: lifecycle.postStart.exec.command is not modelled: only a hook's sleeping takes time, and no hook fails (2 places)",
		"ingress/c: Ingress is only stored: the simulated cluster does not act on it",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
