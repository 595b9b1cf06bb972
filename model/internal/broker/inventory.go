package broker

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// partID is what an object's marks say of whose it is.
type partID struct {
	application, incarnation string
	part                     state.Part
}

func partIDOf(o kind.Object) partID {
	return partID{ApplicationName(o), o.GetAnnotations()[incarnationAnnotation], PartOf(o)}
}

// inventory holds the cached objects of one part of one application. Those of which each unit has its own are kept
// apart, so that the rest can be looked at without them.
type inventory struct {
	pods map[string]*corev1.Pod
	// objects leaves out storage, and the pods that a workload controls.
	objects map[sim.Key]kind.Object
	// unseen holds what has been created, or may have been, and has yet to reach the cache.
	unseen map[sim.Key]bool
	// version counts the changes of all but the pods that a workload controls.
	version int
	// notifyPod is nil unless a worker watches the pods.
	notifyPod func(*corev1.Pod)
}

func (b *Broker) inventoryOf(id partID) *inventory {
	held := b.inventories[id]
	if held == nil {
		held = &inventory{pods: map[string]*corev1.Pod{}, objects: map[sim.Key]kind.Object{}, unseen: map[sim.Key]bool{}}
		b.inventories[id] = held
	}
	return held
}

func (b *Broker) takeStock(c sim.Change) {
	if c.Old != nil {
		b.inventoryOf(partIDOf(c.Old)).put(c.Old, false)
	}
	if c.New != nil {
		b.inventoryOf(partIDOf(c.New)).put(c.New, true)
	}
	if c.Kind == kind.Claim {
		for _, pod := range b.podsByClaim.Get(c.Object().GetName()) {
			b.inventoryOf(partIDOf(pod)).notify(pod.(*corev1.Pod))
		}
	}
}

// put adds an object, or takes it out.
func (inv *inventory) put(o kind.Object, present bool) {
	if pod, isPod := o.(*corev1.Pod); isPod {
		delete(inv.pods, pod.Name)
		if present {
			inv.pods[pod.Name] = pod
		}
		inv.notify(pod)
		if metav1.GetControllerOfNoCopy(pod) != nil {
			return
		}
	}
	inv.version++
	if present {
		delete(inv.unseen, sim.KeyOf(o))
	}
	if present && !IsStorage(o) {
		inv.objects[sim.KeyOf(o)] = o
	} else {
		delete(inv.objects, sim.KeyOf(o))
	}
}

func (inv *inventory) notify(pod *corev1.Pod) {
	if inv.notifyPod != nil {
		inv.notifyPod(pod)
	}
}

// empty reports whether nothing is left but storage.
func (inv *inventory) empty() bool { return len(inv.pods)+len(inv.objects) == 0 }

// sorted returns those of the objects that pass a test, by key.
func (inv *inventory) sorted(passes func(kind.Object) bool) (objects []kind.Object) {
	for _, o := range inv.objects {
		if passes(o) {
			objects = append(objects, o)
		}
	}
	slices.SortFunc(objects, func(a, b kind.Object) int { return sim.KeyOf(a).Compare(sim.KeyOf(b)) })
	return objects
}

// Pod returns the part's cached pod of this name, or nil.
func (s *Session) Pod(name string) *corev1.Pod { return s.inventory.pods[name] }

// WatchPods calls notify with each of the part's pods now, in no order. It calls it again whenever one comes, changes
// or goes, or a claim that it mounts does. A part has one such watcher: its latest worker.
func (s *Session) WatchPods(notify func(*corev1.Pod)) {
	s.inventory.notifyPod = notify
	for _, pod := range s.inventory.pods {
		notify(pod)
	}
}
