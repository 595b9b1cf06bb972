package invariant

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// PVCNeverReused returns the invariant that nobody is given another's data.
func PVCNeverReused() judge.Invariant {
	return judge.Invariant{
		Name:    "pvc-never-reused",
		Promise: "A claim is never used by a later application of the same name, nor by another ordinal",
		Watch:   watchClaimReuse,
	}
}

func watchClaimReuse(h *judge.History, check *judge.Check) func(sim.Event) {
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
			if stateful && firstUser[claim.UID] == "" {
				firstUser[claim.UID] = pod.Name
			}
			_, firstOrdinal, _ := kind.CutOrdinal(firstUser[claim.UID])
			switch owner := h.OwnerOf(claim); {
			case owner != nil && owner.ID == user.ID && owner.Since < user.Since:
				check.BreachOf("later-application", user.ID, judge.Names(pod, claim),
					"pod %s mounts the claim %s, which belongs to an earlier %s that was removed",
					pod.Name, claim.Name, owner.Name)
			case stateful && firstOrdinal != ordinal:
				check.BreachOf("other-ordinal", user.ID, judge.Names(pod, claim),
					"pod %s mounts the claim %s, which is %s's", pod.Name, claim.Name, firstUser[claim.UID])
			case isPlacement(c):
				check.Held()
			}
		}
	}
}

// isPlacement reports whether a change gives a pod its node, and so mounts its claims.
func isPlacement(c sim.Change) bool {
	pod, ok := c.New.(*corev1.Pod)
	return ok && pod.Spec.NodeName != "" && (c.Old == nil || c.Old.(*corev1.Pod).Spec.NodeName == "")
}
