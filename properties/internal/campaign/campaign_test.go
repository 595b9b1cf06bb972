package campaign_test

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/squall/squall/properties/internal/campaign"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/playtest"
	"github.com/squall/squall/properties/internal/strategy"
	"github.com/squall/squall/properties/internal/subject"
	"github.com/squall/squall/properties/report"
)

var toy = playtest.Subject{Forbidden: map[string][]string{"abc": {"a", "b", "c"}}}

func search(s strategy.Strategy, jobs int) campaign.Campaign {
	return campaign.Campaign{Strategy: s, End: 120, Jobs: jobs}
}

func run(t *testing.T, c campaign.Campaign, record *report.Campaign) *report.Summary {
	t.Helper()
	if err := c.Run(t.Context(), record, nil); err != nil {
		t.Fatal(err)
	}
	return record.Summary()
}

func asJSON(t *testing.T, s *report.Summary) string {
	t.Helper()
	var text strings.Builder
	if err := s.WriteJSON(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

// heldBack makes late runs wait. Otherwise the other jobs may end the search while one is slow over an early run.
type heldBack struct {
	strategy.Random
	from  int
	until chan struct{}
}

func (h heldBack) Next(ctx context.Context, run int, seed uint64) (play.Case, error) {
	if run >= h.from {
		<-h.until
	}
	return h.Random.Next(ctx, run, seed)
}

func TestAnySubjectIsSearchedAlikeByAnyJobsAndAfterAStop(t *testing.T) {
	whole := run(t, search(strategy.Random{toy}, 1), report.NewCampaign(7, nil))
	if len(whole.Violations) != 1 || !slices.Equal(whole.Violations[0].Steps, []string{"say a", "say b", "say c"}) {
		t.Fatalf("found %s", asJSON(t, whole))
	}

	// It stops at the checkpoint that follows the first finding.
	record, stop := report.NewCampaign(7, nil), errors.New("stop")
	held := heldBack{Random: strategy.Random{toy}, from: whole.Violations[0].Run + 4, until: make(chan struct{})}
	stopped := search(held, 4)
	stopped.Shrinking = func(run int, _ string) {
		if run == whole.Violations[0].Run {
			close(held.until)
		}
	}
	err := stopped.Run(t.Context(), record, func() error {
		if len(record.Summary().Violations) == 0 {
			return nil
		}
		return stop
	})
	if !errors.Is(err, stop) || record.Ended {
		t.Fatalf("after %d runs: %v", record.Summary().Runs, err)
	}
	if diff := cmp.Diff(asJSON(t, whole), asJSON(t, run(t, search(strategy.Random{toy}, 4), record))); diff != "" {
		t.Error(diff)
	}
}

// observer notes the runs that it is shown.
type observer struct {
	strategy.Random
	runs    []int
	failing int
}

func (o *observer) Observe(run int, result *play.Result) {
	o.runs = append(o.runs, run)
	o.failing += len(result.Violations)
}

func TestAStrategySeesTheResultsOfItsShardInOrder(t *testing.T) {
	seen, record := &observer{Random: strategy.Random{toy}}, report.NewCampaign(7, []report.Known{{Invariant: "polite"}})
	record.Shard, record.Shards = 1, 2
	summary := run(t, search(seen, 4), record)
	var want []int
	for i := 1; i < 120; i += 2 {
		want = append(want, i)
	}
	if !slices.Equal(seen.runs, want) {
		t.Errorf("saw the runs %v", seen.runs)
	}
	if summary.Verdict != report.Pass || seen.failing == 0 || summary.Known[0].Count != seen.failing {
		t.Errorf("saw %d fail, and the summary is %s", seen.failing, asJSON(t, summary))
	}
}

func TestAFuzzersInputDecidesTheSteps(t *testing.T) {
	steps := func(choice byte) []string {
		c, err := strategy.Fuzzed{Subjects: []subject.Subject{toy}, Choices: bytes.Repeat([]byte{choice}, 100)}.Next(t.Context(), 0, 1)
		if err != nil {
			t.Fatal(err)
		}
		return playtest.Lines(c.Steps)
	}
	if low, high := steps(0), steps(255); !slices.Equal(low, []string{"say a", "say a"}) || high[len(high)-1] != "say f" {
		t.Errorf("the lowest choices give %q, and the highest %q", low, high)
	}
}

func TestAFindingThatDoesNotReplayIsSquallsOwnError(t *testing.T) {
	first := true
	flaky := playtest.Subject{OnSay: func(r *play.Run, _ string) {
		if first {
			first = false
			r.FailExpectation("once", "only once")
		}
	}}
	err := search(strategy.Random{flaky}, 1).Run(t.Context(), report.NewCampaign(7, nil), nil)
	if !errors.Is(err, campaign.ErrNoReplay) {
		t.Errorf("got %v", err)
	}
}
