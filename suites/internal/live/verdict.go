package live

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/suites/internal/blame"
	"github.com/squall/squall/suites/internal/wire"
)

// longestName leaves room in a folder's name for the run and a count.
const longestName = 100

var notPortable = regexp.MustCompile(`[^A-Za-z0-9_.-]+`)

// findings is what a verdict has to say. Only violations fail a test.
type findings struct{ violations, notes []string }

func (f findings) response() wire.Response {
	return wire.Response{Violation: strings.Join(f.violations, "\n"), Note: strings.Join(f.notes, "\n")}
}

// verdict judges the models after a phase of a test. failure is the test's own.
func (s *Server) verdict(ctx context.Context, failure string, compare bool) (wire.Response, error) {
	var found findings
	var errs []error
	for _, m := range slices.Concat(s.models, s.ended) {
		if compare && !m.counted {
			// One more fault would only cloud a failure.
			errs = append(errs, m.Compare(ctx, failure == ""))
		}
		switch {
		case m.Broken() != "" && !m.counted:
			errs = append(errs, s.count(ctx, m, &found))
		case failure != "":
			found.notes = append(found.notes, m.history()...)
		}
	}
	if failure != "" && len(found.violations) == 0 {
		for _, m := range slices.Concat(s.models, s.ended) {
			errs = append(errs, s.saveSteps(ctx, m, &found))
		}
	}
	errs = append(errs, s.retireEnded(ctx, &found))
	return found.response(), errors.Join(errs...)
}

// history holds what a failing test could not see.
func (m *hosted) history() (notes []string) {
	if faults := m.Faults(); len(faults) > 0 {
		notes = append(notes, fmt.Sprintf("Faults in the model %s:\n  %s", m.name, strings.Join(faults, "\n  ")))
	}
	if invariant := m.Broken(); invariant != "" {
		notes = append(notes, fmt.Sprintf("Before this, %s broke in the model %s.", invariant, m.name))
	}
	if gaps := m.Gaps(); len(gaps) > 0 {
		notes = append(notes, "This failure may be Squall's own, since these are not modelled:\n  "+report.Printable(strings.Join(gaps, "\n  ")))
	}
	return notes
}

// saveSteps writes a model's life so far as a scenario, unless that has been done.
func (s *Server) saveSteps(ctx context.Context, m *hosted, found *findings) error {
	if !m.HasDeployed() {
		return nil
	}
	if m.saved == "" || m.savedAt != m.Commands() {
		summary, err := m.Replay(ctx, s.test.name)
		if err != nil {
			return err
		}
		summary.Scenarios[0].Recording.Defects = blame.Names(s.options.Setup.On)
		dir, err := s.save(m, summary)
		if err != nil {
			return err
		}
		m.saved, m.savedAt = dir, m.Commands()
	}
	found.notes = append(found.notes, fmt.Sprintf("The steps of the model %s, without the test's assertions: %s",
		m.name, s.replay(filepath.Join(m.saved, report.ScenarioFile))))
	return nil
}

func (s *Server) replay(scenario string) string {
	words := []string{"squall", "run", scenario}
	if venv := s.options.Controller.Inputs.Venv; venv != "" {
		words = append(words, "--venv", venv)
	}
	return report.CommandLine(words...)
}

// count adds a model to the tally, and reports its violation.
func (s *Server) count(ctx context.Context, m *hosted, found *findings) error {
	m.counted = true
	summary, err := m.Summary(ctx, s.tally.isRepeat)
	if err != nil {
		return err
	}
	defer s.tally.add(m, summary)
	if err := blame.Assign(ctx, summary, summary.Violations, s.options.Setup.On); err != nil {
		return err
	}
	if s.options.OnlyCharms {
		summary.FailOnlyOnCharms()
	}
	for _, known := range summary.Known {
		if known.Count > 0 {
			found.notes = append(found.notes, "Known: "+report.Printable(known.String()))
		}
	}
	if len(summary.Violations) == 0 {
		return nil
	}
	// A violation is told even if it cannot be saved.
	_, err = s.save(m, summary)
	for _, f := range summary.Violations {
		if f.Dir != "" {
			f.Replay = s.replay(filepath.Join(f.Dir, report.ScenarioFile))
		}
		var text strings.Builder
		_ = f.WriteText(&text) // It is in memory.
		if f.Tolerated {
			found.notes = append(found.notes, text.String())
		} else {
			found.violations = append(found.violations, text.String())
		}
	}
	return err
}

// save gives a summary a new folder, named after the test. Another server may be saving beside it.
func (s *Server) save(m *hosted, summary *report.Summary) (dir string, err error) {
	name := m.name
	if s.test.name != "" {
		name = strings.Trim(notPortable.ReplaceAllString(s.test.name[strings.LastIndex(s.test.name, "::")+1:], "-"), ".-")
	}
	name = name[:min(len(name), longestName)]
	if run := fmt.Sprint("run", m.run); m.run > 0 && !strings.HasSuffix(name, run) {
		name += "-" + run
	}
	if err := os.MkdirAll(s.options.Out, 0o755); err != nil {
		return "", err
	}
	dir = filepath.Join(s.options.Out, name)
	for n := 2; ; n++ {
		if err = os.Mkdir(dir, 0o755); !errors.Is(err, fs.ErrExist) {
			break
		}
		dir = filepath.Join(s.options.Out, fmt.Sprint(name, "-", n))
	}
	if err != nil {
		return "", err
	}
	return dir, summary.Save(dir)
}

func (s *Server) retireEnded(ctx context.Context, found *findings) error {
	var errs []error
	for _, m := range s.ended {
		if !m.counted {
			errs = append(errs, s.count(ctx, m, found))
		}
	}
	s.ended = nil
	return errors.Join(errs...)
}

// retireAll also ends the models that their tests have kept. What it finds is told at the stop.
func (s *Server) retireAll(ctx context.Context) error {
	var errs []error
	for _, m := range slices.Clone(s.models) {
		if !m.counted {
			errs = append(errs, m.Compare(ctx, false))
		}
		s.drop(m)
		s.ended = append(s.ended, m)
	}
	return errors.Join(append(errs, s.retireEnded(ctx, &s.tally.late))...)
}

func (s *Server) stop(ctx context.Context) (wire.Response, error) {
	if s.stopped = true; slices.ContainsFunc(s.models, func(m *hosted) bool { return m.name != status.ModelName }) {
		s.warn("models that the tests have kept end with the session")
	}
	err := s.retireAll(ctx)
	return s.tally.response(s.warned), err
}
