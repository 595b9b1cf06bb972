package properties

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/scenario"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/host"
)

// replayKept plays the run folder that SQUALL_REPLAY names, or else the scenarios that are kept for the test.
func (e *exploration) replayKept() (*report.Summary, error) {
	paths, err := e.keptScenarios()
	summary := report.New(e.Seed, e.Known...)
	for _, path := range paths {
		if err == nil {
			err = e.replay(path, summary)
		}
	}
	return summary, err
}

func (e *exploration) keptScenarios() (paths []string, err error) {
	if path := os.Getenv("SQUALL_REPLAY"); path != "" {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			path = filepath.Join(path, report.ScenarioFile)
		}
		return []string{path}, nil
	}
	dir := filepath.Join("testdata", "squall", testFolder(e.t))
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); entry.IsDir() {
			paths = append(paths, filepath.Join(path, report.ScenarioFile))
		} else if slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(path)) {
			paths = append(paths, path)
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return paths, err
}

func (e *exploration) replay(path string, into *report.Summary) error {
	written, err := scenario.Read(path)
	if err != nil {
		return err
	}
	steps, err := e.dialect().Compile(written.Steps)
	if expected := written.ExpectViolation; expected.Text != "" && !slices.Contains(e.invariantNames(), expected.Text) {
		err = errors.Join(err, expected.Wrap(errors.New(document.Unknown("invariant", expected.Text, e.invariantNames()))))
	}
	if len(written.Defects) > 0 {
		err = errors.Join(err, written.Defects[0].Wrap(errors.New("defects belong to the model of Juju: play this with squall run")))
	}
	if err != nil {
		return err
	}
	c := e.newCase(e.Seed, steps)
	if written.Seed != nil && os.Getenv("SQUALL_SEED") == "" {
		c.Seed = *written.Seed
	}
	// Where a run may go otherwise each time, one that passes proves little.
	tries := 1
	if !host.Seeded() && !e.ControlPlane {
		tries += retries
	}
	for try := 1; ; try++ {
		result, err := play.Play(context.Background(), c, play.Options{Ground: e.ground(), Record: true})
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if try == tries || len(result.Violations) > 0 {
			if !host.Seeded() || e.ControlPlane || os.Getenv("SQUALL_REPLAY") == "" {
				written.Trace = "" // It is not expected to be the same.
			}
			into.AddScenario(path, written.ExpectViolation.Text, written.Trace, report.Record(c, result, e.ground()), result)
			return nil
		}
	}
}
