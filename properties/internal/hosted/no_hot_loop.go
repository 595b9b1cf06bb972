package hosted

import (
	"fmt"
	"time"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/host"
	"github.com/squall/squall/sim/kind"
)

const (
	// A loop is the same request this often within loopWindow, while nobody else changes anything. Polling may read more often than that.
	loopWrites, loopReads = 100, 1000
	loopWindow            = 5 * time.Minute
	// loopFight bounds the same write between one step or fault and the next, whoever else answers it.
	loopFight = 1000
)

func noHotLoop() judge.Invariant {
	return judge.Invariant{
		Name:    "no-hot-loop",
		Promise: "The controller comes to rest: it does not repeat a request, or keep a core busy, without end",
		Watch: func(h *judge.History, check *judge.Check) func(sim.Event) {
			w := &loopWatch{History: h, check: check, alone: map[repeated]streak{}, total: map[repeated]int{}}
			return w.observe
		},
	}
}

type loopWatch struct {
	*judge.History
	check *judge.Check
	alone map[repeated]streak
	total map[repeated]int
}

type repeated struct {
	verb        sim.Verb
	key         sim.Key
	subresource string
}

type streak struct {
	since time.Duration
	count int
}

func (w *loopWatch) observe(e sim.Event) {
	switch fact := e.Fact.(type) {
	case judge.Step, sim.Strike, roundBegins:
		clear(w.alone)
		clear(w.total)
	case sim.Change:
		if e.By.Role != sim.Subject && fact.IsProgress() {
			clear(w.alone)
		}
	case host.Call:
		switch {
		case fact.Key.Kind == kind.Lease, e.By.Role == sim.Workload:
		case e.At < w.FaultsEnd():
			w.check.Skip("a fault is at work")
		default:
			w.count(fact, e)
		}
	}
}

func (w *loopWatch) count(call host.Call, e sim.Event) {
	request, limit := repeated{call.Verb, call.Key, call.Subresource}, loopReads
	if o := w.Objects.Get(call.Key); o != nil && call.Verb == sim.VerbCreate && o.GetGenerateName() != "" {
		request.key.Name = o.GetGenerateName()
	}
	s := w.alone[request]
	if s.count == 0 || e.At-s.since > loopWindow {
		s = streak{since: e.At}
	}
	s.count++
	w.alone[request] = s
	if call.Verb.Writes() {
		limit = loopWrites
		w.total[request]++
	}
	b := judge.Breach{Kind: "requests", Namespace: call.Key.Namespace, Involves: []string{call.Key.String()}}
	switch {
	case s.count == limit:
		b.Message = fmt.Sprintf("%s sent %s of %s %d times in %s, while nothing else changed",
			e.By.Name, call.Verb, call.Key, limit, (e.At - s.since).Round(time.Second))
	case w.total[request] == loopFight:
		b.Message = fmt.Sprintf("%s sent %s of %s %d times since the last step or fault",
			e.By.Name, call.Verb, call.Key, loopFight)
	default:
		w.check.Held()
		return
	}
	b.Stack = call.Stack()
	w.check.Report(b)
}
