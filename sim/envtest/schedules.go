package envtest

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// century is longer than from the virtual epoch to any real date.
const century = 100 * 365 * 24 * time.Hour

// schedules has the real CronJob controller follow virtual time. The server's copy of each CronJob runs once a century,
// and so never by itself. To start a Job, its last start is put a century before the virtual one. Nil changes nothing.
type schedules struct {
	// written holds what the world wrote. Each one's index is the seconds that its replacement adds to the century.
	written []schedule
	// started holds each CronJob's last start.
	started map[types.UID]time.Time
}

type schedule struct {
	text     string
	deadline *int64
}

func period(index int) time.Duration { return century + time.Duration(index)*time.Second }

func (s *schedules) outward(o kind.Object) kind.Object {
	job, isCronJob := o.(*batchv1.CronJob)
	if s == nil || !isCronJob {
		return o
	}
	own := schedule{job.Spec.Schedule, job.Spec.StartingDeadlineSeconds}
	if !own.isValid() {
		return o // The server refuses it.
	}
	i := slices.IndexFunc(s.written, func(other schedule) bool { return reflect.DeepEqual(own, other) })
	if i < 0 {
		i, s.written = len(s.written), append(s.written, own)
	}
	job = kind.ShallowCopy(job)
	job.Spec.Schedule, job.Spec.StartingDeadlineSeconds = "@every "+period(i).String(), nil
	return job
}

func (s schedule) isValid() bool {
	if strings.Contains(s.text, "TZ") || ptr.Deref(s.deadline, 0) < 0 {
		return false
	}
	_, err := cron.ParseStandard(s.text)
	return err == nil
}

// indexOf returns -1 for a CronJob whose schedule is its own.
func (s *schedules) indexOf(job *batchv1.CronJob) int {
	every, _ := time.ParseDuration(strings.TrimPrefix(job.Spec.Schedule, "@every "))
	if i := int((every - century) / time.Second); i >= 0 && i < len(s.written) {
		return i
	}
	return -1
}

// restore undoes outward on a copy of the server's object. before is the world's last state of it, if it has one.
func (s *schedules) restore(o, before kind.Object) {
	job, isCronJob := o.(*batchv1.CronJob)
	if s == nil || !isCronJob {
		return
	}
	if i := s.indexOf(job); i >= 0 {
		job.Spec.Schedule, job.Spec.StartingDeadlineSeconds = s.written[i].text, s.written[i].deadline
	}
	if last := job.Status.LastScheduleTime; before != nil && last != nil && last.Time.Before(sim.Epoch()) {
		job.Status.LastScheduleTime = before.(*batchv1.CronJob).Status.LastScheduleTime
	}
}

// StartCronJob has the real controller find that a CronJob's start at a virtual time is due.
func (b *backend) StartCronJob(key sim.Key, at time.Time) {
	job, _ := b.remote.objects.Get(key).(*batchv1.CronJob)
	if job == nil || b.schedules.started[job.UID].Equal(at) {
		return
	}
	b.schedules.started[job.UID] = at
	last := at.Add(-period(b.schedules.indexOf(job))).UTC().Format(time.RFC3339)
	b.poke(key, "status", types.MergePatchType, fmt.Sprintf(`{"status":{"lastScheduleTime":%q}}`, last))
}
