package properties_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/squall/squall/properties"
)

// scheduler runs a Job in each minute for which it is due, with a time to live. It deletes the one before, done or not.
func scheduler(t *testing.T, schedule string, isDue func(*corev1.ConfigMap) bool) properties.Subject {
	s := copier(t, func(ctx context.Context, c client.Client, m *corev1.ConfigMap) (ctrl.Result, error) {
		if m.DeletionTimestamp != nil || !isDue(m) {
			return ctrl.Result{}, nil
		}
		minute := time.Now().Truncate(time.Minute)
		job := func(at time.Time) *batchv1.Job {
			return &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(m.Name, "-", at.Unix()), Namespace: m.Namespace}}
		}
		next := job(minute)
		next.Spec.TTLSecondsAfterFinished = new(int32(90))
		next.Spec.Template.Spec = corev1.PodSpec{
			RestartPolicy: corev1.RestartPolicyNever, Containers: []corev1.Container{{Name: "backup", Image: "backup:1"}},
		}
		err := ctrl.SetControllerReference(m, next, c.Scheme())
		if err == nil {
			err = client.IgnoreAlreadyExists(c.Create(ctx, next))
		}
		if err == nil {
			background := client.PropagationPolicy(metav1.DeletePropagationBackground)
			err = client.IgnoreNotFound(c.Delete(ctx, job(minute.Add(-time.Minute)), background))
		}
		if err != nil {
			return ctrl.Result{}, err
		}
		return ctrl.Result{RequeueAfter: max(time.Until(minute.Add(time.Minute)), time.Second)}, nil
	})
	s.Objects[0].(*corev1.ConfigMap).Data["schedule"] = schedule
	return s
}

func always(*corev1.ConfigMap) bool { return true }

func TestAControllerThatKeepsAScheduleForEverPasses(t *testing.T) {
	s := scheduler(t, "* * * * *", always)
	s.Runs = 6
	summary, err := properties.Explore(t, s)
	must(t, err)
	if summary.Checked["same-end-state"].Judged == 0 {
		t.Errorf("no end was compared: %+v", summary.Checked)
	}
}

func TestJobsForEverWithNoScheduleAreStillRestless(t *testing.T) {
	s := scheduler(t, "", always)
	s.Patience = 3 * time.Minute
	cluster := start(t, s)
	mustSay(t, cluster.Do("create configmap/a", "settle"), "VIOLATION of")
}

func TestScheduledWorkThatStopsIsFound(t *testing.T) {
	// It takes an object that is older than its process for one that it has dealt with.
	var started time.Time
	s := scheduler(t, "* * * * *", func(m *corev1.ConfigMap) bool { return !m.CreationTimestamp.Time.Before(started) })
	setUp := s.Setup
	s.Setup = func(m ctrl.Manager) error {
		started = time.Now().Truncate(time.Second)
		return setUp(m)
	}
	s.Steps = nil
	mustFind(t, s, "same-end-state", "the scheduled work of configmap/a ends as stopped, but as going on with no faults")
}

func TestARoundThatIsDoneAgainAndAgainIsChurn(t *testing.T) {
	s := scheduler(t, "* * * * *", always)
	setUp := s.Setup
	// Another controller keeps no history, and so the first forgets what it has done.
	s.Setup = func(m ctrl.Manager) error {
		c := m.GetClient()
		sweep := func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
			job, owner := &batchv1.Job{}, source("a", "")
			if err := c.Get(ctx, request.NamespacedName, job); err != nil || job.Status.CompletionTime == nil {
				return ctrl.Result{}, client.IgnoreNotFound(err)
			}
			err := client.IgnoreNotFound(c.Delete(ctx, job, client.PropagationPolicy(metav1.DeletePropagationBackground)))
			note := fmt.Appendf(nil, `{"metadata": {"annotations": {"last": %q}}}`, job.UID)
			return ctrl.Result{}, errors.Join(err, c.Patch(ctx, owner, client.RawPatch(types.MergePatchType, note)))
		}
		return errors.Join(setUp(m), ctrl.NewControllerManagedBy(m).For(&batchv1.Job{}).Complete(reconcile.Func(sweep)))
	}
	mustSay(t, start(t, s).Do("create configmap/a", "wait 1m"), "VIOLATION of no-churn", "was deleted and created again")
}
