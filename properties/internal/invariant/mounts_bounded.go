package invariant

import (
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
)

// MountsBounded returns the invariant that restarts leak no mounts.
func MountsBounded() judge.Invariant {
	return judge.Invariant{
		Name:    "mounts-bounded",
		Promise: "A node's mount table does not grow with container restarts",
		Watch: func(_ *judge.History, check *judge.Check) func(sim.Event) {
			entries := map[string]int{}
			return func(e sim.Event) {
				m, ok := e.Fact.(sim.Mounts)
				if !ok {
					return
				}
				before, known := entries[m.Node]
				switch {
				case !known || !m.Restart:
				case m.Entries > before:
					check.Breach("grew", "", []string{"node " + m.Node, "pod/" + m.Pod},
						"a restart of container %s in pod %s took the mount table of %s from %d entries to %d",
						m.Container, m.Pod, m.Node, before, m.Entries)
				default:
					check.Held()
				}
				entries[m.Node] = m.Entries
			}
		},
	}
}
