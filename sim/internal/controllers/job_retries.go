package controllers

import (
	"strconv"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim/kind"
)

// With backoffLimitPerIndex, each pod carries the count of its index's failures so far. So the last one that failed
// stays tracked until another has taken the count over.

func retriesByIndex(job *batchv1.Job) bool { return job.Spec.BackoffLimitPerIndex != nil }

func earlierFailures(pod *corev1.Pod) (counted, ignored int) {
	counted, _ = strconv.Atoi(pod.Annotations[batchv1.JobIndexFailureCountAnnotation])
	ignored, _ = strconv.Atoi(pod.Annotations[batchv1.JobIndexIgnoredFailureCountAnnotation])
	return counted, ignored
}

func attemptOf(pod *corev1.Pod) int {
	counted, ignored := earlierFailures(pod)
	return counted + ignored
}

func failedIndexes(job *batchv1.Job) map[int]bool {
	if job.Status.FailedIndexes == nil {
		return map[int]bool{}
	}
	return readIndexes(job, *job.Status.FailedIndexes)
}

// failIndexes adds to the Job's status the indexes that have no retry left.
func failIndexes(job *batchv1.Job, pods []*corev1.Pod) {
	failed, completed := failedIndexes(job), completedIndexes(job)
	for _, pod := range pods {
		index, inRange := indexOf(job, pod)
		if !inRange || completed[index] || !tracked(pod) || outcome(job, pod) != corev1.PodFailed {
			continue
		}
		action, _ := ruleOn(job, pod)
		counted, _ := earlierFailures(pod)
		spent := action != batchv1.PodFailurePolicyActionIgnore && counted >= int(*job.Spec.BackoffLimitPerIndex)
		if spent || action == batchv1.PodFailurePolicyActionFailIndex {
			failed[index] = true
		}
	}
	job.Status.FailedIndexes = new(writeIndexes(failed))
}

// lastFailures holds, for each index that is yet to be tried again, the pod that failed last.
type lastFailures map[int]*corev1.Pod

func lastFailuresOf(job *batchv1.Job, pods []*corev1.Pod) lastFailures {
	if !retriesByIndex(job) || verdict(job) != nil || kind.Terminating(job) {
		return nil
	}
	last, ended := lastFailures{}, endedIndexes(job)
	for _, pod := range pods {
		index, inRange := indexOf(job, pod)
		if inRange && !ended[index] && tracked(pod) && (last[index] == nil || attemptOf(pod) > attemptOf(last[index])) {
			last[index] = pod
		}
	}
	for index, pod := range last {
		if outcome(job, pod) != corev1.PodFailed {
			delete(last, index)
		}
	}
	return last
}

func (l lastFailures) holds(job *batchv1.Job, pod *corev1.Pod) bool {
	if len(l) == 0 {
		return false
	}
	index, _ := indexOf(job, pod)
	return l[index] == pod
}

func (l lastFailures) retryAt(index int) time.Time {
	pod := l[index]
	if pod == nil {
		return time.Time{}
	}
	return endOf(pod).Add(min(firstJobBackoff<<min(attemptOf(pod), 10), lastJobBackoff))
}

// handOver gives a new pod the count of its index's failures.
func (l lastFailures) handOver(job *batchv1.Job, index int, pod *corev1.Pod) {
	var counted, ignored int
	if last := l[index]; last != nil {
		counted, ignored = earlierFailures(last)
		if isIgnored(job, last) {
			ignored++
		} else {
			counted++
		}
	}
	pod.Annotations[batchv1.JobIndexFailureCountAnnotation] = strconv.Itoa(counted)
	if ignored > 0 {
		pod.Annotations[batchv1.JobIndexIgnoredFailureCountAnnotation] = strconv.Itoa(ignored)
	}
}

// endOf returns when a pod ended, as well as it shows.
func endOf(pod *corev1.Pod) time.Time {
	end := pod.CreationTimestamp.Time
	if kind.Terminating(pod) && pod.DeletionGracePeriodSeconds != nil {
		end = pod.DeletionTimestamp.Add(-seconds(*pod.DeletionGracePeriodSeconds))
	}
	for _, c := range pod.Status.ContainerStatuses {
		if c.State.Terminated != nil && c.State.Terminated.FinishedAt.After(end) {
			end = c.State.Terminated.FinishedAt.Time
		}
	}
	return end
}
