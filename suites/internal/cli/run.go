package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/properties/juju"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/suites/internal/blame"
)

type run struct {
	shared
	verdictOnly bool
}

// keptScenarios is how many stay in memory once they have been read. The rest are read again in their turn.
const keptScenarios = 100

// scenarioFile is one that has been read and found valid.
type scenarioFile struct {
	path string
	kept *juju.Scenario
}

func runCommand() *cobra.Command {
	r := &run{}
	cmd := &cobra.Command{
		Use:   "run SCENARIO",
		Short: "Play a scenario file, or each one in a folder",
		Example: "  squall run out/no-churn-9f2c41d0/scenario.yaml\n" +
			"  squall run scenario.yaml --defects none",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("run needs a scenario file, or a folder of them")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, paths []string) error {
			return unlessTerminated(cmd.Context(), r.run(cmd.Context(), paths))
		},
	}
	r.define(cmd)
	return cmd
}

func (r *run) run(ctx context.Context, paths []string) error {
	scenarios, override, err := r.prepare(ctx, paths)
	if wasStopped(ctx, err) {
		return r.finishUnstarted(ctx, "the scenarios were being read")
	}
	if err != nil {
		return err
	}
	unlock, err := r.takeOut()
	if err != nil {
		return err
	}
	defer unlock()
	r.verdictOnly = r.out == ""
	return r.onBackend(ctx, func() error { return r.playAll(ctx, scenarios, override) })
}

// prepare returns the scenarios, and what the flags say of Juju in place of them.
func (r *run) prepare(ctx context.Context, paths []string) ([]scenarioFile, blame.Choice, error) {
	override, err := r.choice()
	if err := errors.Join(r.validate(), err); err != nil {
		return nil, override, err
	}
	scenarios, err := load(ctx, func() ([]scenarioFile, error) { return r.read(paths) })
	return scenarios, override, err
}

func (r *run) playAll(ctx context.Context, scenarios []scenarioFile, override blame.Choice) error {
	summary := report.New(r.seed, r.known...)
	saver := &report.Saver{Dir: r.out}
	var failure error
	for _, file := range scenarios {
		failure = ctx.Err()
		if failure == nil {
			saver.Release(summary)
			failure = r.play(ctx, file, override, summary)
		}
		if failure != nil {
			break
		}
	}
	summary.Interrupted = failure != nil
	if wasStopped(ctx, failure) {
		failure = nil
	}
	switch {
	// What was found before Squall failed is still reported.
	case failure != nil && summary.Verdict != report.Violation:
		return broken(failure)
	case summary.Runs == 0:
		return r.finishUnstarted(ctx, "the first scenario was being played")
	case !slices.ContainsFunc(summary.Scenarios, func(p *report.Played) bool { return p.Seed == r.seed }):
		summary.Seed = summary.Scenarios[0].Seed
	}
	ignored := blame.Ignored(summary.Subject, r.defects, r.inputs.Juju)
	summary.Add(&report.Summary{Warnings: ignored, NotModelled: ignored})
	r.warn(summary.Warnings...)
	return cmp.Or(broken(failure), r.finish(summary, func(string) error { return saver.Save(summary) }))
}

// playOnly plays a scenario as the flags say. It returns the defects that were on.
func (r *run) playOnly(ctx context.Context, s *juju.Scenario, override blame.Choice, summary *report.Summary) (*report.Played, []defects.Defect, error) {
	var setup blame.Setup
	if s.Subject() == "" {
		setup = override.For(s.Wanted())
		if override.IsGiven() {
			s.ExpectViolation, s.Trace = "", ""
		}
	}
	if setup.Version != "" {
		summary.Add(&report.Summary{Releases: []report.Release{setup.Release}, Warnings: setup.Warnings})
	}
	seed := r.seed
	if r.given("seed") {
		s.Trace = ""
	} else if s.Seed != nil {
		seed = *s.Seed
	}
	if r.newWorld != nil || r.given("kubernetes") || r.given("nodes") {
		s.Trace = ""
	}
	o := juju.Options{Release: setup.Model(), Seed: seed, Backend: r.newWorld, VerdictOnly: r.verdictOnly}
	if r.given("max-events") {
		o.Budget = r.budget
	}
	played, err := s.Play(ctx, o, summary)
	return played, setup.On, err
}

func (r *run) play(ctx context.Context, file scenarioFile, override blame.Choice, summary *report.Summary) error {
	s, err := r.scenarioIn(file)
	if err != nil {
		return err
	}
	played, on, err := r.playOnly(ctx, s, override, summary)
	if played == nil {
		return err
	}
	played.Recording.Defects = blame.Names(on)
	found := played.Findings
	for _, f := range found {
		f.Replay = report.CommandLine(r.repeatShared([]string{"squall", "run", s.Path}, s.Set(), played.Seed)...)
	}
	if played.Expected != nil {
		found = append(slices.Clip(found), played.Expected)
	}
	return cmp.Or(err, blame.Assign(ctx, summary, found, on))
}

func (r *run) read(paths []string) ([]scenarioFile, error) {
	var scenarios []scenarioFile
	var errs []error
	for _, path := range paths {
		files := scenarioFiles(path)
		if len(files) == 0 {
			errs = append(errs, &document.Error{File: path, Cause: "the folder holds no scenario"})
		}
		for _, file := range files {
			s, err := juju.ReadScenario(file, r.inputs, blame.CheckName)
			// One that lies in --out may be replaced before its turn.
			if len(scenarios) >= keptScenarios && !isInside(r.out, file) {
				s = nil
			}
			scenarios, errs = append(scenarios, scenarioFile{file, s}), append(errs, err)
		}
	}
	return scenarios, errors.Join(errs...)
}

func (r *run) scenarioIn(file scenarioFile) (*juju.Scenario, error) {
	if file.kept != nil {
		return file.kept, nil
	}
	return juju.ReadScenario(file.path, r.inputs, blame.CheckName)
}

// isInside reports whether a file is somewhere under a folder, which may not be there.
func isInside(dir, file string) bool {
	folder, err := os.Stat(dir)
	if err != nil {
		return false
	}
	path, _ := filepath.Abs(file)
	path, _ = filepath.EvalSymlinks(path) // A file that is not there is inside nothing.
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		parent, err := os.Stat(filepath.Dir(path))
		if err == nil && os.SameFile(parent, folder) {
			return true
		}
	}
	return false
}

// scenarioFiles returns a file itself, or a folder's scenarios and those of the run folders in it.
func scenarioFiles(path string) []string {
	entries, err := os.ReadDir(path)
	if err != nil {
		return []string{path}
	}
	var files []string
	for _, entry := range entries {
		file := filepath.Join(path, entry.Name())
		if entry.IsDir() {
			file = filepath.Join(file, report.ScenarioFile)
		}
		if _, err := os.Stat(file); err == nil && slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(file)) && !isSupportingFile(file) {
			files = append(files, file)
		}
	}
	return files
}

// isSupportingFile passes over the bundles and manifests that lie beside scenarios. A broken file is not passed over.
func isSupportingFile(path string) bool {
	file, err := document.Read(path)
	if err != nil || len(file.Documents) == 0 {
		return false
	}
	root := file.Documents[0]
	return !root.Has("steps") && slices.ContainsFunc([]string{"applications", "services", "apiVersion", "relations"}, root.Has)
}
