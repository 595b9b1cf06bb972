package controllers

import (
	"errors"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

var cronJobs = controller{
	name: "cronjob-controller",
	kind: kind.CronJob,
	lags: true,
	sync: func(s session, o kind.Object) error { return syncCronJob(s, o.(*batchv1.CronJob)) },
	watch: func(v *view, q *queue) {
		watchOwned(v, q, kind.Job)
		v.onDeletion(func(uid types.UID) { delete(v.skips, uid) }, kind.CronJob)
	},
}

// cronSync is one pass over a CronJob.
type cronSync struct {
	session
	// cron has a status of its own.
	cron *batchv1.CronJob
	jobs []*batchv1.Job
}

func syncCronJob(s session, old *batchv1.CronJob) error {
	c := cronSync{session: s, cron: kind.ShallowCopy(old)}
	c.cron.Status.Active = slices.Clone(old.Status.Active)
	c.jobs = slices.DeleteFunc(sim.Only[*batchv1.Job](s.dependents(old)), func(job *batchv1.Job) bool {
		return !metav1.IsControlledBy(job, old)
	})
	if err := c.followJobs(); err != nil {
		return err
	}
	err := errors.Join(c.trimHistory(), c.startIfDue())
	if kind.Same(&c.cron.Status, &old.Status) {
		return err
	}
	return errors.Join(err, s.updateStatus(c.cron))
}

// followJobs takes the Jobs that have ended or gone off the active list, and notes the last success.
func (c *cronSync) followJobs() error {
	status := &c.cron.Status
	for _, job := range c.jobs {
		if done := job.Status.CompletionTime; done != nil && (status.LastSuccessfulTime == nil || status.LastSuccessfulTime.Before(done)) {
			status.LastSuccessfulTime = done
		}
	}
	var active []corev1.ObjectReference
	for _, ref := range status.Active {
		job := sim.Lookup[*batchv1.Job](c.Cache, ref.Namespace, ref.Name)
		if job == nil {
			// The cache may have yet to see it.
			_, err := c.get(sim.Key{Kind: kind.Job, Namespace: ref.Namespace, Name: ref.Name})
			if apierrors.IsNotFound(err) {
				continue
			}
			if err != nil {
				return err
			}
		}
		if job == nil || (job.UID == ref.UID && jobEnd(job) == nil) {
			active = append(active, ref)
		}
	}
	status.Active = active
	return nil
}

func (c *cronSync) trimHistory() error {
	return errors.Join(
		c.keepNewest(batchv1.JobComplete, *c.cron.Spec.SuccessfulJobsHistoryLimit),
		c.keepNewest(batchv1.JobFailed, *c.cron.Spec.FailedJobsHistoryLimit),
	)
}

func (c *cronSync) keepNewest(end batchv1.JobConditionType, limit int32) error {
	ended := slices.DeleteFunc(slices.Clone(c.jobs), func(job *batchv1.Job) bool { return jobCondition(job, end) == nil })
	slices.SortStableFunc(ended, func(a, b *batchv1.Job) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	for _, job := range ended[:max(0, len(ended)-int(limit))] {
		if kind.Terminating(job) {
			continue
		}
		if err := c.delete(job); err != nil {
			return err
		}
	}
	return nil
}

// allowedStart returns the time for which a Job is due and may be started, or zero.
func (c *cronSync) allowedStart() time.Time {
	spec := &c.cron.Spec
	forbidden := spec.ConcurrencyPolicy == batchv1.ForbidConcurrent && len(c.cron.Status.Active) > 0
	if kind.Terminating(c.cron) || *spec.Suspend || forbidden {
		return time.Time{}
	}
	return c.dueStart()
}

func (c *cronSync) startIfDue() error {
	spec, status := &c.cron.Spec, &c.cron.Status
	at := c.allowedStart()
	if at.IsZero() {
		return nil
	}
	for spec.ConcurrencyPolicy == batchv1.ReplaceConcurrent && len(status.Active) > 0 {
		ref := status.Active[0]
		if err := c.delete(&batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name, UID: ref.UID}}); err != nil {
			return err
		}
		status.Active = status.Active[1:]
	}
	job, err := c.createJob(at)
	if job == nil {
		return err
	}
	status.LastScheduleTime = new(metav1.NewTime(at.UTC()))
	if !slices.ContainsFunc(status.Active, func(ref corev1.ObjectReference) bool { return ref.UID == job.UID }) {
		status.Active = append(status.Active, corev1.ObjectReference{
			APIVersion: batchv1.SchemeGroupVersion.String(), Kind: kind.Job.Kind,
			Namespace: job.Namespace, Name: job.Name, UID: job.UID, ResourceVersion: job.ResourceVersion,
		})
	}
	return nil
}

// createJob names the Job for its minute, so that a second attempt finds the first. It returns nil if another's has the name.
func (c *cronSync) createJob(at time.Time) (*batchv1.Job, error) {
	template := c.cron.Spec.JobTemplate.DeepCopy()
	wanted := &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: c.cron.Namespace, Name: fmt.Sprint(c.cron.Name, "-", at.Unix()/60), Labels: template.Labels,
			Annotations:     with(template.Annotations, batchv1.CronJobScheduledTimestampAnnotation, at.Format(time.RFC3339)),
			OwnerReferences: controlledBy(c.cron),
		},
		Spec: template.Spec,
	}
	job, err := write(c.session, sim.VerbCreate, wanted)
	switch {
	case err == nil:
		return job, nil
	case apierrors.IsAlreadyExists(err):
		earlier, err := c.get(sim.KeyOf(wanted))
		if err != nil || !metav1.IsControlledBy(earlier, c.cron) {
			return nil, err
		}
		return earlier.(*batchv1.Job), nil
	case !namespaceIsGoing(err):
		c.warn(c.cron, failedCreate, "Error creating job: "+err.Error())
	}
	return nil, err
}
