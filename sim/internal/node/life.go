package node

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Watcher is told of each start of a container. It may return a program to run in it. ended is called once, when
// the container has stopped, and is told whether its whole node has.
type Watcher func(pod *corev1.Pod, spec *corev1.Container, address string) (program Program, ended func(withNode bool))

// begin returns what runs in a container that has just started, or nil.
func (c *container) begin(pod *corev1.Pod, spec *corev1.Container) (program Program) {
	runtime := c.pod.node.runtime
	if runtime.Watcher != nil {
		program, c.onEnd = runtime.Watcher(pod, spec, c.pod.address)
	}
	if program == nil {
		program = runtime.Program(spec)
	}
	return program
}

func (c *container) tellEnd() {
	if ended := c.onEnd; ended != nil {
		c.onEnd = nil
		ended(!c.pod.node.kubelet.Alive())
	}
}

// Sandbox returns the address that a pod really has, which its status may not show. It is empty if the pod has no
// network. up is false while the node is down.
func (n *Node) Sandbox(pod *corev1.Pod) (address string, up bool) {
	if worker := n.workers[pod.UID]; worker != nil {
		address = worker.address
	}
	return address, n.workers != nil
}

// Hangs returns for how much longer a pod's containers answer nothing.
func (r *Runtime) Hangs(pod *corev1.Pod, now time.Duration) (left time.Duration) {
	for _, stall := range r.Stalls {
		if now < stall.Until && stall.Of(pod) {
			left = max(left, stall.Until-now)
		}
	}
	return left
}
