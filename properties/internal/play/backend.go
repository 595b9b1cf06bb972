package play

import (
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
)

// Backend is what runs are played on. The zero value is the cluster in memory.
type Backend struct {
	// Budget bounds the scheduler's events. Zero means the default.
	Budget int
	// Kubernetes is the release that the server in memory acts as. Empty means the default.
	Kubernetes string
	// Nodes is how many nodes the cluster starts with. Zero means the default.
	Nodes int
	// NewWorld returns a world that has an API server. Nil means the one in memory.
	NewWorld func(sim.Options) (*sim.World, error)
}

// InMemory returns the cluster in memory, with the same budget.
func (b Backend) InMemory() Backend {
	b.NewWorld = nil
	return b
}

// IsReal reports whether runs are played on a real API server.
func (b Backend) IsReal() bool { return b.NewWorld != nil }

// Open returns a new world.
func (b Backend) Open(o sim.Options) (*sim.World, error) {
	o.Budget = b.Budget
	if b.IsReal() {
		return b.NewWorld(o)
	}
	w := sim.New(o)
	if b.Kubernetes == "" {
		return w, nil
	}
	return w, cluster.AttachMemoryAs(w, b.Kubernetes)
}

func (b Backend) startCluster(w *sim.World) (*cluster.Cluster, error) {
	if b.Nodes == 0 {
		return cluster.Start(w)
	}
	return cluster.StartWithNodes(w, b.Nodes)
}

// Ground is a [Backend] under the names that report.Recording was released with.
type Ground struct {
	Budget     int
	Backend    func(sim.Options) (*sim.World, error)
	Kubernetes string
	Nodes      int
}

// Ground returns the backend as a report.Recording holds it.
func (b Backend) Ground() Ground {
	return Ground{Budget: b.Budget, Backend: b.NewWorld, Kubernetes: b.Kubernetes, Nodes: b.Nodes}
}

// BackendOf is the inverse of [Backend.Ground].
func BackendOf(g Ground) Backend {
	return Backend{Budget: g.Budget, Kubernetes: g.Kubernetes, Nodes: g.Nodes, NewWorld: g.Backend}
}
