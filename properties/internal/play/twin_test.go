package play_test

import (
	"fmt"
	"testing"

	"github.com/squall/squall/properties/internal/invariant"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/playtest"
	"github.com/squall/squall/sim/cluster"
)

func TestARunIsComparedWithItsFaultFreeTwin(t *testing.T) {
	wantBroken(t, mustPlay(t, rude.Case(t, "fault reboot controller"), play.Options{}), "same-end-state differs")
	harmless := mustPlay(t, rude.Case(t, "fault reboot node"), play.Options{})
	wantBroken(t, harmless)
	if count := harmless.Checked["same-end-state"]; count.Judged != 1 {
		t.Errorf("counted %+v", count)
	}
}

func TestATwinThatDidNotComeToRestIsNotCompared(t *testing.T) {
	// Only the twin, which no fault restarts, never stops.
	s := playtest.Subject{OnSay: func(r *play.Run, _ string) {
		if !r.Instance.(*playtest.Instance).Restarted {
			chatter(r.World)
		}
	}}
	for reason, budget := range map[string]int{"the twin did not settle": 0, "the twin spent its budget of events": 300} {
		result := mustPlay(t, s.Case(t, "fault reboot controller", "say a"), play.Options{Backend: play.Backend{Budget: budget}})
		wantBroken(t, result)
		if count := result.Checked["same-end-state"]; count.Judged != 0 || count.Reasons[reason] != 1 {
			t.Errorf("%s: counted %+v", reason, count)
		}
	}
}

func TestATwinThatWouldOnlyRepeatTheRunIsNotPlayed(t *testing.T) {
	for _, tc := range []struct {
		lines []string
		plays int
	}{
		{[]string{"say a", "settle", "fault reboot controller", "wait 1s", "fault reboot node"}, 1},
		{[]string{"say a", "wait 1s", "fault reboot controller"}, 2},
		{[]string{"say a", "settle", "fault reboot controller", "say c"}, 2},
		{[]string{"say a", "fault reboot node", "settle", "fault reboot controller"}, 2},
	} {
		plays := 0
		s := playtest.Subject{OnSay: func(_ *play.Run, word string) {
			if word == "a" {
				plays++
			}
		}}
		wantBroken(t, mustPlay(t, s.Case(t, tc.lines...), play.Options{}), "same-end-state differs")
		if plays != tc.plays {
			t.Errorf("%q was played %d times, want %d", tc.lines, plays, tc.plays)
		}
	}
}

// hangingUnder draws values, and has its run abandoned under one seed.
type hangingUnder struct {
	playtest.Subject
	play.Instance
	seed uint64
}

func (s hangingUnder) New() play.Instance {
	s.Instance = s.Subject.New()
	return s
}

func (hangingUnder) Chance() ([]play.Step, bool) { return nil, true }

func (s hangingUnder) Supervise(c play.Case, b play.Backend, run func(play.Backend)) *play.Failure {
	if c.Seed == s.seed {
		return &play.Failure{Invariant: judge.Invariant{Name: "alive"}, Breach: judge.Breach{Kind: "stuck"}, Abandoned: true}
	}
	run(b)
	return nil
}

func TestATwinThatIsAbandonedUnderAnotherSeedEndsTheComparison(t *testing.T) {
	c := rude.Case(t, "fault reboot controller")
	c.Subject = hangingUnder{seed: c.Seed + 9}
	wantBroken(t, mustPlay(t, c, play.Options{}), "same-end-state differs")
	c.Subject = hangingUnder{seed: c.Seed + 1}
	wantBroken(t, mustPlay(t, c, play.Options{}), "alive stuck")
}

// counting ends with the number of words that it has heard, and of its restarts. A fresh start says one word.
type counting struct {
	playtest.Subject
	*playtest.Instance
	words *int
}

func (s counting) New() play.Instance {
	s.words = new(int)
	s.OnSay = func(*play.Run, string) { *s.words++ }
	s.Instance = s.Subject.New().(*playtest.Instance)
	return s
}

func (s counting) Start(c *cluster.Cluster, j *judge.Judge) error {
	j.Add(invariant.AsAsked())
	return s.Instance.Start(c, j)
}

func (s counting) End() map[string]judge.End {
	return map[string]judge.End{"toy": {Fields: map[string]string{"count": fmt.Sprint(*s.words, s.Restarted)}}}
}

func (counting) Wishes(commands []play.Step) []play.Wish {
	return []play.Wish{{Steps: commands[:1], Ends: []string{"toy"}}}
}

func TestAFaultIsNotBlamedFirstForWhatTheTwinGetsWrongToo(t *testing.T) {
	played := func(o play.Options, lines ...string) *play.Result {
		c := rude.Case(t, lines...)
		c.Subject = counting{}
		return mustPlay(t, c, o)
	}
	wantBroken(t, played(play.Options{}, "say x", "fault reboot controller"), "same-end-state differs")
	wrongAnyway := []string{"say x", "say x", "fault reboot controller"}
	wantBroken(t, played(play.Options{}, wrongAnyway...), "as-asked differs", "same-end-state differs")
	// The shrinker's attempts must come to the same finding as the run that confirms them.
	wantBroken(t, played(play.Options{StopAtFirst: true, NoFreshStart: true}, wrongAnyway...), "as-asked differs")
}
