package workload

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// Record follows a run, and keeps what explains a workload that is not ready.
type Record struct {
	objects *sim.Cache
	// later holds what the scenario's manifests declare, and no step has made yet.
	later map[sim.Key]bool
	// deleted holds what a step has deleted, by itself or with its namespace, and that has not been made again.
	deleted map[sim.Key]bool
	// edited holds the earlier states of the ConfigMaps, Secrets and nodes that a step has changed or deleted.
	edited map[sim.Key][]kind.Object
	// released holds the claims that have ever been deleted, and volumes the volumes that a step has deleted.
	released map[sim.Key]bool
	volumes  []*corev1.PersistentVolume
	// unmade holds the claims of the StatefulSets that a step has deleted, without their ordinals.
	unmade map[sim.Key]bool
	// disturbed says that a fault has struck, or that a step has ended a pod.
	disturbed bool
	// largest holds each workload that a step has scaled or deleted, as it was at its largest.
	largest map[sim.Key]kind.Object
	// rejection says why a kubelet last failed a pod.
	rejection string
	// nodeLost says that a node has been deleted.
	nodeLost bool
	// refusals holds the last lasting error of a built-in controller about each object, by KIND/NAME.
	refusals map[string]string
}

// NewRecord returns the record of a run in a cluster. declared holds the objects that its steps may yet apply.
func NewRecord(objects *sim.Cache, declared ...sim.Key) *Record {
	r := &Record{
		objects: objects, later: map[sim.Key]bool{}, deleted: map[sim.Key]bool{}, edited: map[sim.Key][]kind.Object{},
		released: map[sim.Key]bool{}, unmade: map[sim.Key]bool{}, refusals: map[string]string{},
		largest: map[sim.Key]kind.Object{},
	}
	for _, key := range declared {
		r.later[key] = true
	}
	return r
}

// controllerError is the fact that a built-in controller failed to sync an object.
type controllerError interface {
	sim.Fact
	IsTransient() bool
}

// Observe takes in one event.
func (r *Record) Observe(e sim.Event) {
	switch fact := e.Fact.(type) {
	case sim.Strike:
		r.disturbed = true
	case sim.Change:
		r.change(fact, e.By.Role == sim.User)
	case controllerError:
		object, cause, found := strings.Cut(fact.String(), " failed to sync: ")
		if found && !fact.IsTransient() {
			r.refusals[object] = cause
		}
	}
}

func (r *Record) change(c sim.Change, byUser bool) {
	key := sim.KeyOf(c.Object())
	if c.Op == sim.Added {
		delete(r.later, key)
		delete(r.deleted, key)
		return
	}
	if byUser && (c.Kind == kind.ConfigMap || c.Kind == kind.Secret || c.Kind == kind.Node) {
		r.edited[key] = append(r.edited[key], c.Old)
	}
	if pod, ok := c.New.(*corev1.Pod); ok && pod.Status.Reason != "" {
		r.rejection = failure(pod)
	}
	if byUser {
		r.noteSize(key, c.Old)
	}
	if !c.BeginsDeletion() {
		return
	}
	r.nodeLost = r.nodeLost || c.Kind == kind.Node
	if c.Kind == kind.Claim {
		r.released[key] = true
	}
	if !byUser && !r.goesWithAnother(c.Old) {
		return
	}
	r.deleted[key] = true
	r.noteSize(key, c.Old)
	r.disturbed = r.disturbed || c.Kind == kind.Pod || c.Kind == kind.Node
	switch o := c.Old.(type) {
	case *corev1.PersistentVolume:
		r.volumes = append(r.volumes, o)
	case *appsv1.StatefulSet:
		for i := range o.Spec.VolumeClaimTemplates {
			r.unmade[sim.Key{Kind: kind.Claim, Namespace: o.Namespace, Name: o.Spec.VolumeClaimTemplates[i].Name + "-" + o.Name}] = true
		}
	}
}

// Rejection says why a kubelet last failed a pod, or returns "". Pods that are replaced for ever have no other trace.
func (r *Record) Rejection() string { return r.rejection }

func failure(pod *corev1.Pod) string {
	return "pod/" + pod.Name + " has failed with " + pod.Status.Reason + ": " + pod.Status.Message
}

func (r *Record) noteSize(key sim.Key, o kind.Object) {
	if PodSpec(o) != nil && metav1.GetControllerOfNoCopy(o) == nil && size(o) > size(r.largest[key]) {
		r.largest[key] = o
	}
}

// size takes a workload that cannot be scaled for one pod.
func size(o kind.Object) int32 {
	switch {
	case o == nil || kind.Terminating(o):
		return 0
	case kind.Replicas(o) == nil:
		return 1
	}
	return **kind.Replicas(o)
}

// thinnedOut reports whether a step has deleted or scaled down a workload whose pods a selector takes.
// No namespace means any.
func (r *Record) thinnedOut(namespace string, selector labels.Selector) bool {
	for key, largest := range r.largest {
		inScope := namespace == "" || key.Namespace == namespace
		if inScope && selector.Matches(podLabels(largest)) && size(r.objects.Get(key)) < size(largest) {
			return true
		}
	}
	return false
}

// lostItsMaker reports whether a step has deleted the StatefulSet that would make a claim.
func (r *Record) lostItsMaker(claim sim.Key) bool {
	claim.Name, _, _ = kind.CutOrdinal(claim.Name)
	return r.unmade[claim]
}

// goesWithAnother reports whether a step has deleted an object's namespace, or the StatefulSet that owns a claim.
func (r *Record) goesWithAnother(o kind.Object) bool {
	if r.deleted[sim.Key{Kind: kind.Namespace, Name: o.GetNamespace()}] {
		return true
	}
	return kind.Of(o) == kind.Claim && len(o.GetOwnerReferences()) > 0
}

func (r *Record) deletedAny(k *kind.Kind) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(r.deleted)), func(key sim.Key) bool { return key.Kind == k })
}
