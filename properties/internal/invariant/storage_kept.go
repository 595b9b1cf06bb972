package invariant

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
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

// slot is a place that pods take one after another: a stateful pod's name, or any replica of a stateless workload.
type slot struct {
	owner *judge.Owner
	pod   string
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
	w.check.Breach("deleted", owner.Name, judge.Names(claim),
		"%s deleted the claim %s, though nobody asked for that", by.Name, claim.Name)
}

func (w *storageWatch) placed(pod *corev1.Pod, owner *judge.Owner) {
	at, claims := slot{owner: owner}, w.ClaimsInUse(pod)
	if _, stateful := kind.PodOrdinal(pod); stateful {
		at.pod = pod.Name
	}
	for _, earlier := range w.mounted[at] {
		switch {
		case slices.ContainsFunc(claims, func(claim *corev1.PersistentVolumeClaim) bool { return claim.UID == earlier.UID }):
			w.check.Held()
		case w.deleted[earlier.UID]:
			w.check.Excuse("the claim was deleted")
		default:
			w.check.Breach("swapped", owner.Name, judge.Names(pod, earlier),
				"pod %s no longer mounts its claim %s", pod.Name, earlier.Name)
		}
	}
	w.mounted[at] = claims
}
