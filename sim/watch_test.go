package sim_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
)

func TestAWatchDeliversInOrderUntilItsActorEnds(t *testing.T) {
	w := served(t)
	var got, want []string
	watcher := w.Go(subject("watcher"), func(a *sim.Actor) error {
		if _, err := a.Watch(sim.Request{Kind: kind.ConfigMap}, func(c sim.Change) { got = append(got, c.Object().GetName()) }); err != nil {
			return err
		}
		return idle(a)
	})
	w.RunFor(time.Minute)
	for i := 50; i > 0; i-- {
		want = append(want, simtest.Create(w, simtest.ConfigMap(strconv.Itoa(i))).Name)
	}
	simtest.Sequence(t, "changes before time passes", got)
	w.RunFor(time.Minute)
	simtest.Create(w, simtest.ConfigMap("in-flight"))
	watcher.Kill(nil)
	simtest.Create(w, simtest.ConfigMap("later"))
	w.RunFor(time.Minute)
	simtest.Sequence(t, "changes", got, want...)
}
