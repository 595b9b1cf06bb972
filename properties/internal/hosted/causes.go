package hosted

import (
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/properties/internal/invariant"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// causes implements invariant.Causes. What a cause will lead to is not known for an outside controller, so
// it allows any number of changes until the world settles.
type causes struct {
	*ledger
	// asked holds the owners that have a cause for any change, and nil if all have. damaged holds those that
	// have one to replace things.
	asked, damaged map[*judge.Owner]bool
}

func (h *instance) causes(*judge.History) invariant.Causes {
	return &causes{ledger: h.ledger, asked: map[*judge.Owner]bool{}, damaged: map[*judge.Owner]bool{}}
}

func (w *causes) Observe(e sim.Event) {
	switch fact := e.Fact.(type) {
	case judge.Settled:
		if fact.Restless == "" {
			clear(w.asked)
			clear(w.damaged)
		}
	case sim.Change:
		if fact.IsProgress() {
			w.note(fact, e.By)
		}
		if r := w.rungBy(e); r != nil {
			w.asked[r.Owner] = true
		}
	}
}

func (w *causes) note(c sim.Change, by sim.Identity) {
	o := c.Object()
	owner, r := w.OwnerOf(o), w.rootOf(o)
	switch {
	case r != nil && !r.managed:
		w.asked[nil] = true
	case by.Role == sim.User,
		r != nil && c.Op == sim.Modified && c.Old.GetGeneration() != o.GetGeneration():
		w.asked[owner] = true
	case by.Role == sim.Fault && c.Kind != kind.Pod && c.Kind != kind.Node:
		w.asked[owner] = true
	case c.Kind == kind.Pod && by.Role != sim.Subject && harmsPod(c):
		w.damaged[owner] = true
	case c.Kind == kind.Node && c.Op != sim.Added:
		w.damaged[nil] = true
	}
}

func harmsPod(c sim.Change) bool {
	if c.Old == nil {
		return false
	}
	if c.New == nil || kind.Terminating(c.New) {
		return true
	}
	before, after := c.Old.(*corev1.Pod), c.New.(*corev1.Pod)
	restarts := func(pod *corev1.Pod) (n int32) {
		for _, status := range pod.Status.ContainerStatuses {
			n += status.RestartCount
		}
		return n
	}
	return (kind.PodReady(before) && !kind.PodReady(after)) || restarts(after) > restarts(before) || kind.PodFinished(after)
}

func (*causes) Covers(c sim.Change, by sim.Identity) bool {
	return by.Role == sim.Subject && c.IsProgress() && isSubstance(c.Kind)
}

func (w *causes) MayRoll(owner *judge.Owner, _ kind.Object) bool {
	return w.asked[owner] || w.asked[nil]
}

func (w *causes) MayDelete(owner *judge.Owner, o kind.Object, _ sim.Identity) bool {
	job, isJob := o.(*batchv1.Job)
	return w.mayReplace(owner) || (isJob && job.Status.CompletionTime != nil)
}

// Recreated is true only of scheduled work. Any other deletion has been judged already.
func (w *causes) Recreated(_ *judge.Owner, o kind.Object) bool { return w.scheduled.isRedone(o) }

func (w *causes) ScaleFloor(owner *judge.Owner, workload kind.Object) (floor int, named bool) {
	if w.mayReplace(owner) {
		return 0, false
	}
	return int(**kind.Replicas(workload)), false
}

func (w *causes) mayReplace(owner *judge.Owner) bool {
	return w.asked[owner] || w.asked[nil] || w.damaged[owner] || w.damaged[nil]
}
