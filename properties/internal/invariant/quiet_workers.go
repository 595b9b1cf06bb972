package invariant

import (
	"slices"
	"strings"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// QuietWorkers returns the invariant that nothing goes wrong by itself. An error that holds one of the
// expected texts is excused.
func QuietWorkers(expected ...string) judge.Invariant {
	return judge.Invariant{
		Name:    "quiet-workers",
		Promise: "With no fault, no worker crashes or logs an error, except for a cause that the scenario supplies",
		Watch: func(h *judge.History, check *judge.Check) func(sim.Event) {
			w := &workerWatch{History: h, check: check, expected: expected}
			return w.observe
		},
	}
}

type workerWatch struct {
	*judge.History
	check    *judge.Check
	expected []string
	// disturbance is what excuses every error from here on, or "".
	disturbance string
}

func (w *workerWatch) observe(e sim.Event) {
	switch fact := e.Fact.(type) {
	case sim.Strike:
		w.disturbance = "a fault has struck"
	case sim.Change:
		// No worker can do without its namespace.
		if fact.Kind == kind.Namespace && e.By.Role == sim.User && fact.BeginsDeletion() {
			w.disturbance = "the user deleted a namespace"
		}
	case judge.Settled:
		if w.disturbance == "" {
			w.check.Held()
		}
	case sim.Worker:
		if fact.Crash != "" {
			w.judge("crash", fact.Owner, fact.Name+" crashed: "+fact.Crash)
		}
	case sim.Log:
		switch {
		case fact.Level != sim.Error:
		case slices.ContainsFunc(w.expected, func(part string) bool { return strings.Contains(fact.Message, part) }):
			w.check.Excuse("the test expects the error")
		default:
			w.judge("error", fact.Owner, e.By.Name+" logged an error: "+fact.Message)
		}
	}
}

func (w *workerWatch) judge(kind, ownerName, what string) {
	switch owner := w.Latest(judge.ID{Name: ownerName}); {
	case w.disturbance != "":
		w.check.Excuse(w.disturbance)
	case owner != nil && owner.Obstructed:
		w.check.Excuse("the scenario supplies a cause")
	default:
		w.check.Breach(kind, ownerName, nil, "with no fault, %s", what)
	}
}
