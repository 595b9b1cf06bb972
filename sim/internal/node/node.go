// Package node is a machine with a kubelet: it runs the pods that are bound to it.
package node

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// Program is the code inside a container. It exits by returning: with 0 for nil, and 1 for an error.
type Program func(a *sim.Actor, pod *corev1.Pod) error

// Runtime says what containers do. All nodes share one.
type Runtime struct {
	// Program finds a container's program. Nil means one that does nothing until it is stopped.
	Program func(c *corev1.Container) Program
	// EndJob says how a container with no program ends in a Job's pod.
	EndJob     func(pod *corev1.Pod) (after time.Duration, succeeds bool)
	Crashes    []*Crash
	Stalls     []*Stall
	Heartbeats Heartbeats
	// While there is one of SlowStops, containers ignore SIGTERM. The first is told of each pod.
	SlowStops []*func(*corev1.Pod)
	// Delays are asked before each start of a container.
	Delays []func(pod *corev1.Pod, container string) time.Duration
	// Watcher may be nil.
	Watcher Watcher

	traps       map[*sim.Actor]func()
	attachments *attachments
	imageIDs    map[string]string
}

// Crash makes the containers of some pods exit soon after they start.
type Crash struct {
	Of       func(*corev1.Pod) bool
	Happened func(pod, container string, backoff time.Duration)
}

func (r *Runtime) crashOf(pod *corev1.Pod) *Crash {
	if i := slices.IndexFunc(r.Crashes, func(c *Crash) bool { return c.Of(pod) }); i >= 0 {
		return r.Crashes[i]
	}
	return nil
}

// Node is one machine.
type Node struct {
	world   *sim.World
	name    string
	number  int
	runtime *Runtime
	mounts  *mountTable
	// attachments is shared by all nodes.
	attachments *attachments

	kubelet *sim.Actor
	// workers is nil while the kubelet is down.
	workers map[types.UID]*podWorker
	// unmounted holds the workers that wait for a volume or a referenced object.
	unmounted waiters
	addresses int
	hostIPs   []corev1.HostIP
}

// Start runs a kubelet for the Node object of this name. number sets its range of pod addresses.
func Start(w *sim.World, name string, number int, runtime *Runtime) *Node {
	if runtime.attachments == nil {
		runtime.attachments, runtime.imageIDs = newAttachments(w, &runtime.Heartbeats), map[string]string{}
	}
	n := &Node{world: w, name: name, number: number, runtime: runtime, attachments: runtime.attachments}
	n.hostIPs = []corev1.HostIP{{IP: fmt.Sprintf("192.168.%d.%d", number/256, number%256)}}
	w.Objects().Subscribe(kind.Pod, func(c sim.Change) { n.notice(c.Object().(*corev1.Pod)) })
	for _, k := range []*kind.Kind{kind.ConfigMap, kind.Secret, kind.Claim} {
		w.Objects().Subscribe(k, func(sim.Change) { n.unmounted.wake() })
	}
	w.Objects().Subscribe(kind.Node, func(c sim.Change) {
		if c.Object().GetName() == name && n.writtenOff() != nil {
			n.kubelet.Wake()
		}
	})
	n.boot(0)
	return n
}

// Name returns the name of the Node object.
func (n *Node) Name() string { return n.name }

// Reboot stops every container at once. After down, the kubelet starts them again in the same pods.
func (n *Node) Reboot(down time.Duration) {
	n.PowerOff()
	n.boot(down)
}

// PowerOff stops the kubelet and every container.
func (n *Node) PowerOff() {
	n.kubelet.Kill(nil)
	n.workers = nil
	n.runtime.Heartbeats.stop(n.name, n.world.Time())
}

// Recheck has the kubelet look at some of its pods again.
func (n *Node) Recheck(which func(*corev1.Pod) bool) {
	for _, pod := range sim.Only[*corev1.Pod](n.world.Objects().List(kind.Pod)) {
		if which(pod) {
			n.notice(pod)
		}
	}
}

func (n *Node) boot(delay time.Duration) {
	n.mounts, n.unmounted = newMountTable(), waiters{}
	n.kubelet = n.world.Go(sim.Identity{Name: "kubelet/" + n.name, Role: sim.Cluster}, func(a *sim.Actor) error {
		a.Sleep(delay)
		n.workers = map[types.UID]*podWorker{}
		n.runtime.Heartbeats.resume(n.name)
		n.attachments.kubeletUp(n.name)
		n.Recheck(func(*corev1.Pod) bool { return true })
		for {
			n.postStatus(a)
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

func (n *Node) addressFor(pod *corev1.Pod) string {
	if pod.Spec.HostNetwork {
		return n.hostIPs[0].IP
	}
	n.addresses++
	return fmt.Sprintf("10.%d.%d.%d", n.number, n.addresses/250%256, n.addresses%250+1)
}
