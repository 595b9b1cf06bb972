package controllers

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim/kind"
)

// tracked reports whether a pod is held until its Job has counted it.
func tracked(pod kind.Object) bool {
	return slices.Contains(pod.GetFinalizers(), batchv1.JobTrackingFinalizer)
}

// outcome returns the phase that a pod counts as having ended in, or nothing if it has not ended.
func outcome(job *batchv1.Job, pod *corev1.Pod) corev1.PodPhase {
	switch {
	case kind.PodFinished(pod):
		return pod.Status.Phase
	case !kind.Terminating(pod):
	case *job.Spec.PodReplacementPolicy != batchv1.Failed || jobCondition(job, batchv1.JobFailureTarget) != nil:
		return corev1.PodFailed
	}
	return ""
}

// tally counts each ended pod once: it is listed as uncounted while it is tracked, and added to a counter when it no longer is.
func tally(job *batchv1.Job, pods []*corev1.Pod) {
	status := &job.Status
	status.Active = count(pods, active)
	status.Ready = new(count(pods, func(pod *corev1.Pod) bool { return active(pod) && kind.PodReady(pod) }))
	status.Terminating = new(count(pods, func(pod *corev1.Pod) bool { return kind.Terminating(pod) && !kind.PodFinished(pod) }))

	before, after := cmp.Or(status.UncountedTerminatedPods, &batchv1.UncountedTerminatedPods{}), &batchv1.UncountedTerminatedPods{}
	if retriesByIndex(job) && verdict(job) == nil {
		failIndexes(job, pods)
	}
	var finished []*corev1.Pod
	last := lastFailuresOf(job, pods)
	for _, pod := range pods {
		switch phase := outcome(job, pod); {
		case !tracked(pod) || phase == "":
		case slices.Contains(before.Failed, pod.UID):
			after.Failed = append(after.Failed, pod.UID)
		case phase == corev1.PodFailed && (isIgnored(job, pod) || last.holds(job, pod)):
		case phase == corev1.PodFailed:
			after.Failed = append(after.Failed, pod.UID)
		case indexed(job):
			finished = append(finished, pod) // An index can only be completed once, so it needs no such care.
		default:
			after.Succeeded = append(after.Succeeded, pod.UID)
		}
	}
	status.UncountedTerminatedPods = after
	status.Succeeded += dropped(before.Succeeded, after.Succeeded)
	status.Failed += dropped(before.Failed, after.Failed)
	if indexed(job) {
		completeIndexes(job, finished)
	}
}

func dropped(before, after []types.UID) (n int32) {
	for _, uid := range before {
		if !slices.Contains(after, uid) {
			n++
		}
	}
	return n
}

// totals includes the pods that are not counted yet. The Job must have been tallied.
func totals(job *batchv1.Job) (succeeded, failed int32) {
	uncounted := job.Status.UncountedTerminatedPods
	return job.Status.Succeeded + int32(len(uncounted.Succeeded)), job.Status.Failed + int32(len(uncounted.Failed))
}

// judge sets the conditions. The verdict comes first, and the Job ends once every pod has ended and is counted.
func judge(s session, job *batchv1.Job, pods []*corev1.Pod) {
	now, status := metav1.NewTime(s.World().Time()), &job.Status
	if verdict(job) == nil {
		followSuspension(job, now)
		if reached, ok := reachVerdict(s, job, pods); ok {
			setJobCondition(job, reached, now)
		}
	}
	reached := verdict(job)
	if reached == nil || status.Active+*status.Terminating > 0 || slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return tracked(pod) }) {
		return
	}
	end := *reached
	if end.Type = batchv1.JobFailed; reached.Type == batchv1.JobSuccessCriteriaMet {
		end.Type, status.CompletionTime = batchv1.JobComplete, &now
	}
	status.StartTime = cmp.Or(status.StartTime, &now)
	setJobCondition(job, end, now)
}

func followSuspension(job *batchv1.Job, now metav1.Time) {
	switch {
	case *job.Spec.Suspend:
		setJobCondition(job, holds(batchv1.JobSuspended, "JobSuspended", "Job suspended"), now)
	case jobCondition(job, batchv1.JobSuspended) != nil:
		setJobCondition(job, batchv1.JobCondition{Type: batchv1.JobSuspended, Status: corev1.ConditionFalse, Reason: "JobResumed", Message: "Job resumed"}, now)
		job.Status.StartTime = &now // The deadline starts again.
	case job.Status.StartTime == nil:
		job.Status.StartTime = &now
	}
}

func reachVerdict(s session, job *batchv1.Job, pods []*corev1.Pod) (_ batchv1.JobCondition, ok bool) {
	spec := &job.Spec
	succeeded, failed := totals(job)
	enough := succeeded > 0
	if spec.Completions != nil {
		enough = succeeded >= *spec.Completions
	}
	fatal, lost, rule := fatalFailure(job, pods), int32(len(failedIndexes(job))), metSuccessRule(job)
	switch deadline := spec.ActiveDeadlineSeconds; {
	case fatal != "":
		return holds(batchv1.JobFailureTarget, batchv1.JobReasonPodFailurePolicy, fatal), true
	case failed > *spec.BackoffLimit || restarts(job, pods) >= max(1, *spec.BackoffLimit):
		return holds(batchv1.JobFailureTarget, batchv1.JobReasonBackoffLimitExceeded, "Job has reached the specified backoff limit"), true
	case deadline != nil && !*spec.Suspend && s.reached(job.Status.StartTime.Add(seconds(*deadline)), job):
		return holds(batchv1.JobFailureTarget, batchv1.JobReasonDeadlineExceeded, "Job was active longer than specified deadline"), true
	case spec.MaxFailedIndexes != nil && lost > *spec.MaxFailedIndexes:
		return holds(batchv1.JobFailureTarget, batchv1.JobReasonMaxFailedIndexesExceeded,
			"Job has exceeded the specified maximal number of failed indexes"), true
	case lost > 0 && lost+succeeded >= *spec.Completions:
		return holds(batchv1.JobFailureTarget, batchv1.JobReasonFailedIndexes, "Job has failed indexes"), true
	case rule >= 0:
		return holds(batchv1.JobSuccessCriteriaMet, batchv1.JobReasonSuccessPolicy, fmt.Sprint("Matched rules at index ", rule)), true
	case enough && job.Status.Active == 0:
		return holds(batchv1.JobSuccessCriteriaMet, batchv1.JobReasonCompletionsReached, "Reached expected number of succeeded pods"), true
	}
	return batchv1.JobCondition{}, false
}

// seconds stops at a century, which no run reaches and a Duration can hold.
func seconds(n int64) time.Duration { return time.Duration(min(n, 100*365*24*3600)) * time.Second }

// restarts counts the failures of pods that retry in place.
func restarts(job *batchv1.Job, pods []*corev1.Pod) (n int32) {
	for _, pod := range pods {
		if job.Spec.Template.Spec.RestartPolicy == corev1.RestartPolicyOnFailure && !kind.PodFinished(pod) {
			for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
				n += c.RestartCount
			}
		}
	}
	return n
}

func holds(which batchv1.JobConditionType, reason, message string) batchv1.JobCondition {
	return batchv1.JobCondition{Type: which, Status: corev1.ConditionTrue, Reason: reason, Message: message}
}

// jobCondition returns a condition if it is true, and otherwise nil.
func jobCondition(job *batchv1.Job, which batchv1.JobConditionType) *batchv1.JobCondition {
	for i, c := range job.Status.Conditions {
		if c.Type == which && c.Status == corev1.ConditionTrue {
			return &job.Status.Conditions[i]
		}
	}
	return nil
}

func verdict(job *batchv1.Job) *batchv1.JobCondition {
	return cmp.Or(jobCondition(job, batchv1.JobFailureTarget), jobCondition(job, batchv1.JobSuccessCriteriaMet))
}

func jobEnd(job *batchv1.Job) *batchv1.JobCondition {
	return cmp.Or(jobCondition(job, batchv1.JobFailed), jobCondition(job, batchv1.JobComplete))
}

func setJobCondition(job *batchv1.Job, c batchv1.JobCondition, now metav1.Time) {
	c.LastProbeTime, c.LastTransitionTime = now, now
	conditions := job.Status.Conditions
	if i := slices.IndexFunc(conditions, func(old batchv1.JobCondition) bool { return old.Type == c.Type }); i < 0 {
		job.Status.Conditions = append(job.Status.Conditions, c)
	} else if conditions[i].Status != c.Status {
		conditions[i] = c
	}
}
