package cluster_test

import (
	"fmt"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
)

func onExitCode(action batchv1.PodFailurePolicyAction, code int32) *batchv1.PodFailurePolicy {
	return &batchv1.PodFailurePolicy{Rules: []batchv1.PodFailurePolicyRule{{
		Action: action, OnExitCodes: &batchv1.PodFailurePolicyOnExitCodesRequirement{Operator: "In", Values: []int32{code}},
	}}}
}

func evict(w simtest.World, pod *corev1.Pod) error {
	r := simtest.On(sim.VerbCreate, pod)
	r.Subresource, r.Object = "eviction", &policyv1.Eviction{ObjectMeta: simtest.Meta(pod.Name)}
	return w.Try(r)
}

func TestAnExitCodeFailsAJobOnlyIfItsRuleMatches(t *testing.T) {
	w, c := start(t, 1)
	c.EndJobs(fails)
	job := settled(w, newJob(batchv1.JobSpec{PodFailurePolicy: onExitCode("FailJob", 1)}))
	simtest.Equal(t, "failed", job.Status.Failed, 1)
	simtest.Sequence(t, "warnings", warningsOn(w, kind.Job), "PodFailurePolicy: Container app for pod default/"+pods(w)[0].Name+
		" failed with exit code 1 matching FailJob rule at index 0")

	w, c = start(t, 1)
	c.EndJobs(fails)
	job = settled(w, newJob(batchv1.JobSpec{PodFailurePolicy: onExitCode("FailJob", 42), BackoffLimit: new(int32(2))}))
	simtest.Equal(t, "failed", job.Status.Failed, 3)
	simtest.Sequence(t, "warnings", warningsOn(w, kind.Job), "BackoffLimitExceeded: Job has reached the specified backoff limit")
}

func TestAJobMayIgnoreAnEvictionAndReplacesThePodOnceItHasEnded(t *testing.T) {
	w, c := start(t, 1)
	c.EndJobs(takesLong)
	c.IgnoreSIGTERM(func(*corev1.Pod) {})
	job := settled(w, newJob(batchv1.JobSpec{BackoffLimit: new(int32), PodFailurePolicy: &batchv1.PodFailurePolicy{
		Rules: []batchv1.PodFailurePolicyRule{{
			Action: "Ignore", OnPodConditions: []batchv1.PodFailurePolicyOnPodConditionsPattern{{Type: corev1.DisruptionTarget}},
		}},
	}}))
	simtest.Check(t, evict(w, pods(w)[0]))
	w.RunFor(25 * time.Second)
	simtest.Equal(t, "pods in the grace period", len(pods(w)), 1)
	w.Quiesce()
	status := simtest.Current(w, job).Status
	simtest.Sequence(t, "active and failed", []int32{status.Active, status.Failed}, 1, 0)
}

func TestIndexesFailAndSucceedApart(t *testing.T) {
	for _, c := range []struct {
		spec batchv1.JobSpec
		want string
	}{
		{batchv1.JobSpec{BackoffLimitPerIndex: new(int32(2))}, "Failed FailedIndexes, done 0,2, lost 1, failures 3"},
		{batchv1.JobSpec{BackoffLimitPerIndex: new(int32(2)), PodFailurePolicy: onExitCode("FailIndex", 1)},
			"Failed FailedIndexes, done 0,2, lost 1, failures 1"},
		{batchv1.JobSpec{BackoffLimitPerIndex: new(int32), MaxFailedIndexes: new(int32)},
			"Failed MaxFailedIndexesExceeded, done 0, lost 1, failures 2"},
		{batchv1.JobSpec{
			BackoffLimitPerIndex: new(int32(2)),
			SuccessPolicy:        &batchv1.SuccessPolicy{Rules: []batchv1.SuccessPolicyRule{{SucceededIndexes: new("0")}}},
		}, "Complete SuccessPolicy, done 0, lost , failures 0"},
	} {
		w, cluster := start(t, 1)
		cluster.IgnoreSIGTERM(func(*corev1.Pod) {})
		cluster.EndJobs(func(pod *corev1.Pod) (time.Duration, bool) {
			index := pod.Annotations[batchv1.JobCompletionIndexAnnotation]
			return map[string]time.Duration{"0": time.Second, "1": 2 * time.Minute, "2": 5 * time.Minute}[index], index != "1"
		})
		c.spec.CompletionMode, c.spec.Completions, c.spec.Parallelism = new(batchv1.IndexedCompletion), new(int32(3)), new(int32(3))
		job := settled(w, newJob(c.spec))
		s := job.Status
		got := fmt.Sprintf("%s, done %s, lost %s, failures %d", conditionsOf(job)[1], s.CompletedIndexes, *s.FailedIndexes, s.Failed)
		simtest.Equal(t, "end", got, c.want)
	}
}
