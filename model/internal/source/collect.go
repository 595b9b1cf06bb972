package source

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/squall/squall/sim/document"
)

const (
	maxBytes   = 512 << 20
	maxEntries = 50_000
	maxDepth   = 64
)

var (
	errTooLarge = fmt.Errorf("its files are over the limit of %d MiB", maxBytes>>20)
	errTooMany  = fmt.Errorf("it is over the limit of %d files and folders", maxEntries)
	errTooDeep  = fmt.Errorf("its folders are over the limit of %d levels", maxDepth)
)

// Folders at the top that no hook reads.
var (
	unusedFolders = []string{"tests", "docs", "terraform"}
	// charmcraft makes parts, stage and prime when it builds in place.
	workFolders = []string{venvFolder, "build", "parts", "stage", "prime"}
)

// collector copies a charm's files from their origin.
type collector struct {
	*Code
	from           origin
	bytes, entries int
	// above holds the folders that are being read, to catch a link back to one.
	above []string
}

func (c *Code) collect(from origin) error {
	c.tree = tree{}
	walk := collector{Code: c, from: from}
	if err := walk.folder(".", "."); err != nil {
		return &document.Error{File: c.path, Cause: err.Error()}
	}
	return nil
}

// folder reads the folder that is at resolved, and files its content under name.
func (w *collector) folder(name, resolved string) error {
	if len(w.above) > maxDepth {
		return errTooDeep
	}
	children, err := w.from.list(resolved)
	if err != nil {
		return err
	}
	if w.isForeign(name, children) {
		return nil
	}
	w.above = append(w.above, resolved)
	defer func() { w.above = w.above[:len(w.above)-1] }()
	for _, child := range children {
		if w.leavesOut(path.Join(name, child)) {
			continue
		}
		if err := w.entry(path.Join(name, child), path.Join(resolved, child)); err != nil {
			return err
		}
	}
	return nil
}

func (w *collector) entry(name, at string) error {
	w.entries++
	if w.entries > maxEntries {
		return errTooMany
	}
	resolved, kind, err := w.from.resolve(at)
	switch {
	case errors.Is(err, errOutside):
		w.warn(name, "it is a link that leads outside the charm")
	case errors.Is(err, fs.ErrPermission):
		return err
	case err != nil:
		w.warn(name, "it is a link that leads nowhere")
	case kind.IsRegular():
		return w.file(name, resolved)
	case !kind.IsDir():
	case slices.Contains(w.above, resolved):
		w.warn(name, "it is a link to a folder that holds it")
	default:
		return w.folder(name, resolved)
	}
	return nil
}

func (w *collector) file(name, resolved string) error {
	data, err := readFile(w.from, resolved, maxBytes-w.bytes)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", name, err)
	}
	w.bytes += len(data)
	if w.bytes > maxBytes {
		return fmt.Errorf("%w, at %s", errTooLarge, name)
	}
	w.tree[name] = data
	return nil
}

func (w *collector) warn(name, why string) {
	w.Warnings = append(w.Warnings, fmt.Sprintf("%s is left out: %s", w.shown(name), why))
}

func (w *collector) leavesOut(name string) bool {
	dir, base := path.Dir(name), path.Base(name)
	switch {
	case base == "__pycache__":
		return true
	case w.packed && strings.HasPrefix(name, venvFolder+"/"):
		// Packages need their dot-folders, such as .libs. lib64 is a second name for lib.
		return dir == venvFolder && (base == "bin" || base == "lib64")
	case w.leadsToSource(name):
		return false
	case strings.HasPrefix(base, "."), base == "node_modules", path.Ext(base) == ".charm", path.Ext(base) == ".rock":
		return true
	case dir != "." && dir != w.recipe.charm.source:
		return false
	}
	return slices.Contains(unusedFolders, base) || !w.packed && slices.Contains(workFolders, base)
}

// isForeign reports whether a folder of a source tree is a virtual environment or another charm, such as the copy
// in a run folder.
func (w *collector) isForeign(name string, children []string) bool {
	if w.packed || name == "." || w.leadsToSource(name) {
		return false
	}
	has := func(child string) bool { return slices.Contains(children, child) }
	return has(venvMarker) || has("src") && (has(charmcraftFile) || has(metadataFile))
}

func (w *collector) leadsToSource(name string) bool {
	return strings.HasPrefix(w.recipe.charm.source+"/", name+"/")
}

func sortedKeys[M ~map[string]V, V any](m M) []string { return slices.Sorted(maps.Keys(m)) }
