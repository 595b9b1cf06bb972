package invariant

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// endsJobTimer reports whether a change is the end of a wait that a Job's own spec asks for, which may be
// longer than the world takes to settle: its time to live, its deadline, or its back-off.
func endsJobTimer(objects *sim.Cache, c sim.Change, by sim.Identity) bool {
	if by.Role != sim.Cluster {
		return false
	}
	switch o := c.Object().(type) {
	case *batchv1.Job:
		if c.BeginsDeletion() {
			return o.Spec.TTLSecondsAfterFinished != nil
		}
		return o.Spec.ActiveDeadlineSeconds != nil && c.Op == sim.Modified
	case *corev1.Pod:
		job := sim.Lookup[*batchv1.Job](objects, o.Namespace, o.Labels[batchv1.JobNameLabel])
		return c.Op == sim.Added && job != nil && job.Status.Failed > 0
	}
	return false
}

// followsSchedule reports whether a change is of a CronJob, or of one of its Jobs.
func followsSchedule(c sim.Change) bool {
	ref := metav1.GetControllerOfNoCopy(c.Object())
	return c.Kind == kind.CronJob || (c.Kind == kind.Job && ref != nil && ref.Kind == kind.CronJob.Kind)
}

// timesOut reports whether a change ends a Deployment's progress deadline. The world may settle before a very long one.
func timesOut(c sim.Change) bool {
	timedOut := func(o kind.Object) bool {
		d, ok := o.(*appsv1.Deployment)
		return ok && slices.ContainsFunc(d.Status.Conditions, func(c appsv1.DeploymentCondition) bool {
			return c.Reason == "ProgressDeadlineExceeded"
		})
	}
	return timedOut(c.New) && !timedOut(c.Old)
}
