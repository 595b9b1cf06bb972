// Package cluster puts a whole Kubernetes cluster into a world: an API server, the built-in
// controllers, a scheduler, and nodes.
package cluster

import (
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/controllers"
	"github.com/squall/squall/sim/internal/door"
	"github.com/squall/squall/sim/internal/memory"
	"github.com/squall/squall/sim/internal/node"
	"github.com/squall/squall/sim/kind"
)

// Program is the code inside a container. It exits by returning: with 0 for nil, and 1 for an error.
type Program func(a *sim.Actor, pod *corev1.Pod) error

// Cluster is a running cluster.
type Cluster struct {
	world       *sim.World
	controllers *controllers.Manager
	nodes       []*node.Node
	nodesMade   int
	// machines holds every node that has run, in the order in which they first did.
	machines []*machine
	runtime  *node.Runtime
	programs []installed
	// door is nil until a program sends a request by HTTP.
	door *door.Door
}

type installed struct {
	command []string
	program Program
}

// Start gives the world a cluster, in memory unless the world has a backend already. It has two nodes, a default storage class and the
// namespaces default and kube-system.
func Start(w *sim.World) (*Cluster, error) { return StartWithNodes(w, defaultNodes) }

// StartWithNodes is [Start] with some number of nodes: node-1, node-2 and so on.
func StartWithNodes(w *sim.World, nodes int) (*Cluster, error) {
	if err := CheckNodes(nodes); err != nil {
		return nil, err
	}
	if w.Backend() == nil {
		if err := AttachMemory(w); err != nil {
			return nil, err
		}
	}
	server, isReal := w.Backend().(sim.RealBackend)
	c := &Cluster{world: w}
	c.runtime = &node.Runtime{Program: c.programFor}
	c.controllers = controllers.Start(w, &c.runtime.Heartbeats, isReal && server.RunsControllers())
	c.EndJobs(func(pod *corev1.Pod) (time.Duration, bool) {
		return w.Rand("job/"+pod.Name).Between(time.Second, 10*time.Second), true
	})
	if err := errors.Join(c.AddNamespace(metav1.NamespaceDefault), c.AddNamespace(metav1.NamespaceSystem)); err != nil {
		return nil, err
	}
	if err := c.create(&storagev1.StorageClass{
		ObjectMeta:           metav1.ObjectMeta{Name: "standard", Annotations: map[string]string{kind.DefaultClassAnnotation: "true"}},
		Provisioner:          "storage.squall.example",
		AllowVolumeExpansion: new(true),
	}); err != nil {
		return nil, err
	}
	w.Objects().Subscribe(kind.Node, c.noticeNode)
	for range nodes {
		if err := c.AddNode(); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// AttachMemory gives a world the in-memory API server alone, with nothing that acts on its objects. It starts with the restored objects, which must be of one earlier world.
func AttachMemory(w *sim.World, restored ...kind.Object) error {
	server := memory.New(w)
	for _, o := range restored {
		server.Restore(o)
	}
	return w.Attach(server)
}

// The releases of Kubernetes that the in-memory API server can act as. The older one stands for all before it too,
// and differs only in that it stores a StatefulSet whose pod spec is invalid.
const (
	release      = "1.34"
	olderRelease = "1.33"
)

// CheckRelease is an error unless [AttachMemoryAs] takes this release of Kubernetes.
func CheckRelease(kubernetes string) error {
	if kubernetes != release && kubernetes != olderRelease {
		return fmt.Errorf("the release of Kubernetes must be %s, or %s for any older one, not %q",
			release, olderRelease, kubernetes)
	}
	return nil
}

// AttachMemoryAs is [AttachMemory] for a release of Kubernetes: "1.34", which is the default, or "1.33".
func AttachMemoryAs(w *sim.World, kubernetes string) error {
	if err := CheckRelease(kubernetes); err != nil {
		return err
	}
	server := memory.New(w)
	if kubernetes == olderRelease {
		server.ActAs133()
	}
	return w.Attach(server)
}

// World returns the world that the cluster is in.
func (c *Cluster) World() *sim.World { return c.world }

// AddNamespace creates a namespace at once, with the account and the root certificate that each one gets.
func (c *Cluster) AddNamespace(name string) error {
	err := c.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	if server, isReal := c.world.Backend().(sim.RealBackend); err != nil || (isReal && server.RunsControllers()) {
		return err
	}
	account, rootCA := controllers.Published(c.world, name)
	return errors.Join(c.create(account), c.create(rootCA))
}

// Install has containers whose command and arguments begin with these words run a program. Any other container
// just stays up or, if it is an init container, ends well after a moment. For Jobs, see [Cluster.EndJobs].
func (c *Cluster) Install(command []string, p Program) {
	c.programs = append(c.programs, installed{command, p})
}

// EndJobs says how the containers of a Job's pod end, if they have no program. f is asked each time
// that one starts. By default they succeed after 1 to 10 seconds.
func (c *Cluster) EndJobs(f func(pod *corev1.Pod) (after time.Duration, succeeds bool)) {
	c.runtime.EndJob = f
}

// RebootControllers restarts the built-in controllers and the scheduler, which stay down for a while.
func (c *Cluster) RebootControllers(down time.Duration) {
	c.controllers.Restart(func(name string) time.Duration { return c.downtime(name, down) })
}

// LagControllers has the caches of the built-in workload controllers lag until remove is called. lag returns how long
// to hold back a change of a kind. Each kind's changes still arrive in order.
func (c *Cluster) LagControllers(lag func(*kind.Kind) time.Duration) (remove func()) {
	return c.controllers.Lag(lag)
}

// downtime lets the parts that go down together come back in any order.
func (c *Cluster) downtime(part string, least time.Duration) time.Duration {
	down := least + c.world.Rand("restart/"+part).Between(0, 2*time.Second)
	c.world.ExtendFaults(down)
	return down
}

func (c *Cluster) programFor(container *corev1.Container) node.Program {
	if len(c.programs) == 0 {
		return nil
	}
	words := slices.Concat(container.Command, container.Args)
	for _, p := range c.programs {
		if len(words) >= len(p.command) && slices.Equal(words[:len(p.command)], p.command) {
			return node.Program(p.program)
		}
	}
	return nil
}

// create leaves alone what a real server has already.
func (c *Cluster) create(o kind.Object) error {
	if c.world.Objects().Get(sim.KeyOf(o)) != nil {
		return nil
	}
	r := sim.Write(sim.VerbCreate, o)
	r.SkipWebhooks = true // Nothing would try again.
	if _, err := c.world.Do(sim.Identity{Name: "installer", Role: sim.Cluster}, r); err != nil {
		return fmt.Errorf("setting up the cluster: %w", err)
	}
	return nil
}
