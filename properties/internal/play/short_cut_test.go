package play_test

import (
	"slices"
	"testing"
	"time"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/playtest"
)

func TestOnlyWhatBreaksWithTheFullWaitIsAViolation(t *testing.T) {
	for name, c := range map[string]struct {
		breaks func(now time.Duration) bool
		// reported holds the steps of the violation, if there is one.
		reported []string
	}{
		"at any time":         {func(time.Duration) bool { return true }, []string{"say a", "settle", "say end"}},
		"with a brief timing": {func(now time.Duration) bool { return now < time.Minute }, []string{"say a", "wait 15s", "say end"}},
		"only the first time": {once(), nil},
	} {
		s := playtest.Subject{Polls: true, OnSay: func(r *play.Run, word string) {
			if word == "end" && c.breaks(r.World.Now()) {
				r.Judge.Check(judge.Invariant{Name: "custom"}).Breach("broken", "", nil, "it broke")
			}
		}}
		played := s.Case(t, "say a", "settle", "say end")
		result, err := play.Play(t.Context(), played, play.Options{Waiting: play.Briefly, StopAtFirst: true})
		if err != nil {
			t.Fatal(err)
		}
		var reported []string
		if len(result.Violations) > 0 {
			reported = playtest.Lines(result.Steps)
		}
		if !slices.Equal(reported, c.reported) || result.ShortCuts > 0 {
			t.Errorf("%s: got %q after %d short cuts, want %q after none", name, reported, result.ShortCuts, c.reported)
		}
	}
}

func TestAKnownViolationIsNotConfirmed(t *testing.T) {
	s := playtest.Subject{Polls: true, Forbidden: map[string][]string{"known": {"a"}}}
	result, err := play.Play(t.Context(), s.Case(t, "settle", "say a"), play.Options{Waiting: play.Briefly, StopAtFirst: true})
	if err != nil || len(result.Violations) != 1 || result.ShortCuts != 1 {
		t.Errorf("want the violation of the brief run, and got %+v, %v", result, err)
	}
}

func once() func(time.Duration) bool {
	calls := 0
	return func(time.Duration) bool {
		calls++
		return calls == 1
	}
}
