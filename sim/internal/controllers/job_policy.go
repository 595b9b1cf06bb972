package controllers

import (
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
)

// ruleOn returns what the first rule of a Job's failure policy that matches a failed pod asks for, and why.
func ruleOn(job *batchv1.Job, pod *corev1.Pod) (action batchv1.PodFailurePolicyAction, why string) {
	if job.Spec.PodFailurePolicy == nil {
		return batchv1.PodFailurePolicyActionCount, ""
	}
	for i, rule := range job.Spec.PodFailurePolicy.Rules {
		match := matchConditions(rule.OnPodConditions, pod)
		if rule.OnExitCodes != nil {
			match = matchExitCodes(rule.OnExitCodes, pod)
		}
		if match != "" {
			return rule.Action, fmt.Sprintf("%s matching %s rule at index %d", match, rule.Action, i)
		}
	}
	return batchv1.PodFailurePolicyActionCount, ""
}

func matchExitCodes(rule *batchv1.PodFailurePolicyOnExitCodesRequirement, pod *corev1.Pod) string {
	for _, c := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
		end := c.State.Terminated
		if end == nil || end.ExitCode == 0 || (rule.ContainerName != nil && *rule.ContainerName != c.Name) {
			continue
		}
		if slices.Contains(rule.Values, end.ExitCode) == (rule.Operator == batchv1.PodFailurePolicyOnExitCodesOpIn) {
			return fmt.Sprintf("Container %s for pod %s/%s failed with exit code %d", c.Name, pod.Namespace, pod.Name, end.ExitCode)
		}
	}
	return ""
}

func matchConditions(patterns []batchv1.PodFailurePolicyOnPodConditionsPattern, pod *corev1.Pod) string {
	for _, c := range pod.Status.Conditions {
		for _, pattern := range patterns {
			if c.Type == pattern.Type && c.Status == pattern.Status {
				return fmt.Sprintf("Pod %s/%s has condition %s", pod.Namespace, pod.Name, c.Type)
			}
		}
	}
	return ""
}

func isIgnored(job *batchv1.Job, failed *corev1.Pod) bool {
	action, _ := ruleOn(job, failed)
	return action == batchv1.PodFailurePolicyActionIgnore
}

// fatalFailure returns why some pod's failure ends the Job, or nothing.
func fatalFailure(job *batchv1.Job, pods []*corev1.Pod) string {
	for _, pod := range pods {
		if outcome(job, pod) != corev1.PodFailed {
			continue
		}
		if action, why := ruleOn(job, pod); action == batchv1.PodFailurePolicyActionFailJob {
			return why
		}
	}
	return ""
}

// metSuccessRule returns the position of the first rule of a Job's success policy that is met, or -1.
func metSuccessRule(job *batchv1.Job) int {
	if job.Spec.SuccessPolicy == nil {
		return -1
	}
	completed := completedIndexes(job)
	return slices.IndexFunc(job.Spec.SuccessPolicy.Rules, func(rule batchv1.SuccessPolicyRule) bool {
		if rule.SucceededIndexes == nil {
			return rule.SucceededCount != nil && len(completed) >= int(*rule.SucceededCount)
		}
		named, done := readIndexes(job, *rule.SucceededIndexes), 0
		for index := range named {
			if completed[index] {
				done++
			}
		}
		return done > 0 && (done == len(named) || (rule.SucceededCount != nil && done >= int(*rule.SucceededCount)))
	})
}
