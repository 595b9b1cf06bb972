package hosted

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/squall/squall/properties/internal/campaign"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/host"
)

// replayKept plays the run folder that SQUALL_REPLAY names, or else the scenarios that are kept for the test.
func (e *exploration) replayKept(ctx context.Context) (*report.Summary, error) {
	paths, err := e.keptScenarios()
	summary := report.New(e.settings.Seed, e.Known...)
	for _, path := range paths {
		if err == nil {
			err = e.replay(ctx, path, summary)
		}
	}
	return summary, err
}

func (e *exploration) keptScenarios() (paths []string, err error) {
	if path := e.settings.Replay; path != "" {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			path = filepath.Join(path, report.ScenarioFile)
		}
		return []string{path}, nil
	}
	dir := filepath.Join("testdata", "squall", campaign.FolderName(e.t.Name()))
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

func (e *exploration) replay(ctx context.Context, path string, into *report.Summary) error {
	data, err := document.ReadBytes(path)
	if err != nil {
		return err
	}
	loaded, err := campaign.Load(path, data, func(string) error {
		return errors.New("defects belong to the model of Juju: play this with squall run")
	}, e.Subject)
	if err != nil {
		return err
	}
	written := loaded.Written
	c := play.Case{Subject: e.Subject, Seed: e.settings.Seed, Steps: loaded.Steps}
	if written.Seed != nil && !e.settings.SeedGiven {
		c.Seed = *written.Seed
	}
	replay := campaign.Replay{Backend: loaded.On(e.backend())}
	// Where a run may go otherwise each time, one that passes proves little.
	if !host.Seeded() && e.settings.Backend != campaign.ControlPlane {
		replay.Retries = retries
	}
	if !host.Seeded() || e.server != nil || e.settings.Replay == "" {
		written.Trace = "" // It is not expected to be the same.
	}
	result, err := replay.Play(ctx, path, c)
	if result != nil {
		recording := report.Record(c, result, replay.Backend.Ground())
		into.AddScenario(path, written.ExpectViolation.Text, written.Trace, recording, result)
	}
	return err
}

// playOnly plays one run of the search to its end, as if it were a scenario.
func (e *exploration) playOnly(ctx context.Context, run int) (*report.Summary, error) {
	search := campaign.Campaign{End: run + 1, Backend: e.backend()}
	if err := search.Use(ctx, e.settings.Strategy, e.settings.Seed, e.Subject); err != nil {
		return nil, err
	}
	if search.End <= run {
		return nil, fmt.Errorf("SQUALL_ONLY_RUN is %d, but the sweep has only %d runs", run, search.End)
	}
	c, err := search.Strategy.Next(ctx, run, campaign.RunSeed(e.settings.Seed, run))
	if err != nil {
		return nil, err
	}
	name, summary := fmt.Sprint("run ", run), report.New(e.settings.Seed, e.Known...)
	result, err := campaign.Replay{Backend: search.Backend}.Play(ctx, name, c)
	if result != nil {
		summary.AddScenario(name, "", "", report.Record(c, result, search.Backend.Ground()), result)
	}
	return summary, err
}
