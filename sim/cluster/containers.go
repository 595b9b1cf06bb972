package cluster

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim/internal/node"
)

// WatchContainers has f called at each start of a container, with the pod's address. f may return a program to run
// in it. ended is called when the container has stopped, and is told whether its whole node has.
func (c *Cluster) WatchContainers(
	f func(pod *corev1.Pod, spec *corev1.Container, address string) (program Program, ended func(withNode bool)),
) {
	c.runtime.Watcher = func(pod *corev1.Pod, spec *corev1.Container, address string) (node.Program, func(bool)) {
		program, ended := f(pod, spec, address)
		return node.Program(program), ended
	}
}

// Sandbox returns what a pod's status may not show: the address that it has now, if any; whether its node is up;
// and for how much longer a fault makes its containers hang.
func (c *Cluster) Sandbox(pod *corev1.Pod) (address string, nodeUp bool, hangs time.Duration) {
	for _, n := range c.nodes {
		if n.Name() == pod.Spec.NodeName {
			address, nodeUp = n.Sandbox(pod)
		}
	}
	return address, nodeUp, c.runtime.Hangs(pod, c.world.Now())
}
