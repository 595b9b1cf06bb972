package sim_test

import (
	"testing"
	"time"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
)

type next = func(sim.Call) (sim.Response, error)

func TestInterceptorsRunInOrderUntilRemoved(t *testing.T) {
	w := served(t)
	var seen []string
	note := func(name string) func() {
		return w.Intercept(func(c sim.Call, pass next) (sim.Response, error) {
			seen = append(seen, name+" "+c.Name)
			return pass(c)
		})
	}
	remove := note("first")
	note("second")
	play(w, func(a *sim.Actor) error { return create(a, "a") })
	remove()
	play(w, func(a *sim.Actor) error { return create(a, "b") })
	simtest.Create(w, simtest.ConfigMap("direct"))
	simtest.Sequence(t, "calls", seen, "first a", "second a", "second b")
	simtest.Sequence(t, "objects", configMaps(w), "a", "b", "direct")
}

func TestAnInterceptorCanLandAFailedWriteLate(t *testing.T) {
	w := served(t)
	w.Intercept(func(c sim.Call, _ next) (sim.Response, error) {
		c.Late = true
		w.After(time.Minute, func() {
			_, err := w.Execute(c)
			simtest.Check(t, err)
		})
		return sim.Response{}, errCrash
	})
	var trace []string
	w.Observe(func(e sim.Event) { trace = append(trace, e.By.Name+": "+e.Fact.String()) })
	play(w, func(a *sim.Actor) error {
		simtest.Equal(t, "error", create(a, "a"), errCrash)
		simtest.Sequence(t, "objects", configMaps(w))
		return nil
	})
	simtest.Sequence(t, "trace", trace, "player: configmap/a added by a late write")
}
