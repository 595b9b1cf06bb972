package report

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/squall/squall/properties/internal/scenario"
	"github.com/squall/squall/sim/document"
)

const (
	// ScenarioFile is the file of a run folder that replays it.
	ScenarioFile = "scenario.yaml"
	// manifestFile lists what Squall wrote in a folder: only that is ever replaced.
	manifestFile = ".squall"
)

// CheckFolder refuses a folder for output that holds something and was not written by Squall.
func CheckFolder(dir string) error {
	entries, err := os.ReadDir(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return &document.Error{File: dir, Cause: "cannot be used as a folder for output: " + errors.Unwrap(err).Error()}
	}
	if _, err := os.Stat(filepath.Join(dir, manifestFile)); err != nil && len(entries) > 0 {
		return &document.Error{File: dir, Cause: "the folder is not empty and Squall did not write it: give --out a new or empty one"}
	}
	return nil
}

// Save writes the summary's folder. For one scenario that is its run folder. Otherwise it holds
// summary.json and a run folder for each violation or scenario. What an earlier Save left there is removed.
func (s *Summary) Save(dir string) error {
	out, err := openFolder(dir)
	if err != nil {
		return err
	}
	defer func() { _ = out.root.Close() }()
	save := func(name string, r *Recording, findings ...*Finding) (string, error) {
		path := filepath.Join(dir, name)
		for _, f := range findings {
			f.Dir, f.Replay = path, CommandLine("squall", "run", filepath.Join(path, ScenarioFile))
		}
		return path, r.save(out, name)
	}
	if len(s.Scenarios) == 1 {
		s.Scenarios[0].Dir, err = save(".", s.Scenarios[0].Recording, s.Violations...)
		return err
	}
	for i, played := range s.Scenarios {
		name := fmt.Sprintf("%d-%s", i, strings.TrimSuffix(filepath.Base(played.Path), filepath.Ext(played.Path)))
		if played.Dir, err = save(name, played.Recording, played.Findings...); err != nil {
			return err
		}
	}
	for _, f := range s.Violations {
		if len(s.Scenarios) > 0 {
			break
		}
		if _, err := save(f.Invariant+"-"+f.Recording.Digest.String()[:8], f.Recording, f); err != nil {
			return err
		}
	}
	return out.write("summary.json", s.WriteJSON)
}

// Scenario returns the scenario file that replays the run.
func (r *Recording) Scenario() []byte {
	s := scenario.Scenario{Seed: &r.Case.Seed, Trace: r.Digest.String(), ExpectViolation: scenario.Word{Text: r.ExpectViolation}}
	if r.Ground.Backend != nil || r.Digest == 0 {
		s.Trace = "" // A real server picks addresses of its own, and a run that did not end has no digest.
	}
	for _, defect := range r.Defects {
		s.Defects = append(s.Defects, scenario.Word{Text: defect})
	}
	for _, step := range r.Case.Steps {
		s.Steps = append(s.Steps, scenario.Step{Words: step.Words})
	}
	return s.Marshal()
}

// SaveScenario writes a run folder that holds only its scenario, inside the folder of a summary.
func SaveScenario(dir string, content []byte) error {
	out, err := openFolder(filepath.Dir(dir))
	if err != nil {
		return err
	}
	return errors.Join(out.write(filepath.Join(filepath.Base(dir), ScenarioFile), literally(content)), out.root.Close())
}

func (r *Recording) save(out *folder, name string) error {
	files := map[string][]byte{}
	for _, step := range r.Case.Steps {
		if step.Files != nil {
			maps.Copy(files, step.Files())
		}
	}
	var errs []error
	write := func(file string, content func(io.Writer) error) {
		errs = append(errs, out.write(filepath.Join(name, file), content))
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		write(filepath.FromSlash(path), literally(files[path]))
	}
	write("trace.jsonl", r.writeTrace)
	write("cluster.json", r.writeCluster)
	write("status.json", func(w io.Writer) error { return writeJSON(w, json.RawMessage(r.StatusJSON), "  ") })
	write(ScenarioFile, literally(r.Scenario()))
	return errors.Join(errs...)
}

func literally(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// folder is a folder for output. Nothing written through it can land outside it.
type folder struct{ root *os.Root }

func openFolder(dir string) (*folder, error) {
	if err := CheckFolder(dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	earlier, _ := root.ReadFile(manifestFile) // A new folder has none.
	for line := range strings.Lines(string(earlier)) {
		// Removing a folder fails while it holds something, which is what keeps a user's own files.
		for path := filepath.FromSlash(strings.TrimSuffix(line, "\n")); path != "." && root.Remove(path) == nil; {
			path = filepath.Dir(path)
		}
	}
	return &folder{root: root}, root.WriteFile(manifestFile, nil, 0o644)
}

// write makes a file appear whole or not at all.
func (f *folder) write(name string, content func(io.Writer) error) error {
	manifest, err := f.root.OpenFile(manifestFile, os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(manifest, filepath.ToSlash(name))
	if err := errors.Join(err, manifest.Close(), f.root.MkdirAll(filepath.Dir(name), 0o755)); err != nil {
		return err
	}
	partial := name + ".partial"
	file, err := f.root.Create(partial)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	if err := errors.Join(content(buffered), buffered.Flush(), file.Close()); err != nil {
		return errors.Join(err, f.root.Remove(partial))
	}
	return f.root.Rename(partial, name)
}
