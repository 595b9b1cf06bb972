package properties

import (
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// controllerChurn is no-churn for an outside controller. What a cause will lead to is not known, so it allows any change until the world settles.
func controllerChurn(h *hosted) Invariant {
	invariant := NoChurn()
	invariant.Watch = func(_ *judge.History, report judge.Report) func(sim.Event) {
		w := &controllerChurnWatch{ledger: h.ledger, report: report, asked: map[*judge.Owner]bool{}, damaged: map[*judge.Owner]bool{}}
		return w.observe
	}
	return invariant
}

type controllerChurnWatch struct {
	*ledger
	report  judge.Report
	settled bool
	// asked holds the owners that have a cause for any change, and nil if all have. damaged holds those that have one to replace things.
	asked, damaged map[*judge.Owner]bool
}

func (w *controllerChurnWatch) observe(e sim.Event) {
	switch fact := e.Fact.(type) {
	case judge.Settled:
		if w.settled = fact.Restless == ""; w.settled {
			clear(w.asked)
			clear(w.damaged)
		}
	case judge.Step:
		w.settled = w.settled && fact.Passive
	case sim.Strike:
		w.settled = false
	case sim.Change:
		if w.settled = w.settled && e.By.Role != sim.User; fact.IsProgress() {
			w.noteCause(fact, e.By)
			w.judge(fact, e.By)
		}
	}
	if progress, ok := e.Fact.(sim.Progress); ok && w.settled && progress.IsProgress() {
		var involves []string
		if c, ok := e.Fact.(sim.Change); ok {
			involves = judge.Names(c.Object())
		}
		w.report.Breach("restless", "", involves, "the world had settled, and then with no step or fault: %s, by %s", e.Fact, e.By.Name)
	}
}

func (w *controllerChurnWatch) noteCause(c sim.Change, by sim.Identity) {
	o := c.Object()
	owner, r := w.OwnerOf(o), w.rootOf(o)
	switch {
	case r != nil && !r.managed:
		w.asked[nil] = true
	case by.Role == sim.User || c.Late || (r != nil && c.Op == sim.Modified && c.Old.GetGeneration() != o.GetGeneration()):
		w.asked[owner] = true
	case by.Role == sim.Fault && c.Kind != kind.Pod && c.Kind != kind.Node:
		w.asked[owner] = true
	case c.Kind == kind.Pod && by.Role != sim.Subject && c.Old != nil && (c.New == nil || kind.Terminating(o) || hasSuffered(c.Old.(*corev1.Pod), o.(*corev1.Pod))):
		w.damaged[owner] = true
	case c.Kind == kind.Node && c.Op != sim.Added:
		w.damaged[nil] = true
	}
}

func hasSuffered(before, after *corev1.Pod) bool {
	restarts := func(pod *corev1.Pod) (n int32) {
		for _, status := range pod.Status.ContainerStatuses {
			n += status.RestartCount
		}
		return n
	}
	return (kind.PodReady(before) && !kind.PodReady(after)) || restarts(after) > restarts(before) || kind.PodFinished(after)
}

func (w *controllerChurnWatch) judge(c sim.Change, by sim.Identity) {
	o := c.Object()
	owner, key := w.OwnerOf(o), sim.KeyOf(o)
	if by.Role != sim.Subject || owner == nil || owner.Removed || w.asked[owner] || w.asked[nil] || !isSubstance(c.Kind) {
		return
	}
	switch job, _ := o.(*batchv1.Job); {
	case judge.TemplateChanged(c):
		w.report.Breach("template", owner.Name, judge.Names(o), "%s changed the pod template of %s, though nothing asked for that", by.Name, key)
	case w.damaged[owner] || w.damaged[nil] || (job != nil && job.Status.CompletionTime != nil):
	case c.BeginsDeletion():
		w.report.Breach("deleted", owner.Name, judge.Names(o), "%s deleted %s, though nothing asked for that", by.Name, key)
	case c.Op == sim.Modified && kind.Replicas(o) != nil && **kind.Replicas(o) < **kind.Replicas(c.Old):
		w.report.Breach("scaled-down", owner.Name, judge.Names(o), "%s scaled %s down to %d, though nothing asked for that", by.Name, key, **kind.Replicas(o))
	}
}
