package campaign_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/squall/squall/properties/internal/campaign"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/playtest"
	"github.com/squall/squall/properties/report"
)

// scripted gives each run the case of its number.
type scripted func(run int) play.Case

func (s scripted) Next(_ context.Context, run int, _ uint64) (play.Case, error) { return s(run), nil }
func (scripted) Observe(int, *play.Result)                                      {}

func TestAFindingThatThereIsNoTimeToRecordIsKeptAsItWasFound(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	rude := toy.Case(t, "say a", "say d", "say b", "say c")
	c, record := search(scripted(func(int) play.Case { return rude }), 1), report.NewCampaign(7, nil)
	c.WrapUp, c.Progress = ctx, func(int, int) { stop() }
	if err := c.Run(ctx, record, nil); err != nil {
		t.Fatal(err)
	}
	summary := record.Summary()
	if len(summary.Violations) != 1 || !summary.Violations[0].Unshrunk || len(summary.Violations[0].Steps) != 4 {
		t.Fatal(asJSON(t, summary))
	}
	if err := record.Save(t.TempDir(), summary); err != nil {
		t.Error(err)
	}
}

func TestAFindingAheadOfARunThatWasCutShortIsKeptAndCountedOnce(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	slow := playtest.Subject{OnSay: func(*play.Run, string) { <-ctx.Done() }}
	cases := []play.Case{slow.Case(t, "say d"), toy.Case(t, "say a", "say b", "say c"), toy.Case(t, "say d")}
	// While one job is held up in run 0, the other ends run 1 and then comes to run 2.
	c, record := search(scripted(func(run int) play.Case {
		if run == 2 {
			stop()
		}
		return cases[run]
	}), 2), report.NewCampaign(7, nil)
	c.End = len(cases)
	if err := c.Run(ctx, record, nil); err != nil {
		t.Fatal(err)
	}
	if summary := record.Summary(); summary.Runs != 0 || len(summary.Violations) != 1 {
		t.Fatal(asJSON(t, summary))
	}
	if diff := cmp.Diff(asJSON(t, run(t, c, report.NewCampaign(7, nil))), asJSON(t, run(t, c, record))); diff != "" {
		t.Error(diff)
	}
}

func TestAFindingThatWasSavedEarlyStaysThoughItsRunPassesNextTime(t *testing.T) {
	steps, dir := []string{"say a", "say d", "say b", "say c"}, t.TempDir()
	c, record := search(scripted(func(int) play.Case { return toy.Case(t, steps...) }), 1), report.NewCampaign(7, nil)
	c.End, c.SaveEarly = 1, true
	// The folder stays as a process would leave it that is killed after its first checkpoint.
	if err := c.Run(t.Context(), record, sync.OnceValue(func() error { return record.Save(dir, record.Summary()) })); err != nil {
		t.Fatal(err)
	}
	killed, err := report.ReadCampaign(dir)
	if err != nil {
		t.Fatal(err)
	}
	steps = []string{"say d"}
	if s := run(t, c, killed); s.Runs != 1 || len(s.Violations) != 1 || len(s.Violations[0].Steps) != 4 {
		t.Error(asJSON(t, s))
	}
}

func TestAScenarioThatIsCutShortKeepsWhatHadBroken(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	stopping := toy
	stopping.OnSay = func(_ *play.Run, word string) {
		if word == "stop" {
			stop()
		}
	}
	result, err := campaign.Replay{}.Play(ctx, "s.yaml", stopping.Case(t, "say a", "say b", "say c", "say stop"))
	if !errors.Is(err, context.Canceled) || result == nil || len(result.Violations) != 1 {
		t.Errorf("got %+v and %v", result, err)
	}
}

func TestASearchWhoseCommandsAreAllRefusedIsInconclusive(t *testing.T) {
	refused := toy.Case(t, "say no")
	c := search(scripted(func(int) play.Case { return refused }), 1)
	c.End = 2
	if s := run(t, c, report.NewCampaign(7, nil)); s.Verdict != report.Inconclusive || s.Reason != "no command was accepted" {
		t.Error(asJSON(t, s))
	}
}

func TestFindingsOutliveAFailureOfSquallItself(t *testing.T) {
	failures := map[string]func(r *play.Run, first bool){
		"a panic": func(*play.Run, bool) { panic("boom") },
		"no replay": func(r *play.Run, first bool) {
			if first {
				r.FailExpectation("once", "only once")
			}
		},
	}
	for name, fail := range failures {
		t.Run(name, func(t *testing.T) {
			broken, first := true, true
			failing := playtest.Subject{OnSay: func(r *play.Run, _ string) {
				if broken {
					fail(r, first)
					first = false
				}
			}}
			accepted := playtest.Subject{Forbidden: map[string][]string{"accepted": {"e"}}}
			cases := []play.Case{accepted.Case(t, "say e"), toy.Case(t, "say a", "say d", "say b", "say c"), failing.Case(t, "say d")}
			known := []report.Known{{Invariant: "polite", Kind: "accepted"}}
			c, record := search(scripted(func(run int) play.Case { return cases[run] }), 1), report.NewCampaign(7, known)
			c.End = len(cases)
			if err := c.Run(t.Context(), record, nil); err == nil || !strings.HasPrefix(err.Error(), "run 2: ") {
				t.Fatalf("got %v", err)
			}
			summary := record.Summary()
			if record.Ended || len(summary.Violations) != 1 || len(summary.Violations[0].Steps) != 3 {
				t.Fatal(asJSON(t, summary))
			}

			// Going on skips no run, and counts none twice.
			broken = false
			if diff := cmp.Diff(asJSON(t, run(t, c, report.NewCampaign(7, known))), asJSON(t, run(t, c, record))); diff != "" {
				t.Error(diff)
			}
		})
	}
}
