package play

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// states follows what each owner has in the cluster: how many objects of each kind, and how far each has
// come. Names and times are left out, or no two runs would share a state.
type states struct {
	seen    map[uint64]bool
	sums    map[*judge.Owner]uint64
	counted map[types.UID]counted
}

type counted struct {
	owner *judge.Owner
	shape uint64
}

func newStates() *states {
	return &states{seen: map[uint64]bool{}, sums: map[*judge.Owner]uint64{}, counted: map[types.UID]counted{}}
}

func (s *states) observe(c sim.Change, h *judge.History) {
	o := c.Object()
	before, now := s.counted[o.GetUID()], counted{owner: h.OwnerOf(o)}
	if c.New != nil {
		now.shape = sim.DeriveSeed(sim.DeriveSeed(0, c.Kind.Resource), Phase(o))
	}
	if now == before || !c.IsProgress() {
		return
	}
	s.sums[before.owner] -= before.shape
	s.sums[now.owner] += now.shape
	s.counted[o.GetUID()] = now
	if c.New == nil {
		delete(s.counted, o.GetUID())
	}
	s.seen[sim.DeriveSeed(s.sums[now.owner], "")] = true
}

// Phase says in a word how far an object has come.
func Phase(o kind.Object) string {
	if kind.Terminating(o) {
		return "terminating"
	}
	switch o := o.(type) {
	case *corev1.PersistentVolumeClaim:
		if o.Status.Phase != corev1.ClaimBound {
			return "pending"
		}
		return "bound"
	case *corev1.Pod:
		switch {
		case kind.PodReady(o):
			return "ready"
		case kind.PodFinished(o):
			return "finished"
		case o.Spec.NodeName == "":
			return "pending"
		}
		return "not ready"
	}
	return ""
}
