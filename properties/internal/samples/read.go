// Package samples reads the objects of files such as those in a kubebuilder project's config/samples.
package samples

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/squall/squall/properties/internal/edits"
	"github.com/squall/squall/properties/internal/folder"
	"github.com/squall/squall/properties/internal/install"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/sim/manifest"
)

// Sample is an object as its file has it.
type Sample struct {
	*unstructured.Unstructured
	// Place is FILE:LINE.
	Place    string
	IsCustom bool
	// isUnlisted says that the folder's kustomization lists other files, and not this one.
	isUnlisted bool
}

// Title is KIND/NAME, as steps have it.
func (s Sample) Title() string { return strings.ToLower(s.GetKind()) + "/" + s.GetName() }

type reader struct {
	installed *install.Set
	samples   []Sample
	warnings  []string
}

// Read returns the objects of files, and of folders with all below them. The warnings say what was left out.
func Read(paths []string, installed *install.Set) (samples []Sample, warnings []string, err error) {
	if len(paths) == 0 {
		return nil, nil, errors.New("no file or folder is named")
	}
	r := &reader{installed: installed}
	var errs []error
	for _, path := range paths {
		errs = append(errs, r.readPath(path))
	}
	return r.samples, r.warnings, errors.Join(errs...)
}

func (r *reader) readPath(path string) error {
	samples, warnings := len(r.samples), len(r.warnings)
	files, listed, err := filesOf(cmp.Or(folder.Kustomization(path), path))
	for _, file := range files {
		first := len(r.samples)
		err = errors.Join(err, r.readFile(file))
		for i := first; i < len(r.samples); i++ {
			r.samples[i].isUnlisted = len(listed) > 0 && rank(listed, file) == len(listed)
		}
	}
	if err == nil && len(r.samples) == samples {
		causes := append([]string{"it holds no object that can be created"}, r.warnings[warnings:]...)
		return &document.Error{File: path, Cause: strings.Join(causes, "\n")}
	}
	return err
}

func (r *reader) warn(n document.Node, format string, args ...any) {
	r.warnings = append(r.warnings, n.Place()+": "+fmt.Sprintf(format, args...))
}

// filesOf puts first the files that a kustomization lists, and leaves out its patches.
func filesOf(path string) (files, listed []string, err error) {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return []string{path}, nil, nil // Reading it tells what is wrong.
	}
	var patches []string
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		file := filepath.Join(path, name)
		switch {
		case err != nil:
			return &document.Error{File: file, Cause: cmp.Or(errors.Unwrap(err), err).Error()}
		case name != "." && strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir(), strings.HasPrefix(entry.Name(), "."):
		case folder.Kustomization(file) != "":
			resources, patchFiles, err := namedBy(file)
			listed, patches = append(listed, resources...), append(patches, patchFiles...)
			return err
		case slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
			files = append(files, file)
		}
		return nil
	})
	slices.SortStableFunc(files, func(a, b string) int { return rank(listed, a) - rank(listed, b) })
	return slices.DeleteFunc(files, func(file string) bool { return slices.Contains(patches, file) }), listed, err
}

// rank returns the index of a file, or of a folder that it is in. Any other comes last.
func rank(listed []string, file string) int {
	for i, path := range listed {
		if file == path || strings.HasPrefix(file, path+string(filepath.Separator)) {
			return i
		}
	}
	return len(listed)
}

// namedBy returns the files that a kustomization names.
func namedBy(kustomization string) (resources, patches []string, err error) {
	file, err := document.Read(kustomization)
	if err != nil {
		return nil, nil, err
	}
	beside := func(name string) string { return filepath.Join(filepath.Dir(kustomization), name) }
	for _, item := range folder.Resources(file.Root()) {
		resources = append(resources, beside(item.TextAt()))
	}
	for _, key := range folder.PatchKeys {
		for _, item := range file.Root().At(key).Items() {
			patches = append(patches, beside(cmp.Or(item.TextAt("path"), item.TextAt())))
		}
	}
	return resources, patches, file.Err()
}

func (r *reader) readFile(path string) error {
	file, err := document.Read(path)
	if err != nil {
		return err
	}
	var objects []document.Node
	for _, n := range file.Documents {
		if n.TextAt("kind") == "List" {
			objects = append(objects, n.At("items").Items()...)
		} else {
			objects = append(objects, n)
		}
	}
	for _, n := range objects {
		if file.Err() == nil && r.takes(n) {
			file.Documents = []document.Node{n}
			err = errors.Join(err, r.readObject(file, n))
		}
	}
	return cmp.Or(err, file.Err())
}

// takes says why it does not. An object that lacks its version or its kind is taken, so that it is refused.
func (r *reader) takes(n document.Node) bool {
	name := schema.FromAPIVersionAndKind(n.TextAt("apiVersion"), n.TextAt("kind"))
	isObject := (n.Has("kind") && n.Has("apiVersion")) || (n.Has("metadata") && (n.Has("kind") || n.Has("apiVersion")))
	isCustom := r.installed.Custom.ForGroupKind(name.GroupKind()) != nil
	misspelt := slices.IndexFunc(r.installed.Custom, func(k *kind.Kind) bool {
		return k.Group == name.Group && strings.EqualFold(k.Kind, name.Kind)
	})
	switch {
	case !isCustom && misspelt >= 0:
		n.Get("kind").Errorf("unknown kind %q; did you mean %q?", name.Kind, r.installed.Custom[misspelt].Kind)
	case !isObject:
		r.warn(n, "it is left out, since it is no Kubernetes object")
	case name.Kind == "" || name.Version == "":
		return true
	case name.Kind == kind.Definition.Kind:
		r.warn(n, "a CustomResourceDefinition is left out: it belongs in the Subject's CRDs")
	case !isCustom && kind.All().ForGroupKind(name.GroupKind()) == nil:
		r.warn(n, "%s is left out: it is not simulated, and nothing in the Subject's CRDs defines it", name.GroupKind())
	case isCustom && r.installed.Schema(name) == nil:
		r.warn(n, "%s is left out: its CRD does not serve the version %s", name.Kind, name.Version)
	case n.TextAt("metadata", "name") == "" && n.TextAt("metadata", "generateName") != "":
		r.warn(n, "%s is left out: steps need a name for it, and it has only generateName", name.Kind)
	default:
		return true
	}
	return false
}

func (r *reader) readObject(file *document.File, n document.Node) error {
	// A controller may read any field, so it gets the real secrets.
	masker := manifest.Masker{OnlySaved: true}
	content, err := masker.Read(file, r.installed.Custom...)
	r.warnings = append(r.warnings, content.Warnings...)
	if err != nil || len(content.Objects) == 0 {
		return err
	}
	o := content.Objects[0]
	s := Sample{Unstructured: &unstructured.Unstructured{}, Place: n.Place(), IsCustom: kind.Of(o).IsCustom()}
	data, _ := json.Marshal(o) // API objects always encode.
	if err := s.UnmarshalJSON(data); err != nil {
		return n.Problem(err.Error())
	}
	if s.IsCustom {
		// kubebuilder writes "spec:" with only a comment under it.
		if n.Has("spec") && s.Object["spec"] == nil {
			s.Object["spec"] = map[string]any{}
		}
		for _, entry := range edits.Dropped(r.installed.Schema(s.GroupVersionKind()), n) {
			r.warn(entry.Node, "the field %q is dropped, since the CRD of %s lacks it", entry.Key, s.GetKind())
		}
	}
	r.samples = append(r.samples, s)
	return nil
}
