package play_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/playtest"
	"github.com/squall/squall/sim"
)

var rude = playtest.Subject{Forbidden: map[string][]string{"rude": {"b"}}}

func mustPlay(t *testing.T, c play.Case, o play.Options) *play.Result {
	t.Helper()
	result, err := play.Play(t.Context(), c, o)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func wantBroken(t *testing.T, result *play.Result, want ...string) {
	t.Helper()
	var got []string
	for _, v := range result.Violations {
		got = append(got, v.Invariant+" "+v.Kind)
	}
	if !slices.Equal(got, want) {
		t.Errorf("broken: %q, want %q: %+v", got, want, result.Violations)
	}
}

func TestARunGoesOnAfterAViolationUnlessToldToStop(t *testing.T) {
	c := rude.Case(t, "say a", "say b", "say c")
	whole, stopped := mustPlay(t, c, play.Options{}), mustPlay(t, c, play.Options{StopAtFirst: true})
	wantBroken(t, whole, "polite rude")
	wantBroken(t, stopped, "polite rude")
	if len(whole.Steps) != 3 || len(stopped.Steps) != 2 {
		t.Errorf("took %d and %d steps", len(whole.Steps), len(stopped.Steps))
	}
}

func TestTheSeedDecidesTheTraceAndResolvedStepsReplayIt(t *testing.T) {
	c := rude.Case(t, "fault node-loss", "fault etcd-timeout", "wait 5s")
	first := mustPlay(t, c, play.Options{})
	resolved := playtest.Lines(first.Steps)
	if !strings.HasPrefix(resolved[0], "fault node-loss node-") || first.Struck["node-loss"] != 1 {
		t.Errorf("took %q, and struck %v", resolved, first.Struck)
	}
	if again := mustPlay(t, rude.Case(t, resolved...), play.Options{}); again.Digest != first.Digest {
		t.Error("the resolved steps give another trace")
	}
	c.Seed++
	if other := mustPlay(t, c, play.Options{}); other.Digest == first.Digest {
		t.Error("another seed gives the same trace")
	}
}

func TestARefusalFailsOnlyAScenarioThatExpectsSomething(t *testing.T) {
	lax := mustPlay(t, rude.Case(t, "say a", "say no"), play.Options{})
	wantBroken(t, lax)
	if want := []play.Refusal{{Step: 1, Reason: "it will not"}}; !slices.Equal(lax.Refusals, want) {
		t.Errorf("refusals: %v", lax.Refusals)
	}
	wantBroken(t, mustPlay(t, rude.Case(t, "say no", "expect refused"), play.Options{}))
	wantBroken(t, mustPlay(t, rude.Case(t, "say a", "expect refused"), play.Options{}), "expectation accepted")
	wantBroken(t, mustPlay(t, rude.Case(t, "say no", "say no", "expect refused"), play.Options{}), "expectation refused")
}

// chatter keeps the world changing, once a second.
func chatter(w *sim.World) {
	w.Publish(play.User, sim.Job{Name: "chatter"})
	w.After(time.Second, func() { chatter(w) })
}

func TestASpentBudgetIsAViolation(t *testing.T) {
	s := playtest.Subject{OnSay: func(r *play.Run, _ string) { chatter(r.World) }}
	wantBroken(t, mustPlay(t, s.Case(t, "say a"), play.Options{Backend: play.Backend{Budget: 300}}), "event-budget spent")
}

func TestAPanicOrAnEndedContextIsAnErrorAndNoVerdict(t *testing.T) {
	s := playtest.Subject{OnSay: func(*play.Run, string) { panic("boom") }}
	if _, err := play.Play(t.Context(), s.Case(t, "say a"), play.Options{}); err == nil || !strings.Contains(err.Error(), "panic: boom") {
		t.Errorf("after a panic: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := play.Play(ctx, rude.Case(t, "say b"), play.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("after the context ended: %v", err)
	}
}

func TestOnlyARecordedRunKeepsItsTrace(t *testing.T) {
	c := rude.Case(t, "say a")
	recorded := mustPlay(t, c, play.Options{Record: true})
	if last := recorded.Events[len(recorded.Events)-1]; last.Fact.Type() != (judge.Settled{}).Type() || recorded.Status != "fine" {
		t.Errorf("it ends with %v, in the status %q", last, recorded.Status)
	}
	for _, o := range []play.Options{{}, {Record: true, MaxEvents: 3}} {
		if result := mustPlay(t, c, o); result.Events != nil || result.Digest != recorded.Digest {
			t.Errorf("with %+v: %d events", o, len(result.Events))
		}
	}
}

// supervised has its run fail from outside.
type supervised struct {
	playtest.Subject
	play.Instance
	failure play.Failure
}

func (s supervised) New() play.Instance {
	s.Instance = s.Subject.New()
	return s
}

func (s supervised) Supervise(_ play.Case, b play.Backend, run func(play.Backend)) *play.Failure {
	if !s.failure.Abandoned {
		run(b)
	}
	return &s.failure
}

func TestASupervisorsFailureIsAViolation(t *testing.T) {
	for _, abandoned := range []bool{false, true} {
		failure := play.Failure{Invariant: judge.Invariant{Name: "alive"}, Breach: judge.Breach{Kind: "stuck"}, Abandoned: abandoned}
		c := rude.Case(t, "wait 1s")
		c.Subject = supervised{failure: failure}
		result := mustPlay(t, c, play.Options{})
		wantBroken(t, result, "alive stuck")
		if result.Abandoned != abandoned || len(result.Steps) != 1 {
			t.Errorf("abandoned: %v, with the steps %v", result.Abandoned, result.Steps)
		}
	}
}
