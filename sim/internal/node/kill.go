package node

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"
)

// KillContainer ends the program in a container, as a SIGKILL does. It reports whether one was running here.
func (n *Node) KillContainer(pod types.UID, name string) bool {
	worker := n.workers[pod]
	if worker == nil {
		return false
	}
	i := slices.IndexFunc(worker.containers, func(c *container) bool {
		return c.status.Name == name && c.process != nil && c.process.Alive()
	})
	if i >= 0 {
		worker.containers[i].kill()
	}
	return i >= 0
}
