package properties

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// PVCNeverReused returns the invariant that nobody is given another's data.
func PVCNeverReused() Invariant {
	return Invariant{
		Name:    "pvc-never-reused",
		Promise: "A claim is never used by a later application of the same name, nor by another ordinal",
		Watch:   watchClaimReuse,
	}
}

func watchClaimReuse(h *judge.History, report judge.Report) func(sim.Event) {
	// firstUser holds the name of the first StatefulSet pod that mounted each claim.
	firstUser := map[types.UID]string{}
	return func(e sim.Event) {
		c, _ := e.Fact.(sim.Change)
		pod, ok := c.New.(*corev1.Pod)
		if !ok || h.OwnerOf(pod) == nil {
			return
		}
		user := h.OwnerOf(pod)
		ordinal, stateful := kind.PodOrdinal(pod)
		for _, claim := range h.ClaimsInUse(pod) {
			if owner := h.OwnerOf(claim); owner != nil && owner.Name == user.Name && owner.Since < user.Since {
				report.Breach("later-application", user.Name, judge.Names(pod, claim),
					"pod %s mounts the claim %s, which belongs to an earlier %s that was removed", pod.Name, claim.Name, owner.Name)
			}
			if !stateful {
				continue
			}
			if firstUser[claim.UID] == "" {
				firstUser[claim.UID] = pod.Name
			}
			if _, first, _ := kind.CutOrdinal(firstUser[claim.UID]); first != ordinal {
				report.Breach("other-ordinal", user.Name, judge.Names(pod, claim), "pod %s mounts the claim %s, which is %s's", pod.Name, claim.Name, firstUser[claim.UID])
			}
		}
	}
}
