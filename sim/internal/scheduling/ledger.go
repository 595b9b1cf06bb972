// Package scheduling decides which node a pod goes to, and says in kube-scheduler's words why none can take it.
// It sends no requests.
package scheduling

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/shared"
	"github.com/squall/squall/sim/kind"
)

// Ledger keeps account of what the pods on each node take up. It follows a cache change by change, so placing a
// plain pod needs no look at the others.
type Ledger struct {
	objects *sim.Cache
	// hosts also holds the names that pods are bound to and that no Node has.
	hosts map[string]*host
	// nodes holds the hosts that have a Node, by name.
	nodes   []*host
	tenants map[types.UID]*tenant
	// nominees holds the pods that wait for their victims to go.
	nominees map[types.UID]*corev1.Pod
	waiting  map[sim.Key]waiter
	retry    func(sim.Key)
}

// host is a node and its tenants. Its maps are only counted, or sorted first.
type host struct {
	node    *corev1.Node
	tenants map[types.UID]*tenant
	// opinionated holds the tenants that have pod affinity or anti-affinity.
	opinionated  map[types.UID]*tenant
	requested    amounts
	ports        []port
	byController map[types.UID]int
}

// tenant is a pod that takes up room on a node, or that asks to.
type tenant struct {
	pod      *corev1.Pod
	host     *host
	requests amounts
	ports    []port
	// terms is nil for a pod with no pod affinity or anti-affinity.
	terms *podTerms
	// nominee is set while a nominated pod stands in for its later self.
	nominee bool
}

// NewLedger follows the objects. It calls retry for a pod that found no node, when a change may help it.
func NewLedger(objects *sim.Cache, retry func(pod sim.Key)) *Ledger {
	l := &Ledger{
		objects: objects, retry: retry, hosts: map[string]*host{}, tenants: map[types.UID]*tenant{},
		nominees: map[types.UID]*corev1.Pod{}, waiting: map[sim.Key]waiter{},
	}
	follow := func(k *kind.Kind, notice func(sim.Change)) {
		for _, o := range objects.List(k) {
			notice(sim.Change{New: o})
		}
		objects.Subscribe(k, notice)
	}
	follow(kind.Node, l.noticeNode)
	follow(kind.Pod, l.noticePod)
	objects.Subscribe(kind.Namespace, func(sim.Change) { l.wake(podArrives | podLeaves) })
	objects.Subscribe(kind.Volume, func(sim.Change) { l.wake(storageChanges) })
	objects.Subscribe(kind.StorageClass, func(sim.Change) { l.wake(anyChange) })
	return l
}

func (l *Ledger) host(name string) *host {
	h := l.hosts[name]
	if h == nil {
		h = &host{
			tenants: map[types.UID]*tenant{}, opinionated: map[types.UID]*tenant{},
			requested: amounts{}, byController: map[types.UID]int{},
		}
		l.hosts[name] = h
	}
	return h
}

func (l *Ledger) noticeNode(c sim.Change) {
	name := c.Object().GetName()
	h := l.host(name)
	h.node, _ = c.New.(*corev1.Node)
	l.nodes = slices.DeleteFunc(l.nodes, func(other *host) bool { return other == h })
	if h.node != nil {
		i, _ := slices.BinarySearchFunc(l.nodes, name, func(h *host, name string) int {
			return strings.Compare(h.node.Name, name)
		})
		l.nodes = slices.Insert(l.nodes, i, h)
	}
	l.wake(anyChange)
}

func (l *Ledger) noticePod(c sim.Change) {
	old, _ := c.Old.(*corev1.Pod)
	pod, _ := c.New.(*corev1.Pod)
	if old != nil && pod != nil && sameToScheduler(old, pod) {
		return
	}
	var happened changes
	if old != nil {
		if l.tenants[old.UID] != nil || l.nominees[old.UID] != nil {
			happened |= podLeaves
		}
		l.release(old.UID)
		delete(l.nominees, old.UID)
		delete(l.waiting, sim.KeyOf(old))
	}
	switch {
	case pod == nil || kind.PodFinished(pod):
	case pod.Spec.NodeName != "":
		l.admit(newTenant(pod), l.host(pod.Spec.NodeName))
		happened |= podArrives
	case pod.Status.NominatedNodeName != "" && !kind.Terminating(pod):
		l.nominees[pod.UID] = pod
	}
	// A pod that begins to stop no longer counts towards a spread, but the real scheduler tries no other for that.
	beginsToStop := c.BeginsDeletion() && l.tenants[old.UID] != nil
	if !beginsToStop {
		l.wake(happened)
	}
}

// sameToScheduler is true of most changes, which are to a pod's status.
func sameToScheduler(a, b *corev1.Pod) bool {
	return a.UID == b.UID && a.Spec.NodeName == b.Spec.NodeName &&
		a.Status.NominatedNodeName == b.Status.NominatedNodeName &&
		kind.PodFinished(a) == kind.PodFinished(b) && kind.Terminating(a) == kind.Terminating(b) &&
		(shared.Map(a.Labels, b.Labels) || maps.Equal(a.Labels, b.Labels))
}

func newTenant(pod *corev1.Pod) *tenant {
	return &tenant{pod: pod, requests: requestsOf(pod), ports: portsOf(&pod.Spec), terms: termsOf(pod)}
}

func (l *Ledger) admit(t *tenant, h *host) {
	t.host = h
	l.tenants[t.pod.UID], h.tenants[t.pod.UID] = t, t
	if t.terms != nil {
		h.opinionated[t.pod.UID] = t
	}
	h.ports = append(h.ports, t.ports...)
	h.tally(t, 1)
}

func (l *Ledger) release(uid types.UID) {
	t := l.tenants[uid]
	if t == nil {
		return
	}
	h := t.host
	delete(l.tenants, uid)
	delete(h.tenants, uid)
	delete(h.opinionated, uid)
	for _, p := range t.ports {
		i := slices.Index(h.ports, p)
		h.ports = slices.Delete(h.ports, i, i+1)
	}
	h.tally(t, -1)
}

func (h *host) tally(t *tenant, sign int) {
	for name, amount := range t.requests {
		h.requested[name] += int64(sign) * amount
	}
	owner := metav1.GetControllerOfNoCopy(t.pod)
	if owner == nil || kind.Terminating(t.pod) {
		return
	}
	h.byController[owner.UID] += sign
	if h.byController[owner.UID] == 0 {
		delete(h.byController, owner.UID)
	}
}
