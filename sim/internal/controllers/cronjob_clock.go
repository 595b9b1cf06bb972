package controllers

import (
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// cronClock tells the real CronJob controller, which follows the wall clock, when a start is due in virtual time.
var cronClock = controller{
	name: "cronjob-clock",
	kind: kind.CronJob,
	sync: func(s session, o kind.Object) error {
		c := cronSync{session: s, cron: o.(*batchv1.CronJob)}
		at := c.allowedStart()
		if server, ok := s.World().Backend().(cronStarter); ok && !at.IsZero() {
			server.StartCronJob(sim.KeyOf(o), at)
		}
		return nil
	},
}

type cronStarter interface {
	StartCronJob(key sim.Key, at time.Time)
}
