package hosted

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/squall/squall/properties/internal/campaign"
	"github.com/squall/squall/properties/internal/monitor"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/worker"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/sim/host"
)

// Explore plays the scenarios that are kept for the test, and then searches. Any verdict but a pass is an error,
// whose text is the whole report. The summary is nil if Squall could not run, and had found no violation by then.
func Explore(t *testing.T, c Config) (*report.Summary, error) {
	limits, cancel := newLimits(t)
	defer cancel()
	return exploreWithin(t, c, limits)
}

func exploreWithin(t *testing.T, c Config, limits limits) (*report.Summary, error) {
	s, subjectErr := newSubject(t, c)
	plan, planErr := campaign.PlanFromEnvironment()
	if err := errors.Join(subjectErr, planErr); err != nil {
		return nil, err
	}
	e := &exploration{Subject: s, plan: plan, test: s.describeTest(), call: s.newCall()}
	if assigned := worker.Assigned(); assigned != nil {
		return e.asWorker(assigned)
	}
	summary, err := e.explore(limits)
	e.call.keep(summary, err)
	return summary, err
}

// exploration is one call of Explore, or one input of a fuzz target.
type exploration struct {
	*Subject
	plan campaign.Plan
	test *campaign.Test
	call *call
	out  string
}

func (e *exploration) explore(limits limits) (summary *report.Summary, err error) {
	release, err := e.claimFolder()
	if err != nil {
		return nil, err
	}
	defer release()
	if err := e.startServer(); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, e.close()) }()
	e.around = e.announce
	if variables := campaign.PlanVariables(); e.playsOne() && len(variables) > 0 {
		e.remarks.warn("one run is played in place of a search, with no regard to " + strings.Join(variables, ", "))
	}
	if e.plan.Only != nil {
		summary, err = e.playOnly(limits.stop, *e.plan.Only)
	} else {
		summary, err = e.replayKept(limits.stop)
	}
	if errors.Is(err, context.DeadlineExceeded) && limits.stop.Err() != nil {
		summary, err = cmp.Or(summary, report.New(e.settings.Seed)), nil
		cutShort(summary, "before the scenarios had been played")
	}
	switch {
	case err != nil && (summary == nil || summary.Verdict != report.Violation):
		return nil, err
	case summary.Verdict == report.Violation || summary.Interrupted || e.playsOne():
	case e.settings.Runs > 0:
		return e.search(limits, summary)
	case summary.Runs == 0:
		return nil, campaign.ErrNoRuns
	}
	return summary, errors.Join(e.concludeScenarios(summary), err)
}

// playsOne reports whether the user has asked for one run in place of a search.
func (e *exploration) playsOne() bool { return e.settings.Replay != "" || e.plan.Only != nil }

// announce tells the monitor of a run, in case the whole process crashes during it.
func (e *exploration) announce(c play.Case) (done func()) {
	crashed, recording := filepath.Join(e.out, "crash"), report.Recording{Case: c}
	monitor.Announce(&monitor.Run{
		Scenario: recording.Scenario(), Steps: recording.Steps(), Dir: crashed, Replay: e.test.Replay(crashed),
	})
	return func() { monitor.Announce(nil) }
}

// concludeScenarios saves a pass too, if there is a folder for it or if it is all that was asked for.
func (e *exploration) concludeScenarios(summary *report.Summary) error {
	summary.Subject, summary.Test = e.name(), e.test
	e.remarks.addTo(&summary.Warnings, &summary.NotModelled)
	if len(summary.Scenarios) > 0 {
		summary.Seed = summary.Scenarios[0].Seed
	}
	var err error
	if summary.Verdict == report.Violation || e.settings.Out != "" || e.plan.Only != nil {
		err = summary.Save(e.out)
		e.logSaved(summary.Verdict, err)
	}
	return errors.Join(verdictOf(summary), err)
}

// logSaved is silent about a violation, whose report names its folder.
func (e *exploration) logSaved(verdict report.Verdict, err error) {
	if verdict != report.Violation && err == nil {
		say(e.t, "saved in %s", e.out)
	}
}

func (s *Subject) name() string { return strings.Join(s.Offer().Processes, ", ") }

// verdictOf returns the report of any verdict but a pass as an error.
func verdictOf(summary *report.Summary) error {
	if summary.Verdict == report.Pass {
		return nil
	}
	if summary.Verdict == report.Inconclusive {
		return errors.New("inconclusive: " + summary.Reason + "\n" + Describe(summary))
	}
	for _, f := range summary.Violations {
		if f.Inexact != "" && !host.Seeded() {
			f.Inexact += "\nUnder squall test, Go's own choices follow from the seed too."
		}
	}
	return errors.New("\n" + Describe(summary))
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
