package play

import (
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// adoptNewNode gives a kubelet to a Node that a step creates.
func (r *Run) adoptNewNode(e sim.Event) {
	change, ok := e.Fact.(sim.Change)
	if !ok || change.Kind != kind.Node || change.Op != sim.Added || e.By != User {
		return
	}
	r.World.After(0, func() {
		// A webhook or a fault may refuse the kubelet's writes. The node then stays as the user made it.
		_ = r.Cluster.AdoptNode(change.New.GetName())
	})
}
