package source

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/sim/document"
)

const defaultEntry = "src/charm.py"

// part is the part of charmcraft.yaml that holds the charm's code.
type part struct {
	// plugin is empty if no part is given.
	plugin        string
	source, entry string
	// requirementFiles are paths from source.
	requirementFiles []mention
	packages         []mention
	uvExtras         []string
	uvGroups         []string
	poetry           poetryExport
}

var (
	pythonPlugins = []string{"charm", "python", "poetry", "uv"}
	// A path in what a build script installs.
	installedPath = regexp.MustCompile(`\$\{?(?:CRAFT|CHARMCRAFT)_(?:PART_INSTALL|PRIME)\}?"?/([\w./-]*[\w.])`)
	download      = regexp.MustCompile(`\b(?:curl|wget|git clone)\b`)
)

func (r *recipe) readParts(from origin, parts document.Node) {
	var scripts string
	for _, entry := range parts.Entries() {
		plugin := entry.Get("plugin").Text()
		if plugin == "" {
			plugin = entry.Key
		}
		if slices.Contains(pythonPlugins, plugin) && r.charm.plugin == "" {
			r.readCharmPart(from, plugin, entry.Node)
		} else {
			r.readOtherPart(from, plugin, entry)
		}
		if packages := entry.Get("stage-packages").Texts(); len(packages) > 0 {
			r.note(entry.Get("stage-packages"), "the system packages of the part %s are missing: %s",
				entry.Key, strings.Join(packages, ", "))
		}
		script := scriptOf(entry.Node)
		scripts += script
		for _, match := range installedPath.FindAllStringSubmatch(script, -1) {
			r.addWritten(mentionOf(path.Clean(match[1]), entry.Node))
		}
	}
	if r.charm.poetry.isDefault() {
		r.charm.poetry.readScript(scripts)
	}
}

func (r *recipe) addWritten(file mention) {
	top, _, _ := strings.Cut(file.text, "/")
	// These tell Juju and people what was built. The venv is built in another way.
	if top != "version" && top != "requirements.txt" && top != venvFolder &&
		!slices.ContainsFunc(r.written, func(m mention) bool { return m.text == file.text }) {
		r.written = append(r.written, file)
	}
}

func scriptOf(node document.Node) (script string) {
	for _, step := range []string{"pull", "build", "stage", "prime"} {
		script += node.Get("override-"+step).Text() + "\n"
	}
	return script
}

func (r *recipe) readCharmPart(from origin, plugin string, node document.Node) {
	p := &r.charm
	p.plugin = plugin
	if dir, local := sourceOf(from, node); local {
		p.source = dir
	} else {
		r.note(node.Get("source"), "the source %s is not a folder of the charm, so the charm's own folder is used", dir)
	}
	if entry := node.Get("charm-entrypoint"); !entry.Missing() {
		p.entry = path.Clean(entry.Text())
		if !fs.ValidPath(p.entry) {
			entry.Errorf("the entry point %s is outside the charm", entry.Text())
		}
	}
	p.requirementFiles = mentions(node, "charm-requirements", "python-requirements")
	p.packages = mentions(node, "charm-python-packages", "charm-binary-python-packages", "python-packages")
	p.uvExtras, p.uvGroups = node.Get("uv-extras").Texts(), node.Get("uv-groups").Texts()
	p.poetry.with = node.Get("poetry-with").Texts()
	p.poetry.readArguments(node.Get("poetry-export-extra-args").Texts())
}

func (r *recipe) readOtherPart(from origin, plugin string, entry document.Entry) {
	dir, local := sourceOf(from, entry.Node)
	switch {
	case plugin == "nil":
	case plugin != "dump":
		r.note(entry.Node, "the part %s is not built, so its files are missing", entry.Key)
	case !local || download.MatchString(scriptOf(entry.Node)):
		r.note(entry.Node, "the part %s is not fetched, so its files are missing unless the charm's folder has them",
			entry.Key)
	case entry.Has("organize"):
		r.note(entry.Get("organize"), "the files of the part %s are not moved as organize says", entry.Key)
	default:
		r.dumped = append(r.dumped, dir)
	}
}

// sourceOf returns a part's source, and whether that is a folder of the charm.
func sourceOf(from origin, node document.Node) (dir string, local bool) {
	given := node.Get("source").Text()
	dir = path.Join(".", given, node.Get("source-subdir").Text())
	if path.IsAbs(given) || !fs.ValidPath(dir) {
		return given, false
	}
	if _, kind, err := from.resolve(dir); err != nil || !kind.IsDir() {
		return given, false
	}
	return dir, true
}

func mentions(node document.Node, keys ...string) (found []mention) {
	for _, key := range keys {
		for _, item := range node.Get(key).OneOrMore() {
			found = append(found, mentionOf(item.Text(), item))
		}
	}
	return found
}
