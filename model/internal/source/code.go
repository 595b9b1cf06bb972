// Package source reads a charm's code and builds its Python environment. It runs none of that code.
package source

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"strings"

	"github.com/squall/squall/model/internal/files"
	"github.com/squall/squall/sim/document"
)

const (
	charmcraftFile = "charmcraft.yaml"
	manifestFile   = "manifest.yaml"
	metadataFile   = "metadata.yaml"
	dispatchFile   = "dispatch"
	venvFolder     = "venv"
	venvMarker     = "pyvenv.cfg"
)

// Code is a charm's files, in memory. It is not changed once read.
type Code struct {
	// Folder is the unit's charm folder. It has the YAML files that charmcraft would generate, and no packed venv.
	// It holds no links: as in a packed charm, each is a copy of what it leads to.
	Folder *files.Node
	// Entry is the Python file that handles every hook. It is empty if the charm's own dispatch or hooks must run.
	Entry string
	// Warnings say what was left out or assumed.
	Warnings []string

	path   string
	tree   tree
	packed bool
	recipe recipe
}

// tree is the content of files by slash path.
type tree map[string][]byte

// under returns the files below a folder, by their paths from there.
func (t tree) under(dir string) tree {
	found := tree{}
	for name, data := range t {
		if rest, ok := strings.CutPrefix(name, dir+"/"); ok || dir == "." {
			found[rest] = data
		}
	}
	return found
}

func (t tree) has(name string) bool {
	_, ok := t[name]
	return ok
}

// Has reports whether a folder or a packed charm holds code.
func Has(location string) bool {
	from, err := open(location)
	if err != nil {
		return false
	}
	defer from.close()
	// Read reports what is wrong with the recipe.
	r, _ := readRecipe(from, location, isPacked(from))
	for _, name := range []string{r.charm.entry, dispatchFile, "hooks"} {
		if exists(from, path.Join(r.charm.source, name)) {
			return true
		}
	}
	return false
}

// Read reads a source tree, a packed charm, or an unpacked one.
func Read(location string) (*Code, error) {
	from, err := open(location)
	if err != nil {
		return nil, err
	}
	defer from.close()
	c := &Code{path: location, packed: isPacked(from)}
	if c.recipe, err = readRecipe(from, location, c.packed); err != nil {
		return nil, err
	}
	if err := c.collect(from); err != nil {
		return nil, err
	}
	content, err := c.content()
	if err != nil {
		return nil, err
	}
	c.Entry = entryOf(content, c.recipe.charm.entry)
	if c.Entry == "" && !content.has(dispatchFile) && len(content.under("hooks")) == 0 {
		cause := fmt.Sprintf("it has no code: no %s, dispatch or hooks", c.recipe.charm.entry)
		return nil, &document.Error{File: location, Cause: strings.Join(append([]string{cause}, c.Warnings...), "\n")}
	}
	c.Warnings = append(c.Warnings, c.recipe.warnings(content)...)
	c.Folder = folderOf(content)
	return c, nil
}

// Saved returns the files which, written to a folder, give the same code and the same environment.
func (c *Code) Saved() map[string][]byte { return maps.Clone(c.tree) }

// isPacked tells what charmcraft has packed from a source tree, whose venv is the developer's.
func isPacked(from origin) bool {
	venv, dispatch := exists(from, venvFolder), exists(from, dispatchFile)
	if exists(from, manifestFile) {
		return dispatch || venv && !exists(from, charmcraftFile)
	}
	return dispatch && venv && !exists(from, path.Join(venvFolder, venvMarker))
}

// content returns the files of the unit's charm folder.
func (c *Code) content() (tree, error) {
	content := tree{}
	for _, dir := range c.recipe.dumped {
		maps.Copy(content, c.tree.under(dir))
	}
	maps.Copy(content, c.tree.under(c.recipe.charm.source))
	maps.DeleteFunc(content, func(name string, _ []byte) bool { return strings.HasPrefix(name, venvFolder+"/") })
	generated, err := generate(c.recipe.root)
	for _, name := range []string{metadataFile, "config.yaml", "actions.yaml"} {
		if c.tree.has(name) {
			content[name] = c.tree[name]
		} else if generated.has(name) {
			content[name] = generated[name]
		}
	}
	return content, err
}

// folderOf sets modes by rule, because saved files lose theirs.
func folderOf(content tree) *files.Node {
	folder := files.NewFolder()
	for _, name := range sortedKeys(content) {
		file, dir := files.NewFile(content[name]), path.Dir(name)
		file.Mode = modeOf(file.Data)
		if name == dispatchFile || dir == "hooks" || dir == "actions" {
			file.Mode = 0o755
		}
		folder.Put(name, file)
	}
	return folder
}

func modeOf(data []byte) fs.FileMode {
	if bytes.HasPrefix(data, []byte("#!")) || bytes.HasPrefix(data, []byte("\x7fELF")) {
		return 0o755
	}
	return 0o644
}

// shown returns what messages call one of the charm's files.
func (c *Code) shown(name string) string { return filepath.Join(c.path, filepath.FromSlash(name)) }
