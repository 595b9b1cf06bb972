package hosted

import (
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/host"
)

const oneLeaderName = "one-leader"

// oneLeader is only about a process that has led. One that never has may rightly do work that needs no election.
func oneLeader() judge.Invariant {
	return judge.Invariant{
		Name:    oneLeaderName,
		Promise: "A replica that has lost its lease stops writing, once it has had the time to notice",
		Watch: func(h *judge.History, check *judge.Check) func(sim.Event) {
			w := &leaderWatch{History: h, check: check, terms: map[string]*term{}}
			return w.observe
		},
	}
}

type leaderWatch struct {
	*judge.History
	check *judge.Check
	// terms holds the last of each running process that has led.
	terms map[string]*term
}

type term struct {
	host.Elected
	// successor is empty for as long as it lasts.
	successor string
	ended     time.Duration
}

func (w *leaderWatch) observe(e sim.Event) {
	switch fact := e.Fact.(type) {
	case host.Elected:
		w.terms[e.By.Name] = &term{Elected: fact}
	case sim.Worker:
		if t := w.terms[fact.Name]; t != nil && t.successor != "" {
			w.check.Held()
		}
		delete(w.terms, fact.Name)
	case sim.Change:
		if lease, ok := fact.New.(*coordinationv1.Lease); ok {
			w.endTerms(lease, e)
		}
	case host.Call:
		if t := w.terms[e.By.Name]; t != nil && fact.Verb.Writes() && isSubstance(fact.Key.Kind) {
			w.judge(t, fact, e)
		}
	}
}

func (w *leaderWatch) endTerms(lease *coordinationv1.Lease, e sim.Event) {
	holder := ptr.Deref(lease.Spec.HolderIdentity, "")
	for _, t := range w.terms {
		if t.Lease == sim.KeyOf(lease) && t.successor == "" && holder != "" && holder != t.Holder {
			t.successor, t.ended = e.By.Name, e.At
		}
	}
}

func (w *leaderWatch) judge(t *term, call host.Call, e sim.Event) {
	switch {
	case t.successor == "":
		w.check.Held()
	// A failed renewal, and the wait before it, are each shorter than the lease.
	case e.At <= max(t.ended, w.FaultsEnd())+2*t.Length:
		w.check.Excuse("the deposed leader has had no time to notice")
	default:
		w.check.Report(judge.Breach{
			Kind: "deposed", Namespace: call.Key.Namespace, Involves: []string{call.Key.String()}, Stack: call.Stack(),
			Message: fmt.Sprintf("%s sent %s of %s, %s after it had lost %s to %s",
				e.By.Name, call.Verb, call.Key, (e.At - t.ended).Round(time.Second), t.Lease, t.successor),
		})
	}
}
