// Package node is a machine with a kubelet: it runs the pods that are bound to it.
package node

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// Program is the code inside a container. It exits by returning: with 0 for nil, and 1 for an error.
type Program func(a *sim.Actor, pod *corev1.Pod) error

// Images finds the program of a container. Nil means one that does nothing until it is stopped.
type Images func(c *corev1.Container) Program

// Node is one machine.
type Node struct {
	world  *sim.World
	name   string
	number int
	images Images

	kubelet *sim.Actor
	// workers is nil while the kubelet is down.
	workers map[types.UID]*podWorker
	// unmounted holds the workers that wait for a volume or a referenced object.
	unmounted map[sim.Key]*podWorker
	addresses int
}

// Start runs a kubelet for the Node object of this name. number sets its range of pod addresses.
func Start(w *sim.World, name string, number int, images Images) *Node {
	n := &Node{world: w, name: name, number: number, images: images}
	w.Objects().Subscribe(kind.Pod, func(c sim.Change) { n.notice(c.Object().(*corev1.Pod)) })
	for _, k := range []*kind.Kind{kind.ConfigMap, kind.Secret, kind.Claim} {
		w.Objects().Subscribe(k, func(sim.Change) {
			for _, key := range slices.SortedFunc(maps.Keys(n.unmounted), sim.Key.Compare) {
				n.unmounted[key].actor.Wake()
			}
		})
	}
	n.boot(0)
	return n
}

// Name returns the name of the Node object.
func (n *Node) Name() string { return n.name }

// Reboot stops every container at once. After down, the kubelet starts them again in the same pods.
func (n *Node) Reboot(down time.Duration) {
	n.kubelet.Kill(nil)
	n.boot(down)
}

func (n *Node) boot(delay time.Duration) {
	n.workers, n.unmounted = nil, map[sim.Key]*podWorker{}
	n.kubelet = n.world.Go(sim.Identity{Name: "kubelet/" + n.name, Role: sim.Cluster}, func(a *sim.Actor) error {
		a.Sleep(delay)
		n.workers = map[types.UID]*podWorker{}
		for _, pod := range sim.Only[*corev1.Pod](n.world.Objects().List(kind.Pod)) {
			n.notice(pod)
		}
		for {
			a.Wait()
		}
	})
}

func (n *Node) notice(pod *corev1.Pod) {
	if pod.Spec.NodeName != n.name || n.workers == nil {
		return
	}
	if worker := n.workers[pod.UID]; worker != nil {
		worker.actor.Wake()
		return
	}
	worker, workers := &podWorker{node: n, key: sim.KeyOf(pod), uid: pod.UID}, n.workers
	worker.actor = n.kubelet.Go("kubelet/"+pod.Name, worker.run)
	workers[pod.UID] = worker
	worker.actor.OnExit(func(error) { delete(workers, pod.UID) })
}

func (n *Node) nextAddress() string {
	n.addresses++
	return fmt.Sprintf("10.%d.%d.%d", n.number, n.addresses/250%256, n.addresses%250+1)
}
