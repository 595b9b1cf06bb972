package invariant_test

import (
	"testing"

	"github.com/squall/squall/properties/internal/invariant"
	. "github.com/squall/squall/properties/internal/tracetest"
	"github.com/squall/squall/sim"
)

func TestMountsBounded(t *testing.T) {
	then := func(second sim.Mounts) func(w *web) {
		return func(w *web) {
			w.Publish(Cluster, sim.Mounts{Node: "a", Entries: 44})
			w.Publish(Cluster, second)
		}
	}
	cases{
		"growth with a restart":     {"grew", then(sim.Mounts{Node: "a", Entries: 48, Restart: true})},
		"growth with a first start": {Unseen, then(sim.Mounts{Node: "a", Entries: 48})},
		"a restart that adds none":  {Held, then(sim.Mounts{Node: "a", Entries: 44, Restart: true})},
		"another node's table":      {Unseen, then(sim.Mounts{Node: "b", Entries: 48, Restart: true})},
	}.test(t, invariant.MountsBounded())
}
