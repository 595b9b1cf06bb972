package properties

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/squall/squall/properties/internal/explore"
	"github.com/squall/squall/properties/internal/monitor"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/sim/host"
)

const (
	// retries is how often a finding is played again before it counts as not repeating.
	retries = 10
	// shrinkAttempts is less than for the model, since each run here costs more.
	shrinkAttempts = 300
)

// oneAtATime keeps the runs of parallel tests apart. They would meet at their libraries' global locks, and then not replay exactly.
var oneAtATime sync.Mutex

// explorations tells apart the temporary folders of one test.
var explorations atomic.Int64

// Check explores a controller under faults. It fails the test with the shrunk steps of a violation, what
// led to it, and how to replay it.
//
// Scenarios under testdata/squall/TEST are played first. With SQUALL_REPLAY=DIR, only that run folder is.
func Check(t *testing.T, s Subject) {
	t.Helper()
	summary, err := Explore(t, s)
	if err != nil {
		t.Fatal(err)
	}
	t.Log("\n" + describe(summary))
}

// Explore is [Check] for a caller that reports by itself, such as a Ginkgo spec, which passes the suite's t.
// Any violation is an error, whose text is the whole report. The summary is nil if Squall could not run.
func Explore(t *testing.T, s Subject) (summary *report.Summary, err error) {
	subject, err := prepare(s)
	if err != nil {
		return nil, err
	}
	v, err := openVenue(t, subject)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, v.close()) }()
	e := &exploration{venue: v, out: subject.outFolder(t)}
	if err := report.CheckFolder(e.out); err != nil {
		return nil, err
	}
	if summary, err = e.replayKept(); err == nil && summary.Verdict == report.Pass && os.Getenv("SQUALL_REPLAY") == "" {
		summary, err = e.search(summary)
	}
	if err != nil {
		return nil, err
	}
	return summary, e.conclude(summary)
}

// exploration is one call of Explore.
type exploration struct {
	*venue
	out string
}

func testFolder(t *testing.T) string {
	return regexp.MustCompile(`[^\pL\pN_-]`).ReplaceAllString(t.Name(), "_")
}

// outFolder names a folder, which is made only if there is something to save.
func (s *prepared) outFolder(t *testing.T) string {
	// The variable reaches every test of the package.
	if os.Getenv("SQUALL_OUT") != "" {
		return filepath.Join(s.Out, testFolder(t))
	}
	return cmp.Or(s.Out, filepath.Join(os.TempDir(), fmt.Sprintf("squall-%.80s-%d-%d", testFolder(t), os.Getpid(), explorations.Add(1))))
}

func (e *exploration) newCase(seed uint64, steps []play.Step) play.Case {
	return play.Case{Seed: seed, Steps: steps, Stage: func(c play.Case, g play.Ground, live func(play.Subject, play.Ground)) *play.Mishap {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		crashed, recording := filepath.Join(e.out, "crash"), report.Recording{Case: c}
		monitor.Announce(&monitor.Run{Scenario: recording.Scenario(), Steps: recording.Steps(), Dir: crashed, Replay: e.replayCommand(crashed)})
		defer monitor.Announce(nil)
		return e.stage(c, g, live)
	}}
}

func (e *exploration) search(kept *report.Summary) (*report.Summary, error) {
	if len(e.objects) == 0 && len(e.Steps) == 0 {
		return nil, errors.New("a search needs Objects or Steps in the Subject")
	}
	scenarios := e.scenarios()
	campaign := explore.Campaign{
		End: e.Runs, Ground: e.ground(), StopAtFirst: !e.KeepGoing, Retries: retries, Attempts: shrinkAttempts,
		Generate: func(_ int, seed uint64) (play.Case, error) { return e.newCase(seed, scenarios.Example(int(seed))), nil },
	}
	if e.ControlPlane {
		campaign.Retries = 1
	}
	record := report.NewCampaign(e.Seed, e.Known)
	if err := record.Explore(context.Background(), campaign, nil); err != nil {
		return nil, err
	}
	summary := record.Summary()
	refused, searched := summary.AlwaysRefused(), summary.Runs
	kept.Scenarios = nil
	summary.Add(kept)
	// A pass must not flatter.
	for _, o := range e.objects {
		if reason := refused[o.creation().String()]; reason != "" && summary.Verdict == report.Pass {
			return nil, fmt.Errorf("%s of the Subject's Objects was never created: %s", o.key, reason)
		}
	}
	for _, step := range slices.Sorted(maps.Keys(refused)) {
		if !strings.HasPrefix(step, "fault ") && searched >= defaultRuns {
			summary.Warnings = append(summary.Warnings, step+" was refused each time: "+refused[step])
		}
	}
	return summary, nil
}

// conclude saves the violations, and returns their report as an error.
func (e *exploration) conclude(summary *report.Summary) error {
	var names []string
	for _, p := range e.programs {
		names = append(names, p.Name)
	}
	if summary.Subject = strings.Join(names, ", "); summary.Verdict == report.Pass {
		return nil
	}
	err := summary.Save(e.out)
	for _, f := range summary.Violations {
		if f.Replay = e.replayCommand(f.Dir); f.Inexact != "" && !host.Seeded() {
			f.Inexact += "\nUnder squall test, Go's own choices follow from the seed too."
		}
	}
	return errors.Join(errors.New("\n"+describe(summary)), err)
}

func (e *exploration) replayCommand(dir string) string {
	tool, parts := "go", strings.Split(e.t.Name(), "/")
	if host.Seeded() {
		tool = "squall"
	}
	for i, part := range parts {
		parts[i] = "^" + regexp.QuoteMeta(part) + "$"
	}
	// go test runs in the package's folder, and both paths must hold from elsewhere.
	folder, _ := os.Getwd()
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(folder, dir)
	}
	command := "SQUALL_REPLAY=" + report.CommandLine(dir, tool, "test", "-C", folder, "-count=1", "-run", strings.Join(parts, "/"))
	if e.ControlPlane {
		return "SQUALL_BACKEND=control-plane " + command
	}
	return command
}

func describe(summary *report.Summary) string {
	var text strings.Builder
	for _, warning := range summary.Warnings {
		text.WriteString("warning: " + report.Printable(warning) + "\n")
	}
	_ = summary.WriteText(&text) // A strings.Builder does not fail.
	return text.String()
}
