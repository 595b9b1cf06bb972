package hosted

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
	"sync/atomic"
	"testing"

	"github.com/squall/squall/properties/internal/campaign"
	"github.com/squall/squall/properties/internal/monitor"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/strategy"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/sim/host"
	"github.com/squall/squall/sim/secret"
)

const (
	// retries is how often a finding is played again before it counts as not repeating.
	retries = 10
	// shrinkAttempts is less than for the model, since each run here costs more.
	shrinkAttempts = 300
)

// explorations tells apart the temporary folders of one test.
var explorations atomic.Int64

// Explore plays the scenarios that are kept for the test, and then searches. Any verdict but a pass is an error,
// whose text is the whole report. The summary is nil if Squall could not run, and had found no violation by then.
func Explore(t *testing.T, c Config) (summary *report.Summary, err error) {
	s, err := open(t, c)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	out, release, err := s.outFolder()
	if err != nil {
		return nil, err
	}
	defer release()
	e := &exploration{Subject: s, out: out}
	s.around = e.announce
	if err := report.CheckFolder(e.out); err != nil {
		return nil, err
	}
	summary, err = e.replayKept()
	if err == nil && summary.Verdict != report.Violation && s.settings.Replay == "" {
		summary, err = e.search(summary)
	}
	if err != nil && (summary == nil || summary.Verdict != report.Violation) {
		return nil, err
	}
	return summary, errors.Join(e.conclude(summary), err)
}

// exploration is one call of Explore.
type exploration struct {
	*Subject
	out string
}

// outFolder names a folder, which is made only if there is something to save.
func (s *Subject) outFolder() (dir string, release func(), err error) {
	name := campaign.FolderName(s.t.Name())
	if s.settings.OutShared {
		return campaign.Claim(s.settings.Out, name, s.t.Name())
	}
	name = fmt.Sprintf("squall-%.80s-%d-%d", name, os.Getpid(), explorations.Add(1))
	return cmp.Or(s.settings.Out, filepath.Join(os.TempDir(), name)), func() {}, nil
}

// announce tells the monitor of a run, in case the whole process crashes during it.
func (e *exploration) announce(c play.Case) (done func()) {
	crashed, recording := filepath.Join(e.out, "crash"), report.Recording{Case: c}
	monitor.Announce(&monitor.Run{
		Scenario: recording.Scenario(), Steps: recording.Steps(), Dir: crashed, Replay: e.replayCommand(crashed),
	})
	return func() { monitor.Announce(nil) }
}

func (e *exploration) search(kept *report.Summary) (*report.Summary, error) {
	if e.settings.Runs == 0 && kept.Runs == 0 {
		return nil, campaign.ErrNoRuns
	}
	if e.settings.Runs == 0 {
		return kept, nil
	}
	if len(e.objects) == 0 && len(e.Steps) == 0 {
		return nil, errors.New("a search needs Objects or Steps in the Subject")
	}
	search := campaign.Campaign{
		End: e.settings.Runs, Backend: e.backend(),
		StopAtFirst: !e.KeepGoing, Retries: retries, Attempts: shrinkAttempts,
	}
	if e.settings.Backend == campaign.ControlPlane {
		search.Retries = 1
	}
	record := report.NewCampaign(e.settings.Seed, e.Known)
	err := search.Use(context.Background(), e.settings.Strategy, e.settings.Seed, e.Subject)
	if err != nil {
		return nil, err
	}
	if sweep, ok := search.Strategy.(*strategy.Sweep); ok {
		record.Sweep = &report.Sweep{Scenarios: sweep.Tours, Points: sweep.Points, Runs: sweep.Runs()}
	}
	err = search.Run(context.Background(), record, nil)
	summary := record.Summary()
	refused, searched := summary.AlwaysRefused(), summary.Runs
	// A pass must not flatter.
	for _, o := range e.objects {
		if reason := refused[o.creation().String()]; reason != "" && summary.Verdict != report.Violation {
			summary.Verdict = report.Inconclusive
			summary.Reason = fmt.Sprintf("%s of the Subject's Objects was never created: %s", o.key, secret.Mask("", reason))
			break
		}
	}
	kept.Scenarios = nil
	summary.Add(kept)
	for i, hits := range kept.Known {
		if summary.Known[i].Count == 0 {
			summary.Known[i] = hits
		} else {
			summary.Known[i].Count += hits.Count
		}
	}
	for _, step := range slices.Sorted(maps.Keys(refused)) {
		if !strings.HasPrefix(step, "fault ") && searched >= campaign.DefaultRuns {
			summary.Warnings = append(summary.Warnings, step+" was refused each time: "+secret.Mask("", refused[step]))
		}
	}
	return summary, err
}

// conclude saves the violations, and returns their report as an error.
func (e *exploration) conclude(summary *report.Summary) error {
	summary.Subject = strings.Join(e.Offer().Processes, ", ")
	e.remarks.addTo(summary)
	if len(summary.Scenarios) > 0 {
		summary.Seed = summary.Scenarios[0].Seed
	}
	if summary.Verdict == report.Pass {
		return nil
	}
	if summary.Verdict == report.Inconclusive {
		return errors.New("inconclusive: " + summary.Reason + "\n" + Describe(summary))
	}
	err := summary.Save(e.out)
	for _, f := range summary.Violations {
		if f.Dir != "" {
			f.Replay = e.replayCommand(f.Dir)
		}
		if f.Inexact != "" && !host.Seeded() {
			f.Inexact += "\nUnder squall test, Go's own choices follow from the seed too."
		}
	}
	return errors.Join(errors.New("\n"+Describe(summary)), err)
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
	command := "SQUALL_REPLAY=" +
		report.CommandLine(dir, tool, "test", "-C", folder, "-count=1", "-run", strings.Join(parts, "/"))
	if e.server != nil {
		return "SQUALL_BACKEND=" + e.settings.Backend + " " + command
	}
	return command
}

// Describe returns a summary as text, after its warnings.
func Describe(summary *report.Summary) string {
	var text strings.Builder
	for _, warning := range summary.Warnings {
		text.WriteString("warning: " + report.Printable(warning) + "\n")
	}
	_ = summary.WriteText(&text) // A strings.Builder does not fail.
	return text.String()
}
