package invariant

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// recoveryTime is for how long the cluster must be still after a fault, before errors are no longer put down to it.
const recoveryTime = 5 * time.Minute

// reportTime is how long after a failed call a worker may log it.
const reportTime = time.Minute

// QuietWorkers returns the invariant that nothing goes wrong by itself. An error that holds one of the
// expected texts is excused.
func QuietWorkers(expected ...string) judge.Invariant {
	return judge.Invariant{
		Name:    "quiet-workers",
		Promise: "No worker crashes or logs an error, except during a fault or for a cause that the scenario supplies",
		Watch: func(h *judge.History, check *judge.Check) func(sim.Event) {
			w := &workerWatch{History: h, check: check, expected: expected, races: races{}}
			return w.observe
		},
	}
}

type workerWatch struct {
	*judge.History
	check    *judge.Check
	expected []string

	// struck lasts until the cluster has recovered, and everStruck for good. A user's own fault may go on
	// unseen, so ownFault lasts until the world settles.
	struck, ownFault, everStruck bool
	lastProgress                 time.Duration
	// deleted holds the namespaces that the user has deleted, until the world settles with them back.
	deleted []sim.Key

	// missedUntil is until when an error may be about a call to a pod that was starting or stopping.
	missedUntil time.Duration

	races races
	// open holds the errors that a race may yet turn out to explain.
	open []workerError
}

type workerError struct {
	kind, owner, what string
	at                time.Duration
	objects           [][]named
}

func (w *workerWatch) observe(e sim.Event) {
	if progress, ok := e.Fact.(sim.Progress); ok && progress.IsProgress() {
		w.lastProgress = e.At
	}
	switch fact := e.Fact.(type) {
	case sim.Strike:
		_, unknown := faults.Find(fact.Fault)
		w.struck, w.everStruck, w.ownFault = true, true, w.ownFault || unknown != nil
	case sim.Change:
		w.change(fact, e)
	case sim.Contact:
		if fact.Unreachable && e.By.Role == sim.Subject && !w.isStill(e.At) {
			w.missedUntil = e.At + reportTime
		}
	case judge.Settled:
		w.settled(fact)
	case sim.Worker:
		if fact.Crash != "" {
			w.judge(workerError{kind: "crash", owner: fact.Owner, what: fact.Name + " crashed: " + fact.Crash, at: e.At})
		}
	case sim.Log:
		switch {
		case fact.Level != sim.Error:
		case slices.ContainsFunc(w.expected, func(part string) bool { return strings.Contains(fact.Message, part) }):
			w.check.Excuse("the test expects the error")
		default:
			what := e.By.Name + " logged an error: " + fact.Message
			objects := objectsIn(fact.Message, w.Objects.Kinds())
			w.judge(workerError{kind: "error", owner: fact.Owner, what: what, at: e.At, objects: objects})
		}
	}
}

func (w *workerWatch) change(c sim.Change, e sim.Event) {
	w.races.observe(c, e.At)
	if e.By.Role != sim.User && e.By.Role != sim.Fault {
		return
	}
	// What a worker was waiting for need not come any more.
	for range w.open {
		w.check.Skip("a step or a fault came before the object that the error names")
	}
	w.open = nil
	// No worker can do without its namespace.
	if c.Kind == kind.Namespace && e.By.Role == sim.User && c.BeginsDeletion() {
		w.deleted = append(w.deleted, sim.KeyOf(c.Old))
	}
}

func (w *workerWatch) settled(fact judge.Settled) {
	for _, e := range w.open {
		if w.races.explain(e.objects, e.at) {
			w.check.Excuse(race)
		} else {
			w.breach(e)
		}
	}
	w.open = nil
	if !w.struck && len(w.deleted) == 0 {
		w.check.Held()
	}
	if fact.Restless == "" {
		w.struck, w.ownFault = false, false
		w.deleted = slices.DeleteFunc(w.deleted, func(namespace sim.Key) bool { return w.Objects.Get(namespace) != nil })
	}
}

const race = "the object that the error names was changing"

func (w *workerWatch) judge(e workerError) {
	if w.struck && w.recovered(e.at) {
		w.struck = false
	}
	switch owner := w.Latest(judge.ID{Name: e.owner}); {
	case w.struck:
		w.check.Excuse("a fault has struck, and the cluster has yet to recover")
	case len(w.deleted) > 0:
		w.check.Excuse("the user deleted a namespace")
	case owner != nil && owner.Obstructed:
		w.check.Excuse("the scenario supplies a cause")
	case e.at < w.missedUntil:
		w.check.Excuse("a pod that was called was starting or stopping")
	case len(e.objects) == 0:
		w.breach(e)
	case w.races.explain(e.objects, e.at):
		w.check.Excuse(race)
	default:
		w.open = append(w.open, e)
	}
}

func (w *workerWatch) recovered(now time.Duration) bool { return !w.ownFault && w.isStill(now) }

func (w *workerWatch) isStill(now time.Duration) bool {
	isOnItsWay := func(pod *corev1.Pod) bool {
		return kind.Terminating(pod) || (pod.Status.Phase == corev1.PodRunning && !kind.PodReady(pod))
	}
	return now > max(w.FaultsEnd(), w.lastProgress)+recoveryTime &&
		!slices.ContainsFunc(sim.Only[*corev1.Pod](w.Objects.List(kind.Pod)), isOnItsWay)
}

func (w *workerWatch) breach(e workerError) {
	when := "with no fault"
	if w.everStruck {
		when = "with no fault at work"
	}
	w.check.Breach(e.kind, e.owner, nil, "%s, %s", when, e.what)
}
