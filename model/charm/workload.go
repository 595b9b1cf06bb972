package charm

import "github.com/squall/squall/sim/kind"

// WorkloadKind returns the kind of workload that runs the charm.
func (c *Charm) WorkloadKind() *kind.Kind {
	switch {
	case c.Workload == Daemon:
		return kind.DaemonSet
	case c.Sidecar || c.Workload == Stateful || (c.Workload == "" && len(c.Stores) > 0):
		return kind.StatefulSet
	}
	return kind.Deployment
}
