package cluster_test

import (
	"cmp"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
)

func newJob(spec batchv1.JobSpec) *batchv1.Job {
	policy := cmp.Or(spec.Template.Spec.RestartPolicy, corev1.RestartPolicyNever)
	spec.Template.Spec = simtest.Pod("work").Spec
	spec.Template.Spec.RestartPolicy = policy
	return &batchv1.Job{ObjectMeta: simtest.Meta("work"), Spec: spec}
}

func conditionsOf(job *batchv1.Job) (held []string) {
	for _, c := range job.Status.Conditions {
		if c.Status == corev1.ConditionTrue {
			held = append(held, string(c.Type)+" "+c.Reason)
		}
	}
	return held
}

func fails(*corev1.Pod) (time.Duration, bool)     { return time.Second, false }
func takesLong(*corev1.Pod) (time.Duration, bool) { return 1000 * time.Hour, true }

func TestAJobCountsEachPodOnceDespiteFailures(t *testing.T) {
	run := func(seed uint64, mode batchv1.CompletionMode) uint64 {
		w, c := start(t, seed)
		w.Intercept(func(call sim.Call, next func(sim.Call) (sim.Response, error)) (sim.Response, error) {
			response, err := next(call)
			if w.Rand("lost").Percent(20) {
				return sim.Response{}, apierrors.NewTimeoutError("the answer was lost", 1)
			}
			return response, err
		})
		most := int32(0)
		w.Objects().Subscribe(kind.Job, func(c sim.Change) { most = max(most, c.New.(*batchv1.Job).Status.Active) })
		job := simtest.Create(w, newJob(batchv1.JobSpec{Completions: new(int32(5)), Parallelism: new(int32(2)), CompletionMode: &mode}))
		w.RunFor(8 * time.Second)
		c.RebootControllers(time.Minute)
		w.Quiesce()
		job = simtest.Current(w, job)
		simtest.Sequence(t, "conditions", conditionsOf(job), "SuccessCriteriaMet CompletionsReached", "Complete CompletionsReached")
		simtest.Sequence(t, "succeeded, pods, and most at once", []int32{job.Status.Succeeded, int32(len(pods(w))), most}, 5, 5, 2)
		simtest.Equal(t, "all indexes listed", job.Status.CompletedIndexes == "0-4", mode == batchv1.IndexedCompletion)
		finished := pods(w)[0]
		send(w, sim.Deletion(finished))
		simtest.Equal(t, "a deleted pod kept", w.Has(finished), false)
		return w.Digest()
	}
	for seed := range uint64(20) {
		mode := []batchv1.CompletionMode{batchv1.NonIndexedCompletion, batchv1.IndexedCompletion}[seed%2]
		simtest.Equal(t, "digest of a replay", run(seed, mode), run(seed, mode))
	}
}

func TestAFailingJobBacksOffUntilItsLimit(t *testing.T) {
	w, c := start(t, 1)
	c.EndJobs(fails)
	var made []time.Duration
	w.Objects().Subscribe(kind.Pod, func(c sim.Change) {
		if c.Old == nil {
			made = append(made, w.Now())
		}
	})
	// The far deadline must not hold up the nearer retries.
	job := settled(w, newJob(batchv1.JobSpec{BackoffLimit: new(int32(3)), ActiveDeadlineSeconds: new(int64(86400))}))
	simtest.Sequence(t, "conditions", conditionsOf(job), "FailureTarget BackoffLimitExceeded", "Failed BackoffLimitExceeded")
	simtest.Equal(t, "failed", job.Status.Failed, 4)
	var gaps []time.Duration
	for i := 1; i < len(made); i++ {
		gaps = append(gaps, (made[i] - made[i-1]).Truncate(10*time.Second))
	}
	simtest.Sequence(t, "gaps between pods", gaps, 10*time.Second, 20*time.Second, 40*time.Second)
}

func TestRestartsInPlaceCountAgainstAJobsLimit(t *testing.T) {
	w, c := start(t, 1)
	c.EndJobs(fails)
	job := settled(w, newJob(batchv1.JobSpec{BackoffLimit: new(int32(2)), Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{RestartPolicy: corev1.RestartPolicyOnFailure}}}))
	simtest.Sequence(t, "conditions", conditionsOf(job), "FailureTarget BackoffLimitExceeded", "Failed BackoffLimitExceeded")
	simtest.Sequence(t, "pods", simtest.Names(pods(w)))
}

func TestSuspensionStopsAJobsPodsAndItsDeadline(t *testing.T) {
	w, c := start(t, 1)
	c.EndJobs(takesLong)
	job := settled(w, newJob(batchv1.JobSpec{ActiveDeadlineSeconds: new(int64(3600))}))
	change(w, job, func(j *batchv1.Job) { j.Spec.Suspend = new(true) })
	w.RunFor(2 * time.Hour)
	simtest.Sequence(t, "pods while suspended", simtest.Names(pods(w)))
	job = change(w, job, func(j *batchv1.Job) { j.Spec.Suspend = new(false) })
	simtest.Sequence(t, "active and failed", []int32{job.Status.Active, job.Status.Failed}, 1, 0)
	w.RunFor(time.Hour)
	simtest.Sequence(t, "conditions", conditionsOf(simtest.Current(w, job)), "FailureTarget DeadlineExceeded", "Failed DeadlineExceeded")
}

func TestAFinishedJobExpiresWithItsPods(t *testing.T) {
	w, _ := start(t, 1)
	job := settled(w, newJob(batchv1.JobSpec{TTLSecondsAfterFinished: new(int32(3600))}))
	w.RunFor(time.Hour)
	simtest.Equal(t, "kept", w.Has(job), false)
	simtest.Sequence(t, "pods", simtest.Names(pods(w)))
}

func TestADeletedJobReleasesItsRunningPods(t *testing.T) {
	for policy, left := range map[metav1.DeletionPropagation]int{metav1.DeletePropagationBackground: 0, metav1.DeletePropagationForeground: 0, metav1.DeletePropagationOrphan: 1} {
		w, c := start(t, 1)
		c.EndJobs(takesLong)
		send(w, simtest.Propagated(settled(w, newJob(batchv1.JobSpec{})), policy))
		simtest.Equal(t, "pods after "+string(policy), len(pods(w)), left)
		for _, pod := range pods(w) {
			simtest.Sequence(t, "finalizers", pod.Finalizers)
		}
	}
}
