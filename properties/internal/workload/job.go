package workload

import (
	"cmp"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
)

// Outcome is Complete or Failed, and empty for a Job that has not ended.
func Outcome(job *batchv1.Job) batchv1.JobConditionType {
	end := cmp.Or(jobCondition(job, batchv1.JobFailed), jobCondition(job, batchv1.JobComplete))
	if end == nil {
		return ""
	}
	return end.Type
}

func jobCondition(job *batchv1.Job, which batchv1.JobConditionType) *batchv1.JobCondition {
	for i, c := range job.Status.Conditions {
		if c.Type == which && c.Status == corev1.ConditionTrue {
			return &job.Status.Conditions[i]
		}
	}
	return nil
}
