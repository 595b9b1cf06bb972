// Package scaffold writes the first test for a project that has kubebuilder's layout.
package scaffold

import (
	"bytes"
	"errors"
	"fmt"
	"go/build"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/squall/squall/suites/internal/scaffold/wiring"
)

const (
	// DefaultFolder is beside kubebuilder's test/e2e. No suite of the project's runs there.
	DefaultFolder = "test/squall"
	testName      = "squall_test.go"
)

// Options say what to write.
type Options struct {
	// Dir is the project's folder, and Out that of the test. Out defaults to DefaultFolder in Dir.
	Dir, Out string
	// SameModule puts the test in the project's module, and not in one of its own.
	SameModule bool
	// Squall is a checkout's folder or a version. It defaults to what this program was built from.
	Squall string
}

// Plan is what is to be written.
type Plan struct {
	// Out is the test's folder. ModuleDir is that of its module, and is empty if no go.mod changes.
	Out, ModuleDir string
	// OutsideWorkspace says that a go.work lies above the test's module, and does not use it.
	OutsideWorkspace bool
	// Facts say what the test was made from, each as a label and a text.
	Facts [][2]string
	Notes []wiring.Note
	// files must be new. edits are of the project's own.
	files, edits map[string][]byte
}

// Prepare reads a project. It writes nothing.
func Prepare(o Options) (*Plan, error) {
	p, err := findProject(o.Dir)
	if err != nil {
		return nil, err
	}
	plan := &Plan{Out: filepath.Join(p.root, DefaultFolder), files: map[string][]byte{}, edits: map[string][]byte{}}
	if o.Out != "" {
		plan.Out, err = filepath.Abs(o.Out)
	}
	if err != nil {
		return nil, err
	}
	test, err := p.read()
	if err != nil {
		return nil, err
	}
	if err := p.planModule(plan, o); err != nil {
		return nil, err
	}
	plan.Facts, plan.Notes = append(test.facts(), plan.Facts...), p.notes
	plan.files[filepath.Join(plan.Out, testName)], err = test.source(p, plan.Out)
	return plan, err
}

// Write returns the files that it has written. Unless told to overwrite, it writes none if one is in the way.
func (p *Plan) Write(overwrite bool) (written []string, err error) {
	if there, _ := build.ImportDir(p.Out, 0); there.Name != "" && there.Name != "squall" {
		return nil, fmt.Errorf("%s holds the package %s: the test needs a folder of its own", p.Out, there.Name)
	}
	for _, path := range slices.Sorted(maps.Keys(p.files)) {
		old, readErr := os.ReadFile(path)
		if !overwrite && !errors.Is(readErr, fs.ErrNotExist) && !bytes.Equal(old, p.files[path]) {
			err = errors.Join(err, fmt.Errorf("%s exists: --force overwrites it", path))
		}
	}
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(p.Out, 0o755); err != nil {
		return nil, err
	}
	all := maps.Clone(p.files)
	maps.Copy(all, p.edits)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if err := os.WriteFile(path, all[path], 0o644); err != nil {
			return written, err
		}
		written = append(written, path)
	}
	return written, nil
}

// relative returns the way from one absolute path to another, with slashes.
func relative(from, to string) string {
	path, err := filepath.Rel(from, to)
	if err != nil {
		path = to // It is on another drive.
	}
	return filepath.ToSlash(path)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
