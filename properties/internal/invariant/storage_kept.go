package invariant

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// StorageKept returns the invariant that nobody loses data.
func StorageKept() judge.Invariant {
	return judge.Invariant{
		Name:    "storage-kept",
		Promise: "An ordinal always gets its own claim back, and no claim is deleted unless the user asked",
		Watch: func(h *judge.History, check *judge.Check) func(sim.Event) {
			w := &storageWatch{
				History: h, check: check, mounted: map[slot][]*corev1.PersistentVolumeClaim{}, deleted: map[types.UID]bool{},
			}
			return w.observe
		},
	}
}

type storageWatch struct {
	*judge.History
	check   *judge.Check
	mounted map[slot][]*corev1.PersistentVolumeClaim
	deleted map[types.UID]bool
}

// slot is a place that pods take one after another, and whose claims they should each get.
type slot struct {
	owner *judge.Owner
	key   sim.Key
	job   types.UID
}

// slotOf returns a pod's own name, or its workload if any replica of that may stand for any other.
func (w *storageWatch) slotOf(pod *corev1.Pod, owner *judge.Owner) slot {
	at, parent := slot{owner: owner, key: sim.KeyOf(pod)}, metav1.GetControllerOfNoCopy(pod)
	if parent == nil {
		return at
	}
	workload := sim.Key{Kind: kindOf(parent), Namespace: pod.Namespace, Name: parent.Name}
	switch workload.Kind {
	case kind.Job:
		// A later Job of the same name is other work.
		at.key, at.job = workload, parent.UID
	case kind.DaemonSet:
		at.key = workload
	case kind.ReplicaSet:
		at.key = workload
		if set := w.Objects.Get(workload); set != nil {
			if top := metav1.GetControllerOfNoCopy(set); top != nil && kindOf(top) == kind.Deployment {
				at.key.Kind, at.key.Name = kind.Deployment, top.Name
			}
		}
	}
	return at
}

// kindOf returns the built-in kind that a reference names, or nil.
func kindOf(ref *metav1.OwnerReference) *kind.Kind {
	return kind.All().ForGroupKind(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind())
}

func (w *storageWatch) observe(e sim.Event) {
	c, _ := e.Fact.(sim.Change)
	if c.Kind == nil || w.OwnerOf(c.Object()) == nil {
		return
	}
	owner := w.OwnerOf(c.Object())
	if claim, ok := c.Old.(*corev1.PersistentVolumeClaim); ok && c.BeginsDeletion() {
		w.claimDeleted(claim, owner, e.By)
	}
	if isPlacement(c) && !owner.Removed {
		w.placed(c.New.(*corev1.Pod), owner)
	}
}

func (w *storageWatch) claimDeleted(claim *corev1.PersistentVolumeClaim, owner *judge.Owner, by sim.Identity) {
	w.deleted[claim.UID] = true
	if by.Role == sim.User || w.InDyingNamespace(claim) || w.Asked.Released(owner, claim) {
		w.check.Held()
		return
	}
	w.check.BreachOf("deleted", owner.ID, judge.Names(claim),
		"%s deleted the claim %s, though nobody asked for that", by.Name, claim.Name)
}

func (w *storageWatch) placed(pod *corev1.Pod, owner *judge.Owner) {
	at, claims := w.slotOf(pod, owner), w.ClaimsInUse(pod)
	for _, earlier := range w.mounted[at] {
		switch {
		case slices.ContainsFunc(claims, func(claim *corev1.PersistentVolumeClaim) bool { return claim.UID == earlier.UID }):
			w.check.Held()
		case w.deleted[earlier.UID]:
			w.check.Excuse("the claim was deleted")
		default:
			w.check.BreachOf("swapped", owner.ID, judge.Names(pod, earlier),
				"pod %s no longer mounts its claim %s", pod.Name, earlier.Name)
		}
	}
	w.mounted[at] = claims
}
