package shrink_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"math/rand/v2"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/playtest"
	"github.com/squall/squall/properties/internal/shrink"
	"github.com/squall/squall/sim"
)

func shrunk(ctx context.Context, t *testing.T, c play.Case, o shrink.Options) play.Case {
	t.Helper()
	result, err := play.Play(t.Context(), c, play.Options{StopAtFirst: true})
	if err != nil || len(result.Violations) == 0 {
		t.Fatal("the case does not fail: ", err)
	}
	return shrink.Case(ctx, c, result.Violations[0], o)
}

func wantSteps(t *testing.T, c play.Case, want ...string) {
	t.Helper()
	if got := playtest.Lines(c.Steps); !slices.Equal(got, want) {
		t.Errorf("shrunk to %q, want %q", got, want)
	}
}

func says(words string) (lines []string) {
	for _, word := range strings.Fields(words) {
		lines = append(lines, "say "+word)
	}
	return lines
}

var abc = playtest.Subject{Forbidden: map[string][]string{"abc": {"a", "b", "c"}}}

func TestAnyPaddingIsDroppedAndWhatIsLeftMadeSimple(t *testing.T) {
	for seed := range uint64(25) {
		r := rand.New(rand.NewPCG(seed, 0))
		lines := says("A b C")
		for range r.IntN(30) {
			padding := []string{"say x", "say a", "say B", "wait 3s", "settle", "fault throttle"}[r.IntN(6)]
			lines = slices.Insert(lines, r.IntN(len(lines)+1), padding)
		}
		wantSteps(t, shrunk(t.Context(), t, abc.Case(t, lines...), shrink.Options{}), says("a b c")...)
	}
}

func TestSpareCoresChangeNoResult(t *testing.T) {
	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 1))
		// Several parts of it fail alike, so the order of the attempts decides which is kept.
		lines := says("a b c")
		for range 25 {
			lines = slices.Insert(lines, r.IntN(len(lines)+1), []string{"say a", "say A", "say b", "say C", fmt.Sprint("say x", r.IntN(99))}[r.IntN(5)])
		}
		alone := shrink.Options{Attempts: 1 + int(seed)*2}
		helped := alone
		helped.Cores = make(chan struct{}, 2+r.IntN(4))
		helped.Cores <- struct{}{}
		want := shrunk(t.Context(), t, abc.Case(t, lines...), alone)
		wantSteps(t, shrunk(t.Context(), t, abc.Case(t, lines...), helped), playtest.Lines(want.Steps)...)
		if len(helped.Cores) != 1 {
			t.Errorf("%d cores are in use afterwards, want the caller's alone", len(helped.Cores))
		}
	}
}

// breakingIf returns a subject that breaks at "say end", in the way that the words before it decide.
func breakingIf(kindOf func(r *play.Run, said []string) string) playtest.Subject {
	said := map[*play.Run][]string{}
	return playtest.Subject{OnSay: func(r *play.Run, word string) {
		if word != "end" {
			said[r] = append(said[r], word)
		} else if kind := kindOf(r, said[r]); kind != "" {
			r.Judge.Check(judge.Invariant{Name: "custom"}).Breach(kind, "web", nil, "after %d words", len(said[r]))
		}
	}}
}

func TestAFailureDoesNotSlideIntoAnotherKindOrAKnownOne(t *testing.T) {
	s := breakingIf(func(_ *play.Run, said []string) string { return fmt.Sprint("a was said: ", slices.Contains(said, "a")) })
	c := s.Case(t, says("x a x end")...)
	wantSteps(t, shrunk(t.Context(), t, c, shrink.Options{}), says("a end")...)

	known := func(v judge.Violation) bool { return v.Message == "after 1 words" }
	if got := shrunk(t.Context(), t, c, shrink.Options{Known: known}); len(got.Steps) != 3 {
		t.Errorf("shrunk to %q", playtest.Lines(got.Steps))
	}
}

func TestStepsThatUndoEachOtherGoTogether(t *testing.T) {
	s := breakingIf(func(_ *play.Run, said []string) string {
		if slices.Contains(said, "a") && slices.Contains(said, "off") == slices.Contains(said, "on") {
			return "lit"
		}
		return ""
	})
	wantSteps(t, shrunk(t.Context(), t, s.Case(t, says("off a on end")...), shrink.Options{}), says("a end")...)
}

func TestAnotherSeedMayMakeAStepNeedless(t *testing.T) {
	luckyDraw := sim.New(sim.Options{Seed: 3}).Rand("luck").IntN(1 << 30)
	s := breakingIf(func(r *play.Run, said []string) string {
		if len(said) > 0 || r.World.Rand("luck").IntN(1<<30) == luckyDraw {
			return "timing"
		}
		return ""
	})
	got := shrunk(t.Context(), t, s.Case(t, says("nudge end")...), shrink.Options{})
	wantSteps(t, got, "say end")
	if got.Seed != 3 {
		t.Errorf("the seed is %d", got.Seed)
	}
}

func TestOtherOwnersStepsGoInOneAttempt(t *testing.T) {
	c := breakingIf(func(*play.Run, []string) string { return "always" }).Case(t, says("db web db db end")...)
	for i, step := range c.Steps[:4] {
		c.Steps[i].About = step.Words[1:]
	}
	wantSteps(t, shrunk(t.Context(), t, c, shrink.Options{Attempts: 1}), says("web end")...)
}

func TestAttemptsAndTheContextBoundTheWork(t *testing.T) {
	lines := says("x a x b x c")
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	wantSteps(t, shrunk(ended, t, abc.Case(t, lines...), shrink.Options{}), lines...)
	wantSteps(t, shrunk(t.Context(), t, abc.Case(t, lines...), shrink.Options{Attempts: -1}), lines...)

	runs := 0
	counting := play.Backend{NewWorld: func(o sim.Options) (*sim.World, error) { runs++; return sim.New(o), nil }}
	shrunk(t.Context(), t, abc.Case(t, lines...), shrink.Options{Attempts: 4, Backend: counting})
	if runs != 4 {
		t.Errorf("4 attempts took %d runs", runs)
	}
}

func TestWhatFailsOnlyAfterABriefWaitIsNotKept(t *testing.T) {
	s := playtest.Subject{Polls: true}
	// It needs the word a, unless a settling was cut short.
	said := map[*play.Run]bool{}
	s.OnSay = func(r *play.Run, word string) {
		said[r] = said[r] || word == "a"
		if word == "a" {
			return
		}
		before := r.World.Now()
		r.Settle()
		if said[r] || r.World.Now()-before < r.Instance.QuietWindow() {
			r.Judge.Check(judge.Invariant{Name: "custom"}).Breach("broken", "", nil, "it broke")
		}
	}
	wantSteps(t, shrunk(t.Context(), t, s.Case(t, says("a a a end")...), shrink.Options{Cycles: true}), says("a end")...)
}

func TestNoAttemptForAControllerIsMadeTwice(t *testing.T) {
	runs := map[bool]int{}
	for _, polls := range []bool{false, true} {
		s := abc
		s.Polls = polls
		counting := play.Backend{NewWorld: func(o sim.Options) (*sim.World, error) { runs[polls]++; return sim.New(o), nil }}
		got := shrunk(t.Context(), t, s.Case(t, says("A b x C")...), shrink.Options{Backend: counting})
		wantSteps(t, got, says("a b c")...)
	}
	if runs[true] >= runs[false] {
		t.Errorf("a controller took %d runs, and another subject %d", runs[true], runs[false])
	}
}
