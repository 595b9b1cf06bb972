// Package folder reads a folder of manifests as one file.
package folder

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/manifest"
)

// maxBytes is the limit on one file, which is what a saved run makes of the folder.
const maxBytes = 16 << 20

// ErrEmpty matches the error for a folder that has no manifest.
var ErrEmpty = errors.New("it holds no Kubernetes manifest")

var (
	extensions = []string{".yaml", ".yml", ".json"}
	// firstKinds are those without which the server refuses other objects.
	firstKinds = []string{"Namespace", "CustomResourceDefinition", "PriorityClass", "RuntimeClass"}
)

func holds(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		info, err := os.Stat(filepath.Join(dir, name))
		return err == nil && !info.IsDir()
	})
}

// reader walks one folder.
type reader struct {
	root     string
	files    []*document.File
	size     int
	warnings []string
	// unrendered says, of each folder below that must be built first, how that is done.
	unrendered []string
	errs       []error
}

// Read returns the objects of the YAML and JSON files in a folder and below it, in an order in which they can be
// applied. The warnings name what was left out.
func Read(dir string) (file *document.File, warnings []string, err error) {
	if how := rendering(dir); how != "" {
		return nil, nil, &document.Error{File: dir, Cause: how}
	}
	r := &reader{root: dir}
	if err := fs.WalkDir(os.DirFS(dir), ".", r.visit); err != nil {
		return nil, nil, err
	}
	if err := errors.Join(r.errs...); err != nil {
		return nil, nil, err
	}
	if len(r.files) == 0 {
		return nil, nil, fmt.Errorf("%s: %w%s", dir, ErrEmpty, strings.Join(slices.Insert(r.unrendered, 0, ""), "\n"))
	}
	file = document.Join(dir, r.files...)
	repeats := dropRepeats(file)
	Order(file)
	return file, slices.Concat(r.warnings, repeats), nil
}

// rendering says how to get manifests out of a folder whose files are not yet that, or returns "".
func rendering(dir string) string {
	switch {
	case holds(dir, "Chart.yaml"):
		return "this is a Helm chart: check it with helm template CHART | squall check -"
	case holds(dir, kustomizationNames...):
		return "this is a kustomization: give it by itself, to squall check or kubectl apply -k"
	case holds(dir, "metadata.yaml", "charmcraft.yaml") && holds(dir, "src/charm.py", "actions.yaml", "config.yaml"):
		return "this is a charm: give it by itself"
	}
	return ""
}

func (r *reader) visit(name string, entry fs.DirEntry, err error) error {
	path := filepath.Join(r.root, name)
	switch {
	case err != nil:
		return &document.Error{File: path, Cause: cmp.Or(errors.Unwrap(err), err).Error()}
	case name == ".":
	case strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
		return fs.SkipDir
	case strings.HasPrefix(entry.Name(), "."):
	case entry.IsDir() && rendering(path) != "":
		r.unrendered = append(r.unrendered, path+": "+rendering(path))
		r.leaveOut(path, rendering(path))
		return fs.SkipDir
	case entry.IsDir():
	case slices.Contains(extensions, strings.ToLower(filepath.Ext(name))):
		return r.read(path)
	case entry.Type() == fs.ModeSymlink:
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			r.leaveOut(path, "links to folders are not followed")
		}
	}
	return nil
}

func (r *reader) leaveOut(path, why string) {
	r.warnings = append(r.warnings, path+" is left out: "+why)
}

func (r *reader) read(path string) error {
	data, err := document.ReadBytes(path)
	r.size += len(data)
	if r.size > maxBytes {
		return &document.Error{File: r.root, Cause: fmt.Sprintf("its files are over the limit of %d MiB together", maxBytes>>20)}
	}
	var file *document.File
	if err == nil {
		file, err = document.Parse(path, data)
	}
	switch {
	case err != nil:
		r.errs = append(r.errs, err)
	case slices.ContainsFunc(file.Documents, mayBeObject):
		r.files = append(r.files, file)
	case len(file.Documents) > 0:
		r.leaveOut(path, "it is no Kubernetes manifest")
	}
	return nil
}

// mayBeObject also takes an object that lacks its version or its kind, so that it is refused and not passed over.
func mayBeObject(n document.Node) bool {
	return manifest.Is(&document.File{Documents: []document.Node{n}}) ||
		(n.Has("metadata") && (n.Has("kind") || n.Has("apiVersion")))
}

// dropRepeats keeps the last of the documents that declare one object, as applying them all would.
func dropRepeats(file *document.File) (warnings []string) {
	var kept []document.Node
	places := map[[4]string]int{}
	for _, n := range file.Documents {
		group, _, _ := strings.Cut(n.TextAt("apiVersion"), "/")
		id := [4]string{group, n.TextAt("kind"), n.TextAt("metadata", "namespace"), n.TextAt("metadata", "name")}
		i, seen := places[id]
		if !seen || id[3] == "" {
			places[id], kept = len(kept), append(kept, n)
			continue
		}
		if !bytes.Equal(kept[i].JSON(), n.JSON()) {
			warnings = append(warnings, fmt.Sprintf("%s: %s/%s is left out: %s declares it again",
				kept[i].Place(), strings.ToLower(id[1]), id[3], n.Place()))
		}
		kept[i] = n
	}
	file.Documents = kept
	return warnings
}

// Order puts first what other objects need. The rest keep their order.
func Order(file *document.File) {
	rank := func(n document.Node) int {
		if i := slices.Index(firstKinds, n.TextAt("kind")); i >= 0 {
			return i
		}
		return len(firstKinds)
	}
	slices.SortStableFunc(file.Documents, func(a, b document.Node) int { return rank(a) - rank(b) })
}
