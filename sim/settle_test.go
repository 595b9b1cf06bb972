package sim_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
)

func TestSettle(t *testing.T) {
	const quiet, patience = time.Minute, 10 * time.Minute
	for _, c := range []struct {
		name string
		// writes come every 30 seconds.
		writes  int
		routine bool
		faults  time.Duration
		settles bool
		at      time.Duration
	}{
		{name: "idle", settles: true, at: quiet},
		{name: "each change restarts the window", writes: 4, settles: true, at: 2*time.Minute + quiet},
		{name: "waits for the faults", faults: time.Hour, settles: true, at: time.Hour + quiet},
		{name: "runs out of patience", writes: 100, at: patience + 30*time.Second},
		{name: "patience counts from the faults' end", writes: 100, faults: 45 * time.Minute, settles: true, at: 50*time.Minute + quiet},
		{name: "routine writes do not count", writes: 100, routine: true, settles: true, at: quiet},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := served(t)
			w.ExtendFaults(c.faults)
			for i := range c.writes {
				r := sim.Write(sim.VerbCreate, simtest.ConfigMap(strconv.Itoa(i)))
				r.Routine = c.routine
				w.After(time.Duration(i+1)*30*time.Second, func() { w.Must(r) })
			}
			simtest.Equal(t, "settled", w.Settle(quiet, patience), c.settles)
			simtest.Equal(t, "time", w.Now(), c.at)
		})
	}
}

func TestEverySkipsIdleTicks(t *testing.T) {
	const week = 7 * 24 * time.Hour
	w := sim.New(sim.Options{Budget: 10})
	defer w.Close()
	var ticks []time.Duration
	a := w.Go(subject("ticker"), idle)
	a.Every(time.Minute, func() { ticks = append(ticks, w.Now()) })
	w.RunFor(week + time.Second)
	w.Publish(simtest.User, sim.Job{Name: "wakes it"})
	w.RunFor(week)
	w.Publish(simtest.User, sim.Job{Name: "too late"})
	a.Kill(nil)
	w.RunFor(week)
	simtest.Check(t, w.Err())
	simtest.Sequence(t, "ticks", ticks, time.Minute, week+time.Minute)
}
