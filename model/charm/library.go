package charm

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/fixtures"
	"github.com/squall/squall/sim/document"
)

// Library finds charms by name. It reads each one once, and is not safe for concurrent use.
type Library struct {
	dirs   []string
	read   map[string]*Charm
	listed map[string][]shelved
	advice *advice
	// model is as [Library.UseModel] says, and tookModel whether a file had models to choose from.
	model     string
	tookModel bool
}

// shelved is a charm folder that has not been read in full.
type shelved struct{ dir, name string }

// NewLibrary returns a library that looks in these folders first. Each holds charm folders, or is one.
func NewLibrary(dirs ...string) (*Library, error) {
	for _, dir := range dirs {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return nil, &document.Error{File: dir, Cause: "no such folder of charms"}
		}
	}
	return &Library{dirs: dirs, read: map[string]*Charm{}, listed: map[string][]shelved{}, advice: newAdvice()}, nil
}

// Reopen has the library look in these folders, and read each charm again when it is next asked for.
//
// Deprecated: it is exported only for Squall's own use.
func (l *Library) Reopen(dirs []string) {
	l.dirs = dirs
	clear(l.read)
	clear(l.listed)
}

var (
	revisionSuffix = regexp.MustCompile(`-\d+$`)
	packedSuffix   = regexp.MustCompile(`(_[^/]*)?\.charm$`)
)

// NameOf returns the name in a reference such as "cs:~owner/name-7", "ch:name" or "./name_amd64.charm".
func NameOf(reference string) string {
	name := path.Base(packedSuffix.ReplaceAllString(filepath.ToSlash(reference), ""))
	return revisionSuffix.ReplaceAllString(name[strings.LastIndexByte(name, ':')+1:], "")
}

// Find returns the charm that a reference names, or nil if it is not at hand. A path is taken relative
// to beside. A name is looked up in the library's folders, then in beside, and then in beside/charms.
func (l *Library) Find(reference, beside string) (*Charm, error) {
	if dir := Resolve(reference, beside); strings.ContainsAny(reference, `./\`) && (IsFolder(dir) || IsPacked(dir)) {
		return l.folder(dir, nil)
	}
	name := NameOf(reference)
	for _, dir := range slices.Concat(l.dirs, []string{beside, filepath.Join(beside, "charms")}) {
		var candidates []string
		for _, c := range l.list(dir) {
			if filepath.Base(c.dir) == name {
				candidates = slices.Insert(candidates, 0, c.dir)
			} else if c.name == name {
				candidates = append(candidates, c.dir)
			}
		}
		if len(candidates) > 0 {
			return l.folder(candidates[0], candidates[1:])
		}
	}
	return nil, nil
}

// Resolve returns a path that a file in the folder beside gives.
func Resolve(name, beside string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(beside, name)
}

// Bundled returns the charm of this name that comes with Squall, or nil.
func (l *Library) Bundled(name string) (*Charm, error) {
	dir := "builtin:" + name
	if c, known := l.read[dir]; known || !slices.Contains(fixtures.CharmNames(), name) {
		return c, nil
	}
	files, _ := readFiles(func(file string) ([]byte, error) { return fs.ReadFile(fixtures.Charms(), name+"/"+file) }) // They are embedded.
	c, err := l.advice.parse(dir, files)
	if err == nil {
		l.read[dir] = c
	}
	return c, err
}

// Read returns the charm in a folder, or in a packed .charm file.
func (l *Library) Read(path string) (*Charm, error) { return l.folder(path, nil) }

func (l *Library) folder(dir string, namesakes []string) (*Charm, error) {
	if c, known := l.read[dir]; known {
		return c, nil
	}
	c, err := l.advice.read(dir)
	if err != nil {
		return nil, err
	}
	if len(namesakes) > 0 {
		c.Warnings = append(c.Warnings, fmt.Sprintf("took %s for the charm %s, and not %s", dir, c.Name, strings.Join(namesakes, " or ")))
	}
	l.read[dir] = c
	return c, nil
}

func (l *Library) list(parent string) []shelved {
	if charms, known := l.listed[parent]; known {
		return charms
	}
	dirs := []string{parent}
	entries, _ := os.ReadDir(parent) // A place that is not there holds no charms.
	for _, entry := range entries {
		// A folder of scenarios is looked through for each of them.
		if !entry.Type().IsRegular() || filepath.Ext(entry.Name()) == ".charm" {
			dirs = append(dirs, filepath.Join(parent, entry.Name()))
		}
	}
	var charms []shelved
	for _, dir := range dirs {
		if description, ok := descriptionIn(dir); ok {
			data, _ := document.ReadBytes(description)
			charms = append(charms, shelved{dir: dir, name: declaredName(data)})
		} else if filepath.Ext(dir) == ".charm" && IsPacked(dir) {
			files, _ := unpack(dir)
			charms = append(charms, shelved{dir: dir, name: cmp.Or(declaredName(files[metadataFile]), NameOf(dir))})
		}
	}
	l.listed[parent] = charms
	return charms
}

var nameLine = regexp.MustCompile(`(?m)^name:\s*["']?([\w-]+)`)

// declaredName also finds the name in a broken file, so that its error is reported if it is the one wanted.
func declaredName(data []byte) string {
	if file, err := document.Parse("", data); err == nil {
		return file.Root().Get("name").Text()
	}
	if found := nameLine.FindSubmatch(data); found != nil {
		return string(found[1])
	}
	return ""
}
