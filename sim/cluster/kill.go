package cluster

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/node"
)

// KillContainer ends a program that was given to [Cluster.Install], and reports whether it was running. The kubelet
// starts it again after its back-off.
func (c *Cluster) KillContainer(pod sim.Key, container string) bool {
	o := c.world.Objects().Get(pod)
	return o != nil && slices.ContainsFunc(c.nodes, func(n *node.Node) bool { return n.KillContainer(o.GetUID(), container) })
}

// TrapTerm has f called when the kubelet sends SIGTERM to the program that an actor runs. The pod then stays until
// the program ends or the grace period does. A nil f restores the default, by which a program ends within moments.
func (c *Cluster) TrapTerm(program *sim.Actor, f func()) { c.runtime.Trap(program, f) }

// DelayStarts has f asked, each time that a container is about to start, how much later it is to be tried again.
func (c *Cluster) DelayStarts(f func(pod *corev1.Pod, container string) time.Duration) {
	c.runtime.Delays = append(c.runtime.Delays, f)
}
