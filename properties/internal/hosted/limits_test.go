package hosted

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"

	"github.com/squall/squall/properties/report"
)

type timeout time.Duration

func (d timeout) Deadline() (time.Time, bool) { return time.Now().Add(time.Duration(d)), d > 0 }

func TestASearchStopsAndWrapsUpAheadOfTheDeadline(t *testing.T) {
	for left, want := range map[time.Duration][2]time.Duration{
		4 * time.Second:  {2 * time.Second, 3 * time.Second},
		20 * time.Second: {15 * time.Second, 17500 * time.Millisecond},
		5 * time.Minute:  {270 * time.Second, 285 * time.Second},
		time.Hour:        {59 * time.Minute, 59*time.Minute + 30*time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			l, cancel := newLimits(timeout(left))
			defer cancel()
			var got [2]time.Duration
			for i, ctx := range []context.Context{l.stop, l.wrapUp} {
				<-ctx.Done()
				got[i] = time.Since(l.start)
			}
			if got != want {
				t.Errorf("with %s left: %v, want %v", left, got, want)
			}
		})
	}
	l, cancel := newLimits(timeout(0))
	defer cancel()
	if l.stop.Done() != nil || l.wrapUp.Done() != nil {
		t.Error("a test with no deadline has limits")
	}
}

func TestASearchThatTheDeadlineStopsDoesNotPass(t *testing.T) {
	stop, expire := context.WithCancel(t.Context())
	defer expire()
	out, worlds := t.TempDir(), 0
	summary, err := exploreWithin(t, Config{
		Start: func(ctx context.Context, _ *rest.Config) error { <-ctx.Done(); return nil },
		Steps: []Step{Action("look", func(*Cluster, int) error { return nil })},
		Prepare: func(*Cluster) error {
			if worlds++; worlds == 20 {
				expire()
			}
			return nil
		},
		Runs: 1000, Out: out,
	}, limits{stop: stop, wrapUp: t.Context()})
	if summary == nil || summary.Verdict != report.Inconclusive || summary.Runs == 0 || summary.Runs >= 20 {
		t.Fatalf("got %+v and %v", summary, err)
	}
	for _, text := range []string{"inconclusive: the test's deadline came after ", " of 1000 runs"} {
		if !strings.Contains(err.Error(), text) {
			t.Errorf("%v\ndoes not say %q", err, text)
		}
	}
	junit, err := os.ReadFile(filepath.Join(out, "junit.xml"))
	if err != nil || !strings.Contains(string(junit), `errors="1"`) {
		t.Errorf("%v\n%s", err, junit)
	}
}
