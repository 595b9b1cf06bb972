package memory

import (
	"strings"
	"time"
	_ "time/tzdata" // A time zone's validity must not depend on the machine.

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	formats "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// maxCronJobName leaves room for the suffix that its Jobs get.
const maxCronJobName = 52

var cronJobRules = typedRules[*batchv1.CronJob]{
	name:     cronJobName,
	outdates: specChanged,
	defaults: func(job *batchv1.CronJob) {
		spec := &job.Spec
		orDefault(&spec.ConcurrencyPolicy, batchv1.AllowConcurrent)
		orNew(&spec.Suspend, false)
		orNew(&spec.SuccessfulJobsHistoryLimit, 3)
		orNew(&spec.FailedJobsHistoryLimit, 1)
		defaultJobParts(&spec.JobTemplate.Spec)
	},
	admit:    dropGatedOfTemplate[*batchv1.CronJob],
	validate: validateCronJob,
}

func cronJobName(name string, prefix bool) []string {
	if len(name) > maxCronJobName && !prefix {
		return []string{formats.MaxLenError(maxCronJobName)}
	}
	return nameIsDNSSubdomain(name, prefix)
}

func validateCronJob(job, _ *batchv1.CronJob) field.ErrorList {
	var p problems
	spec := &job.Spec
	p.format(specPath.Child("schedule"), spec.Schedule, isSchedule)
	if spec.TimeZone != nil {
		p.format(specPath.Child("timeZone"), *spec.TimeZone, isTimeZone)
	}
	oneOf(&p, specPath.Child("concurrencyPolicy"), spec.ConcurrencyPolicy,
		batchv1.AllowConcurrent, batchv1.ForbidConcurrent, batchv1.ReplaceConcurrent)
	atLeast(&p, specPath, "startingDeadlineSeconds", spec.StartingDeadlineSeconds, 0)
	atLeast(&p, specPath, "successfulJobsHistoryLimit", spec.SuccessfulJobsHistoryLimit, 0)
	atLeast(&p, specPath, "failedJobsHistoryLimit", spec.FailedJobsHistoryLimit, 0)
	path, template := specPath.Child("jobTemplate", "spec"), &spec.JobTemplate.Spec
	p.jobSpec(path, template)
	if template.Selector != nil {
		p.add(field.Invalid(path.Child("selector"), template.Selector, "`selector` will be auto-generated"))
	}
	if isTrue(template.ManualSelector) {
		p.add(field.NotSupported(path.Child("manualSelector"), true, []string{"nil", "false"}))
	}
	return p.list()
}

func isSchedule(schedule string) []string {
	if strings.Contains(schedule, "TZ") {
		return []string{"cannot use TZ or CRON_TZ in schedule, use timeZone field instead"}
	}
	if _, err := cron.ParseStandard(schedule); err != nil {
		return []string{err.Error()}
	}
	return nil
}

func isTimeZone(zone string) []string {
	if strings.EqualFold(zone, "Local") {
		return []string{"timeZone must be an explicit time zone as defined in https://www.iana.org/time-zones"}
	}
	if _, err := time.LoadLocation(zone); err != nil {
		return []string{err.Error()}
	}
	return nil
}
