package hosted

import (
	"testing"
	"time"

	"github.com/squall/squall/properties/internal/tracetest"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/host"
	"github.com/squall/squall/sim/kind"
)

func TestNoHotLoop(t *testing.T) {
	send := func(verb sim.Verb, k *kind.Kind, times int, between func(w written)) func(w written) {
		return func(w written) {
			for range times {
				w.Publish(controller, host.Call{Verb: verb, Key: sim.Key{Kind: k, Name: "web"}})
				between(w)
			}
		}
	}
	atOnce, slowly := func(written) {}, func(w written) { w.Now += time.Minute }
	cases{
		"99 writes":             {tracetest.Held, send(sim.VerbUpdate, kind.Pod, 99, atOnce)},
		"100 writes":            {"requests", send(sim.VerbUpdate, kind.Pod, 100, atOnce)},
		"999 reads":             {tracetest.Held, send(sim.VerbGet, kind.Pod, 999, atOnce)},
		"1000 reads":            {"requests", send(sim.VerbGet, kind.Pod, 1000, atOnce)},
		"polling":               {tracetest.Held, send(sim.VerbGet, kind.Pod, 2000, slowly)},
		"a slow fight":          {"requests", send(sim.VerbUpdate, kind.Pod, 1000, slowly)},
		"a write for each step": {tracetest.Held, send(sim.VerbUpdate, kind.Pod, 1000, written.Step)},
		"a lease":               {tracetest.Unseen, send(sim.VerbUpdate, kind.Lease, 1000, atOnce)},
		"retries during a fault": {tracetest.Skipped, func(w written) {
			w.FaultsEnd = time.Hour
			send(sim.VerbUpdate, kind.Pod, 1000, atOnce)(w)
		}},
	}.test(t, "no-hot-loop")
}
