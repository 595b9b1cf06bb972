package cluster

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim/internal/node"
)

// Nodes returns the names of the nodes that are running.
func (c *Cluster) Nodes() []string {
	names := make([]string, len(c.nodes))
	for i, n := range c.nodes {
		names[i] = n.Name()
	}
	return names
}

// PowerOff stops a node and its containers for good. The cluster notices after 50 seconds, and nothing deletes
// the Node object.
func (c *Cluster) PowerOff(name string) error {
	i := slices.Index(c.Nodes(), name)
	if i < 0 {
		return fmt.Errorf("there is no running node %s", name)
	}
	c.nodes[i].PowerOff()
	c.nodes = slices.Delete(c.nodes, i, i+1)
	return nil
}

// RebootNodes restarts every node, and so every container. Pods keep their UIDs.
func (c *Cluster) RebootNodes(down time.Duration) {
	for _, n := range c.nodes {
		n.Reboot(c.downtime(n.Name(), down))
	}
}

// CrashContainers makes the containers of some pods exit soon after each start, until stop is called.
// crashed is told of each exit, and of the back-off that follows it.
func (c *Cluster) CrashContainers(of func(*corev1.Pod) bool, crashed func(pod, container string, backoff time.Duration)) (stop func()) {
	crash := &node.Crash{Of: of, Happened: crashed}
	c.runtime.Crashes = append(c.runtime.Crashes, crash)
	for _, n := range c.nodes {
		n.Recheck(of)
	}
	return func() {
		c.runtime.Crashes = slices.DeleteFunc(c.runtime.Crashes, func(other *node.Crash) bool { return other == crash })
	}
}

// StallProbes makes the probes of some pods time out for a while. failed is told of each probe that fails often
// enough to count, and how long it is until its container is started again or gets ready.
func (c *Cluster) StallProbes(of func(*corev1.Pod) bool, length time.Duration, failed func(pod, container, probe string, retry time.Duration)) {
	stall := &node.Stall{Of: of, From: c.world.Now(), Until: c.world.Now() + length, Failed: failed}
	c.runtime.Stalls = append(c.runtime.Stalls, stall)
	for _, n := range c.nodes {
		n.Recheck(of)
	}
}

// IgnoreSIGTERM has each pod that is told to stop take its whole grace period, until stop is called.
// ignored is told of each such pod.
func (c *Cluster) IgnoreSIGTERM(ignored func(*corev1.Pod)) (stop func()) {
	c.runtime.SlowStops = append(c.runtime.SlowStops, &ignored)
	return func() {
		c.runtime.SlowStops = slices.DeleteFunc(c.runtime.SlowStops, func(other *func(*corev1.Pod)) bool { return other == &ignored })
	}
}
