package play

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/squall/squall/properties/internal/folder"
	"github.com/squall/squall/properties/internal/ignored"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/sim/manifest"
)

const builtinPrefix = "builtin:"

// Manifest is a set of objects that kubectl can be given.
type Manifest struct {
	// Source is builtin:NAME, or the path under which the objects are saved.
	Source string
	// Content is empty for a built-in one, which the subject renders when the step is taken.
	manifest.Content
}

// Bundler is an [Instance] that has built-in manifests.
type Bundler interface {
	Manifest(name string) ([]kind.Object, error)
}

// Builtin returns one of the subject's own manifests.
func Builtin(name string) *Manifest { return &Manifest{Source: builtinPrefix + name} }

func (m *Manifest) objects(r *Run) ([]kind.Object, error) {
	if name, builtin := strings.CutPrefix(m.Source, builtinPrefix); builtin {
		return r.Instance.(Bundler).Manifest(name)
	}
	return m.Objects, nil
}

func (m *Manifest) files() map[string][]byte {
	if strings.HasPrefix(m.Source, builtinPrefix) {
		return nil
	}
	return map[string][]byte{m.Source: m.Saved()}
}

// Manifests reads the manifests of one scenario, each once. The zero value has no built-in ones.
type Manifests struct {
	Builtin []string
	Warn    func(warnings ...string)
	// Kustomize, if set, builds a kustomization. Those who test a controller need not link that.
	Kustomize func(dir string) (*document.File, error)
	// Ignored, if set, is told what the manifests and the kubectl steps hold that has no effect.
	Ignored *ignored.Notes
	// ForController says that a program under test may act on the objects, so only what is left out is noted here.
	ForController bool
	// Custom holds the custom kinds that steps may name: the subject's own, and those that the manifests so far define.
	Custom kind.Set
	// Masker gives a secret one stand-in in all of the files, patches and expectations.
	Masker manifest.Masker
	read   map[string]*Manifest
	// asked holds the sizes that the steps so far have asked for.
	asked sizes
}

// All returns the manifests that have been read.
func (m *Manifests) All() []*Manifest {
	if m == nil {
		return nil
	}
	return slices.Collect(maps.Values(m.read))
}

// Find returns the manifest that a step of a scenario file names.
func (m *Manifests) Find(name, scenarioFile string) (*Manifest, error) {
	if builtin, ok := strings.CutPrefix(name, builtinPrefix); ok {
		if !slices.Contains(m.Builtin, builtin) {
			return nil, errors.New(document.Unknown("built-in manifest", builtin, m.Builtin))
		}
		return Builtin(builtin), nil
	}
	name = beside(scenarioFile, name)
	if known := m.read[name]; known != nil {
		return known, nil
	}
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return m.AddFolder(name)
	}
	file, err := document.Read(name)
	if err != nil {
		return nil, err
	}
	return m.Add(file)
}

func beside(scenarioFile, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(scenarioFile), name)
}

// AddFolder is [Manifests.Add] for all the manifests in a folder and below it.
func (m *Manifests) AddFolder(dir string) (*Manifest, error) {
	file, warnings, err := folder.Read(dir)
	if err != nil {
		return nil, err
	}
	m.Warn(warnings...)
	return m.Add(file)
}

// AddKustomization is [Manifests.Add] for what a kustomization builds.
func (m *Manifests) AddKustomization(path string) (*Manifest, error) {
	dir := folder.Kustomization(path)
	switch {
	case dir == "":
		return nil, &document.Error{File: path, Cause: "it holds no kustomization.yaml"}
	case m.Kustomize == nil:
		return nil, errors.New("a controller's steps take no kustomization: save what it builds, and give that with -f")
	}
	file, err := m.Kustomize(dir)
	if err != nil {
		return nil, err
	}
	if known := m.read[file.Name]; known != nil {
		return known, nil
	}
	return m.Add(file)
}

// Add reads a file's objects. They are saved under a number, since users' file names need not be unique or portable.
func (m *Manifests) Add(file *document.File) (*Manifest, error) { return m.addAs(file.Name, file) }

// addAs is [Manifests.Add] for one of several manifests in one file.
func (m *Manifests) addAs(key string, file *document.File) (*Manifest, error) {
	content, err := m.readMasked(file)
	if err != nil {
		return nil, err
	}
	if err := checkSizes(content); err != nil {
		return nil, err
	}
	m.noteIgnored(file, content)
	m.Custom = content.Custom
	if m.read == nil {
		m.read = map[string]*Manifest{}
	}
	m.read[key] = &Manifest{Source: fmt.Sprintf("manifests/%d.yaml", len(m.read)+1), Content: content}
	return m.read[key], nil
}
