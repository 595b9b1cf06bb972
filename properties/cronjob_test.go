package properties_test

import (
	"context"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/squall/squall/properties"
)

func TestAControllerThatOwnsACronJobPasses(t *testing.T) {
	scratch := corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{
		VolumeClaimTemplate: &corev1.PersistentVolumeClaimTemplate{Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources: corev1.VolumeResourceRequirements{
				Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")},
			},
		}},
	}}
	s := copier(t, func(ctx context.Context, c client.Client, m *corev1.ConfigMap) (ctrl.Result, error) {
		if m.DeletionTimestamp != nil {
			return ctrl.Result{}, nil
		}
		cron := &batchv1.CronJob{ObjectMeta: metav1.ObjectMeta{Name: m.Name, Namespace: m.Namespace}}
		_, err := controllerutil.CreateOrUpdate(ctx, c, cron, func() error {
			if pod := &cron.Spec.JobTemplate.Spec.Template.Spec; len(pod.Containers) == 0 {
				pod.RestartPolicy, pod.Containers = corev1.RestartPolicyNever, []corev1.Container{{Name: "backup", Image: "backup:1"}}
				pod.Volumes = []corev1.Volume{{Name: "scratch", VolumeSource: scratch}}
			}
			cron.Spec.Schedule = "* * * * *"
			return ctrl.SetControllerReference(m, cron, c.Scheme())
		})
		return ctrl.Result{}, err
	})
	s.Runs = 2
	properties.Check(t, s)
}
