package cluster_test

import (
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
)

func newCronJob(spec batchv1.CronJobSpec) *batchv1.CronJob {
	spec.JobTemplate.Spec = newJob(spec.JobTemplate.Spec).Spec
	return &batchv1.CronJob{ObjectMeta: simtest.Meta("tick"), Spec: spec}
}

// scheduledTimes returns the times for which the stored Jobs were started.
func scheduledTimes(w simtest.World) (times []string) {
	for _, job := range simtest.All[*batchv1.Job](w) {
		times = append(times, job.Annotations[batchv1.CronJobScheduledTimestampAnnotation])
	}
	return times
}

func countCreations(w simtest.World, k *kind.Kind) *int {
	n := new(int)
	w.Objects().Subscribe(k, func(c sim.Change) {
		if c.Old == nil {
			*n++
		}
	})
	return n
}

func TestACronJobKeepsItsScheduleAndItsHistory(t *testing.T) {
	w, _ := start(t, 1)
	cron := settled(w, newCronJob(batchv1.CronJobSpec{Schedule: "30 3 * * *", TimeZone: new("Asia/Tokyo")}))
	w.RunFor(7 * 24 * time.Hour)
	simtest.Sequence(t, "Jobs", scheduledTimes(w), "2000-01-06T03:30:00+09:00", "2000-01-07T03:30:00+09:00", "2000-01-08T03:30:00+09:00")
	simtest.Equal(t, "name", simtest.All[*batchv1.Job](w)[2].Name, "tick-15787830")
	simtest.Equal(t, "pods", len(pods(w)), 3)
	status := simtest.Current(w, cron).Status
	simtest.Equal(t, "last start", status.LastScheduleTime.Format(time.RFC3339), "2000-01-07T18:30:00Z")
	simtest.Equal(t, "succeeded since", status.LastScheduleTime.Before(status.LastSuccessfulTime), true)
	simtest.Equal(t, "active", len(status.Active), 0)
}

func TestAWorldSettlesAndWaitsCheaplyDespiteACronJob(t *testing.T) {
	w, _ := start(t, 1)
	made := countCreations(w, kind.Job)
	cron := settled(w, newCronJob(batchv1.CronJobSpec{Schedule: "* * * * *"}))
	simtest.Equal(t, "Jobs in the quiet window", *made, 9)
	simtest.Equal(t, "active once settled", len(simtest.Current(w, cron).Status.Active), 0)
	w.RunUntil(30*time.Minute+30*time.Second, nil)
	simtest.Equal(t, "Jobs since, with no catching up", *made-9, 11)
	w.RunFor(30 * 24 * time.Hour)
	simtest.Sequence(t, "Jobs after a month", scheduledTimes(w), "2000-01-31T00:28:00Z", "2000-01-31T00:29:00Z", "2000-01-31T00:30:00Z")
	if *made > 250 {
		t.Errorf("a month took %d Jobs", *made)
	}
	simtest.Sequence(t, "warnings", warningsOn(w, kind.CronJob))
}

func TestConcurrencyPolicies(t *testing.T) {
	for policy, want := range map[batchv1.ConcurrencyPolicy][]string{
		batchv1.AllowConcurrent:   {"2000-01-01T01:00:00Z", "2000-01-01T02:00:00Z"},
		batchv1.ForbidConcurrent:  {"2000-01-01T01:00:00Z"},
		batchv1.ReplaceConcurrent: {"2000-01-01T02:00:00Z"},
	} {
		w, c := start(t, 1)
		c.EndJobs(takesLong)
		cron := simtest.Create(w, newCronJob(batchv1.CronJobSpec{Schedule: "@hourly", ConcurrencyPolicy: policy}))
		w.RunFor(150 * time.Minute)
		simtest.Sequence(t, string(policy), scheduledTimes(w), want...)
		simtest.Sequence(t, "active and pods", []int{len(simtest.Current(w, cron).Status.Active), len(pods(w))}, len(want), len(want))
	}
}

func TestOnlyTheLastMissedStartIsMadeUpForAndOnlyWithinItsDeadline(t *testing.T) {
	for deadline, want := range map[int64][]string{60: nil, 1e6: {"2000-01-06T00:00:00Z"}} {
		w, _ := start(t, 1)
		cron := simtest.Create(w, newCronJob(batchv1.CronJobSpec{Schedule: "@hourly", Suspend: new(true), StartingDeadlineSeconds: &deadline}))
		w.RunFor(120*time.Hour + 10*time.Minute)
		change(w, cron, func(c *batchv1.CronJob) { c.Spec.Suspend = new(false) })
		simtest.Sequence(t, "Jobs", scheduledTimes(w), want...)
		simtest.Equal(t, "warnings of too many", len(warningsOn(w, kind.CronJob)), len(want))
	}
}

func TestACronJobStartsEachJobOnceDespiteLostAnswers(t *testing.T) {
	eachSeed(t, func(t *testing.T, w simtest.World) {
		w.Intercept(func(call sim.Call, next func(sim.Call) (sim.Response, error)) (sim.Response, error) {
			response, err := next(call)
			if call.By.Name == "cronjob-controller" && w.Rand("lost").Percent(30) {
				return sim.Response{}, apierrors.NewTimeoutError("the answer was lost", 1)
			}
			return response, err
		})
		made := countCreations(w, kind.Job)
		cron := simtest.Create(w, newCronJob(batchv1.CronJobSpec{Schedule: "@hourly", ConcurrencyPolicy: batchv1.ForbidConcurrent}))
		w.RunFor(270 * time.Minute)
		simtest.Sequence(t, "Jobs made, and active", []int{*made, len(simtest.Current(w, cron).Status.Active)}, 4, 0)
	})
}

func TestAScheduleThatNeverComesStartsNothing(t *testing.T) {
	w, _ := start(t, 1)
	settled(w, newCronJob(batchv1.CronJobSpec{Schedule: "0 0 30 2 *"}))
	w.RunFor(1000 * time.Hour)
	simtest.Sequence(t, "Jobs", scheduledTimes(w))
}
