package controllers

import (
	"fmt"
	"time"
	_ "time/tzdata" // A machine may have no time zones.

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/event"
)

// mostMissedStarts is how many a CronJob may miss without a warning. It starts the last of them in any case.
const mostMissedStarts = 100

// skip is a time in which the world leaves out a CronJob's starts. They do not count as missed.
type skip struct {
	// end is zero while it lasts.
	end time.Time
}

// dueStart returns the time for which a Job is to be started now, or zero. It has the CronJob synced at the next.
func (c *cronSync) dueStart() time.Time {
	skipped := c.skips[c.cron.UID]
	if skipped != nil && skipped.end.IsZero() {
		return time.Time{}
	}
	next, err := scheduleOf(c.cron)
	if err != nil {
		event.Warn(c.Actor, c.cron, "UnparseableSchedule", fmt.Sprintf("unparseable schedule: %q : %s", c.cron.Spec.Schedule, err))
		return time.Time{}
	}
	now := c.World().Time()
	var due time.Time
	starts, at := 0, next(c.earliestStart(skipped))
	for ; !at.IsZero() && !at.After(now); at = next(at) {
		due = at
		starts++
	}
	if starts > 0 && !c.mayStart() {
		return time.Time{}
	}
	if !at.IsZero() {
		c.reached(at, c.cron)
	}
	if starts > mostMissedStarts {
		event.Warn(c.Actor, c.cron, "TooManyMissedTimes",
			"too many missed start times. Set or decrease .spec.startingDeadlineSeconds or check clock skew")
	}
	return due
}

// scheduleOf returns the function that gives a CronJob's first start after a time, or zero if there is none.
func scheduleOf(c *batchv1.CronJob) (next func(time.Time) time.Time, err error) {
	zone, err := time.LoadLocation(ptr.Deref(c.Spec.TimeZone, "UTC"))
	if err != nil {
		return nil, err
	}
	schedule, err := cron.ParseStandard(c.Spec.Schedule)
	return func(after time.Time) time.Time { return schedule.Next(after.In(zone)) }, err
}

// earliestStart returns the time after which a start has yet to be made.
func (c *cronSync) earliestStart(skipped *skip) time.Time {
	earliest := ptr.Deref(c.cron.Status.LastScheduleTime, c.cron.CreationTimestamp).Time
	if skipped != nil && skipped.end.After(earliest) {
		earliest = skipped.end
	}
	if deadline := c.cron.Spec.StartingDeadlineSeconds; deadline != nil {
		if limit := c.World().Time().Add(-seconds(*deadline)); limit.After(earliest) {
			return limit
		}
	}
	return earliest
}

func (c *cronSync) mayStart() bool {
	key, w, q, skipped := sim.KeyOf(c.cron), c.World(), c.queue, &skip{}
	played := w.MayRecur(key, func() {
		skipped.end = w.Time()
		q.add(key)
	})
	if !played {
		c.skips[c.cron.UID] = skipped
	}
	return played
}
