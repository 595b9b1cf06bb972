package source

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/model/internal/extension"
	"github.com/squall/squall/sim/document"
)

const maxRecipe = 16 << 20

// recipe is what charmcraft.yaml, or a packed charm's manifest.yaml, says of how the charm is built.
type recipe struct {
	// root is charmcraft.yaml. It may be missing.
	root  document.Node
	charm part
	// dumped are the folders that other parts copy to the top of the charm.
	dumped []string
	// ubuntus are the releases of the bases.
	ubuntus []string
	// pythons are the minor versions of the bases' Pythons, the newest first.
	pythons []int
	// libraries are those that charmcraft fetches, by their folder and name.
	libraries []library
	// written are the files that build scripts write.
	written []mention
	notes   []string
}

// mention is a word in a file, with its place for messages.
type mention struct {
	text, file string
	line       int
}

func (m mention) place() string { return fmt.Sprintf("%s:%d", m.file, m.line) }

func (m mention) errorf(format string, args ...any) error {
	return &document.Error{File: m.file, Line: m.line, Cause: fmt.Sprintf(format, args...)}
}

func mentionOf(text string, node document.Node) mention {
	file := strings.TrimSuffix(node.Place(), fmt.Sprintf(":%d", node.Line()))
	return mention{text: text, file: file, line: node.Line()}
}

type library struct {
	mention
	pattern *regexp.Regexp
}

// readRecipe returns a usable recipe even with an error.
func readRecipe(from origin, location string, packed bool) (recipe, error) {
	r := recipe{charm: part{source: ".", entry: defaultEntry}}
	charmcraft, err := readYAML(from, location, charmcraftFile)
	if err != nil {
		return r, err
	}
	r.root = charmcraft.Root()
	if packed {
		manifest, err := readYAML(from, location, manifestFile)
		if err != nil {
			return r, err
		}
		r.readBases(manifest.Root())
		return r, errors.Join(charmcraft.Err(), manifest.Err())
	}
	r.root = extension.Expand(r.root).Root // The reader of the metadata gives the warnings.
	r.readBases(r.root)
	r.readParts(from, r.root.Get("parts"))
	r.readLibraries(r.root.Get("charm-libs"))
	return r, charmcraft.Err()
}

// readYAML takes a missing file as an empty one.
func readYAML(from origin, location, name string) (*document.File, error) {
	shown := filepath.Join(location, name)
	resolved, kind, err := from.resolve(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return document.Parse(shown, nil)
	case err != nil:
		return nil, &document.Error{File: shown, Cause: err.Error()}
	case !kind.IsRegular():
		return nil, &document.Error{File: shown, Cause: "not a regular file"}
	}
	data, err := readFile(from, resolved, maxRecipe)
	if err != nil {
		return nil, &document.Error{File: shown, Cause: err.Error()}
	}
	if len(data) > maxRecipe {
		return nil, &document.Error{File: shown, Cause: "it is over the limit of 16 MiB"}
	}
	return document.Parse(shown, data)
}

func (r *recipe) note(at document.Node, format string, args ...any) {
	r.notes = append(r.notes, at.Place()+": "+fmt.Sprintf(format, args...))
}

// The minor version of Python 3 in each release of Ubuntu.
var ubuntuPythons = map[string]int{
	"18.04": 6, "20.04": 8, "22.04": 10, "23.04": 11, "23.10": 11, "24.04": 12, "24.10": 12, "25.04": 13, "25.10": 13,
	"26.04": 14,
}

func (r *recipe) readBases(root document.Node) {
	add := func(at document.Node, base string) {
		base, _, _ = strings.Cut(base, ":")
		base, _, _ = strings.Cut(base, "/")
		if minor, known := ubuntuPythons[strings.TrimPrefix(base, "ubuntu@")]; known {
			r.pythons, r.ubuntus = append(r.pythons, minor), append(r.ubuntus, strings.TrimPrefix(base, "ubuntu@"))
		} else {
			r.note(at, "the Python of the base %s is not known, so that base is ignored", base)
		}
	}
	if base := root.Get("base"); !base.Missing() {
		add(base, strings.Replace(base.Text(), "ubuntu:", "ubuntu@", 1))
	}
	for _, platform := range root.Get("platforms").Entries() {
		targets := platform.Get("build-for").Texts()
		if len(targets) == 0 {
			targets = []string{platform.Key}
		}
		for _, target := range targets {
			if strings.Contains(target, "@") {
				add(platform.Node, target)
			}
		}
	}
	for _, entry := range root.Get("bases").Items() {
		bases := []document.Node{entry}
		if entry.Has("run-on") {
			bases = entry.Get("run-on").OneOrMore()
		} else if entry.Has("build-on") {
			bases = entry.Get("build-on").OneOrMore()
		}
		for _, base := range bases {
			add(base, base.Get("name").Text()+"@"+base.Get("channel").Text())
		}
	}
	slices.Sort(r.pythons)
	r.pythons = slices.Compact(r.pythons)
	slices.Reverse(r.pythons)
}

func (r *recipe) readLibraries(list document.Node) {
	for _, entry := range list.Items() {
		name := entry.Get("lib").Required()
		charm, module, _ := strings.Cut(strings.ReplaceAll(name, "-", "_"), ".")
		api, _, _ := strings.Cut(entry.Get("version").Text(), ".")
		version := `\d+`
		if api != "" {
			version = regexp.QuoteMeta(api)
		}
		pattern := regexp.QuoteMeta(path.Join("lib/charms", charm)) + "/v" + version + "/" + regexp.QuoteMeta(module)
		if compiled, err := regexp.Compile("^" + pattern + `\.py$`); err == nil {
			r.libraries = append(r.libraries, library{mentionOf(name, entry), compiled})
		}
	}
}

// warnings says what a packed charm would have, and content lacks.
func (r *recipe) warnings(content tree) []string {
	warnings, names := slices.Clone(r.notes), sortedKeys(content)
	for _, file := range r.written {
		if !content.has(file.text) && len(content.under(file.text)) == 0 {
			warnings = append(warnings, fmt.Sprintf("%s: the build script is not run, so %s is missing",
				file.place(), file.text))
		}
	}
	// An extension names a dozen on one line.
	var places []string
	missing := map[string][]string{}
	for _, lib := range r.libraries {
		if !slices.ContainsFunc(names, lib.pattern.MatchString) {
			places = append(places, lib.place())
			missing[lib.place()] = append(missing[lib.place()], lib.text)
		}
	}
	for _, place := range slices.Compact(places) {
		warnings = append(warnings, fmt.Sprintf("%s: lib lacks %s: run `charmcraft fetch-libs`",
			place, strings.Join(missing[place], ", ")))
	}
	return warnings
}

// Ubuntu returns the release of the charm's newest base, such as "24.04", or "" if it names none.
func (c *Code) Ubuntu() string {
	if len(c.recipe.ubuntus) == 0 {
		return ""
	}
	return slices.Max(c.recipe.ubuntus)
}
