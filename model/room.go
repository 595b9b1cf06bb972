package model

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/squall/squall/model/internal/broker"
	"github.com/squall/squall/model/internal/sidecar"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// This file is not Juju's work. The user's cluster is taken to have nodes for what the user asks, so that a pod never
// waits only because Squall's nodes are small.

// podspecContainers stands for the number that a podspec has, which its charm decides later.
const podspecContainers = 16

// demand is more than all pods so far could request.
type demand struct{ memoryMiB, milliCPU int64 }

// mostDemand keeps a node's size, in bytes, within an int64.
const mostDemand = 1 << 41

// makeRoom follows each command that gives an application more pods, or larger ones.
func (m *Model) makeRoom(app *state.Application) error {
	c, pods, containers := app.Constraints, int64(app.Scale), int64(len(app.Charm.Containers))
	if !app.Charm.Sidecar {
		containers = podspecContainers
	}
	m.demand.memoryMiB = min(mostDemand, m.demand.memoryMiB+pods*(containers*c.MemoryMiB+sidecar.CharmRequestMiB))
	m.demand.milliCPU = min(mostDemand, m.demand.milliCPU+pods*containers*c.MilliCPU)
	if arch := cmp.Or(c.NodeArch(), "amd64"); arch != "amd64" && app.Charm.Sidecar {
		if err := m.cluster.KeepNode("assumed-"+arch, map[string]string{corev1.LabelArchStable: arch}); err != nil {
			return err
		}
	}
	for _, node := range sim.Only[*corev1.Node](m.world.Objects().List(kind.Node)) {
		has := node.Status.Allocatable
		if has.Memory().Value()>>20 >= m.demand.memoryMiB && has.Cpu().MilliValue() >= m.demand.milliCPU {
			continue
		}
		room := has.DeepCopy()
		room[corev1.ResourceMemory] = broker.Mebibytes(max(2*m.demand.memoryMiB, has.Memory().Value()>>20))
		room[corev1.ResourceCPU] = *resource.NewMilliQuantity(max(2*m.demand.milliCPU, has.Cpu().MilliValue()), resource.DecimalSI)
		node = kind.ShallowCopy(node)
		node.Status.Capacity, node.Status.Allocatable = room, room
		r := sim.Write(sim.VerbUpdate, node)
		r.Subresource = "status"
		if _, err := m.world.Do(sim.Identity{Name: "installer", Role: sim.Cluster}, r); err != nil {
			return err
		}
	}
	return nil
}
