package workload

import (
	"cmp"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/squall/squall/sim"
)

// ofCronJob returns why a CronJob's Jobs do not run, or nil. At rest, a Job that has not ended is stuck.
func (s Survey) ofCronJob(cron *batchv1.CronJob) *Trouble {
	for _, job := range sim.Only[*batchv1.Job](s.children[cron.UID]) {
		if Outcome(job) == "" {
			t := s.NotReady(job)
			t.State, t.Involves = "has a Job that is stuck", append(t.Involves, job)
			return t
		}
	}
	if cron.Status.LastScheduleTime != nil {
		return nil
	}
	t := cmp.Or(s.ofReferences(cron.Namespace, ToStart(cron)), trouble(Unmodelled, "its schedule has not come due"))
	if *cron.Spec.Suspend {
		t = trouble(Step, "the CronJob is suspended")
	}
	t.State = "will not be able to run"
	return t
}
