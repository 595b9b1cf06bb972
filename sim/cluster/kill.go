package cluster

import (
	"slices"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/node"
)

// KillContainer ends a program that was given to [Cluster.Install], and reports whether it was running. The kubelet
// starts it again after its back-off.
func (c *Cluster) KillContainer(pod sim.Key, container string) bool {
	o := c.world.Objects().Get(pod)
	return o != nil && slices.ContainsFunc(c.nodes, func(n *node.Node) bool { return n.KillContainer(o.GetUID(), container) })
}
