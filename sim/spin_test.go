package sim_test

import (
	"testing"
	"time"

	"github.com/squall/squall/sim"
)

func TestTheBusiestActorAtRest(t *testing.T) {
	w := sim.New(sim.Options{})
	defer w.Close()
	for name, period := range map[string]time.Duration{"poller": 3 * time.Second, "spinner": 10 * time.Millisecond} {
		w.Go(sim.Identity{Name: name}, func(a *sim.Actor) error {
			for {
				a.Sleep(period)
			}
		})
	}
	w.RunFor(time.Minute)
	if who, rate := w.Busiest(); who.Name != "spinner" || int(rate+0.5) != 100 {
		t.Errorf("%s runs %v times a second", who.Name, rate)
	}
}
