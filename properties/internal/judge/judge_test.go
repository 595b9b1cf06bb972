package judge_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/tracetest"
	"github.com/squall/squall/sim"
)

// onLogs reports each log line as its text says: as held, excused, skipped, or a breach of that kind.
func onLogs(name string) judge.Invariant {
	return judge.Invariant{Name: name, Promise: "a promise", Watch: func(_ *judge.History, check *judge.Check) func(sim.Event) {
		return func(e sim.Event) {
			switch line, ok := e.Fact.(sim.Log); {
			case !ok:
			case line.Message == "held":
				check.Held()
			case line.Message == "excused":
				check.Excuse("an excuse")
			case line.Message == "skipped":
				check.Skip("a gap")
			default:
				check.Breach(line.Message, line.Owner, nil, "broken for %s", line.Owner)
			}
		}
	}}
}

func TestOnlyAnInvariantsFirstBreachIsAViolation(t *testing.T) {
	trace, announced := tracetest.New(t), 0
	trace.Judge.OnViolation = func(judge.Violation) { announced++ }
	trace.Judge.Add(onLogs("a"), onLogs("b"))
	trace.Step()
	trace.Now = time.Minute
	trace.Publish(tracetest.Subject, sim.Log{Owner: "web", Message: "first"})
	trace.Publish(tracetest.Subject, sim.Log{Owner: "db", Message: "second"})

	breach := judge.Breach{Kind: "first", Owner: "web", Message: "broken for web"}
	want := []judge.Violation{
		{Invariant: "a", Promise: "a promise", Breach: breach, Seq: 2, At: time.Minute},
		{Invariant: "b", Promise: "a promise", Breach: breach, Seq: 2, At: time.Minute},
	}
	if diff := cmp.Diff(want, trace.Judge.Violations); diff != "" || announced != 2 {
		t.Errorf("%d announced\n%s", announced, diff)
	}
	if diff := cmp.Diff(map[string][]string{"web": {"a", "b"}, "db": {"a", "b"}}, trace.Judge.Broken); diff != "" {
		t.Error(diff)
	}
}

func TestEveryCaseIsCounted(t *testing.T) {
	trace := tracetest.New(t)
	trace.Judge.Excuses = func(_ string, b judge.Breach) bool { return b.Kind == "allowed" }
	trace.Judge.Add(onLogs("a"), judge.Invariant{Name: "idle"})
	for _, outcome := range []string{"held", "excused", "skipped", "skipped", "allowed", "broken"} {
		trace.Publish(tracetest.Subject, sim.Log{Message: outcome})
	}
	trace.Judge.Check(onLogs("a")).Held()
	trace.Want("a", "broken")

	once, twice := trace.Judge.Counts(), trace.Judge.Counts()
	twice.Add(once)
	want := judge.Counts{"idle": {}, "a": {
		Judged: 3, Excused: 2, Skipped: 2, Reasons: map[string]int{"an excuse": 1, "a gap": 2, "the test excuses the object": 1},
	}}
	if diff := cmp.Diff(want, once); diff != "" {
		t.Error(diff)
	}
	if sum := twice["a"]; sum.Judged != 6 || sum.Excused != 4 || sum.Skipped != 4 || sum.Reasons["a gap"] != 4 {
		t.Errorf("twice that is %+v", sum)
	}
}

func TestAJudgeOfHistoryAloneRunsNoInvariant(t *testing.T) {
	trace, followed := tracetest.New(t), 0
	trace.Judge.HistoryOnly = true
	trace.Judge.Follow(func(sim.Event) { followed++ })
	trace.Judge.Add(onLogs("a"))
	trace.Publish(tracetest.Subject, sim.Log{Message: "broken"})
	if followed != 1 || len(trace.Judge.Violations) != 0 {
		t.Errorf("followed %d events, with the violations %v", followed, trace.Judge.Violations)
	}
}

func TestABroadInvariantAddsNothingToAnotherBreachOfTheSameOwner(t *testing.T) {
	trace, broad := tracetest.New(t), onLogs("broad")
	broad.Broad = true
	trace.Judge.Add(broad)
	trace.Judge.Check(judge.Invariant{Name: "narrow"}).Breach("lost", "web", nil, "lost")
	for _, owner := range []string{"web", "db", "db"} {
		trace.Publish(tracetest.Subject, sim.Log{Owner: owner, Message: "differs"})
	}
	if diff := cmp.Diff(map[string][]string{"web": {"narrow"}, "db": {"broad"}}, trace.Judge.Broken); diff != "" {
		t.Error(diff)
	}
	if count := trace.Judge.Counts()["broad"]; count.Judged != 2 || count.Excused != 1 {
		t.Errorf("counted %+v", count)
	}
}
