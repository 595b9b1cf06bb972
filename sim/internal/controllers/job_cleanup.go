package controllers

import (
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// jobPodReleaser stops tracking the pods that no Job is going to count.
var jobPodReleaser = controller{
	name:     "job-pod-releaser",
	kind:     kind.Pod,
	concerns: tracked,
	sync: func(s session, pod kind.Object) error {
		if job := s.jobOf(pod); !tracked(pod) || (job != nil && jobEnd(job) == nil) {
			return nil
		}
		return s.removeFinalizer(pod, batchv1.JobTrackingFinalizer)
	},
	watch: func(v *view, q *queue) {
		v.Subscribe(kind.Job, func(c sim.Change) {
			if c.New == nil || jobEnd(c.New.(*batchv1.Job)) != nil {
				for _, pod := range sim.Only[*corev1.Pod](v.dependents(c.Object())) {
					q.addObject(pod)
				}
			}
		})
	},
}

// jobExpiry deletes a Job that has been finished for as long as it asks to be kept.
var jobExpiry = controller{
	name: "ttl-after-finished-controller",
	kind: kind.Job,
	sync: func(s session, o kind.Object) error {
		job := o.(*batchv1.Job)
		end, ttl := jobEnd(job), job.Spec.TTLSecondsAfterFinished
		if end == nil || ttl == nil || kind.Terminating(job) || !s.reached(end.LastTransitionTime.Add(seconds(int64(*ttl))), job) {
			return nil
		}
		return s.deleteWith(job, new(metav1.DeletePropagationForeground))
	},
}
