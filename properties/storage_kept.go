package properties

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// StorageKept returns the invariant that nobody loses data.
func StorageKept() Invariant {
	return Invariant{
		Name:    "storage-kept",
		Promise: "An ordinal always gets its own claim back, and no claim is deleted unless the user asked",
		Watch: func(h *judge.History, report judge.Report) func(sim.Event) {
			w := &storageWatch{History: h, report: report, mounted: map[seat][]*corev1.PersistentVolumeClaim{}, deleted: map[types.UID]bool{}}
			return w.observe
		},
	}
}

type storageWatch struct {
	*judge.History
	report  judge.Report
	mounted map[seat][]*corev1.PersistentVolumeClaim
	deleted map[types.UID]bool
}

// seat is a place that pods take one after another: a stateful pod's name, or any replica of a stateless workload.
type seat struct {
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
		w.deleted[claim.UID] = true
		if e.By.Role != sim.User && !w.InDyingNamespace(claim) && !w.Asked.Released(owner, claim) {
			w.report.Breach("deleted", owner.Name, judge.Names(claim), "%s deleted the claim %s, though nobody asked for that", e.By.Name, claim.Name)
		}
	}
	if pod, ok := c.New.(*corev1.Pod); ok && !owner.Removed && pod.Spec.NodeName != "" && (c.Old == nil || c.Old.(*corev1.Pod).Spec.NodeName == "") {
		w.placed(pod, owner)
	}
}

func (w *storageWatch) placed(pod *corev1.Pod, owner *judge.Owner) {
	at, claims := seat{owner: owner}, w.ClaimsInUse(pod)
	if _, stateful := kind.PodOrdinal(pod); stateful {
		at.pod = pod.Name
	}
	for _, earlier := range w.mounted[at] {
		kept := slices.ContainsFunc(claims, func(claim *corev1.PersistentVolumeClaim) bool { return claim.UID == earlier.UID })
		if !kept && !w.deleted[earlier.UID] {
			w.report.Breach("swapped", owner.Name, judge.Names(pod, earlier), "pod %s no longer mounts its claim %s", pod.Name, earlier.Name)
		}
	}
	w.mounted[at] = claims
}
