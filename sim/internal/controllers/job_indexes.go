package controllers

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
)

const (
	// indexKey names both an annotation and a label.
	indexKey      = batchv1.JobCompletionIndexAnnotation
	indexVariable = "JOB_COMPLETION_INDEX"
)

func indexed(job *batchv1.Job) bool { return *job.Spec.CompletionMode == batchv1.IndexedCompletion }

func indexOf(job *batchv1.Job, pod *corev1.Pod) (index int, inRange bool) {
	index, err := strconv.Atoi(pod.Annotations[indexKey])
	return index, err == nil && index >= 0 && index < int(*job.Spec.Completions)
}

func completedIndexes(job *batchv1.Job) map[int]bool {
	return readIndexes(job, job.Status.CompletedIndexes)
}

// endedIndexes returns those that need no more pods.
func endedIndexes(job *batchv1.Job) map[int]bool {
	ended := completedIndexes(job)
	maps.Copy(ended, failedIndexes(job))
	return ended
}

// readIndexes reads a list such as "0-2,5", less what a smaller Job has no place for.
func readIndexes(job *batchv1.Job, list string) map[int]bool {
	indexes := map[int]bool{}
	for span := range strings.SplitSeq(list, ",") {
		from, to, _ := strings.Cut(span, "-")
		first, err := strconv.Atoi(from)
		last, _ := strconv.Atoi(to) // A single index has no end.
		for i := first; err == nil && i <= max(first, last) && i < int(*job.Spec.Completions); i++ {
			indexes[i] = true
		}
	}
	return indexes
}

func completeIndexes(job *batchv1.Job, succeeded []*corev1.Pod) {
	completed := completedIndexes(job)
	for _, pod := range succeeded {
		if index, inRange := indexOf(job, pod); inRange {
			completed[index] = true
		}
	}
	job.Status.Succeeded, job.Status.CompletedIndexes = int32(len(completed)), writeIndexes(completed)
}

func writeIndexes(indexes map[int]bool) string {
	var spans []string
	for _, index := range slices.Sorted(maps.Keys(indexes)) {
		if !indexes[index-1] {
			spans = append(spans, strconv.Itoa(index))
		} else if !indexes[index+1] {
			spans[len(spans)-1] += separatorBefore(indexes, index) + strconv.Itoa(index)
		}
	}
	return strings.Join(spans, ",")
}

// separatorBefore the last index of a run: a run of two is written as a list.
func separatorBefore(indexes map[int]bool, last int) string {
	if indexes[last-2] {
		return "-"
	}
	return ","
}

// withoutWork returns the pods whose index is out of range, ended, or taken by an earlier one of them.
func withoutWork(job *batchv1.Job, running []*corev1.Pod) (idle []*corev1.Pod) {
	if !indexed(job) {
		return nil
	}
	taken := endedIndexes(job)
	for _, pod := range running {
		if index, inRange := indexOf(job, pod); inRange && !taken[index] {
			taken[index] = true
		} else {
			idle = append(idle, pod)
		}
	}
	return idle
}

// openIndexes returns the first n indexes that are neither ended nor being worked on.
func openIndexes(job *batchv1.Job, running []*corev1.Pod, n int) (open []int) {
	taken := endedIndexes(job)
	for _, pod := range running {
		if index, inRange := indexOf(job, pod); inRange {
			taken[index] = true
		}
	}
	for i := 0; i < int(*job.Spec.Completions) && len(open) < n; i++ {
		if !taken[i] {
			open = append(open, i)
		}
	}
	return open
}

func indexedPod(job *batchv1.Job, index int) *corev1.Pod {
	pod, text := podFrom(&job.Spec.Template, job), strconv.Itoa(index)
	pod.Labels, pod.Annotations = with(pod.Labels, indexKey, text), with(pod.Annotations, indexKey, text)
	pod.Spec.Hostname = job.Name + "-" + text
	pod.GenerateName = pod.Spec.Hostname + "-"
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			if c := &containers[i]; !slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool { return v.Name == indexVariable }) {
				source := &corev1.ObjectFieldSelector{FieldPath: "metadata.labels['" + indexKey + "']"}
				c.Env = append(c.Env, corev1.EnvVar{Name: indexVariable, ValueFrom: &corev1.EnvVarSource{FieldRef: source}})
			}
		}
	}
	return pod
}
