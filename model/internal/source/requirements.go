package source

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	comment     = regexp.MustCompile(`(?:^|\s)#.*`)
	option      = regexp.MustCompile(`^(--[a-z-]+|-[a-z])[\s=]*(.*)$`)
	packageName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*`)
	separators  = regexp.MustCompile(`[-_.]+`)
	// A name with extras, versions, a marker and hashes. It has no room for a path.
	byName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*\s*(?:\[[\w\s,.-]*\])?\s*(?:[(<>=!~][\w\s()<>=!~,.*+-]*)?` +
		`(?:;[^/\\@]*)?(?:\s--hash[=\s]\s*\w+:\w+\s*)*$`)
	byURL       = regexp.MustCompile(`^(?:[A-Za-z0-9][\w.-]*\s*(?:\[[\w\s,.-]*\])?\s*@\s*)?` + remote)
	isRemote    = regexp.MustCompile(`^` + remote + `\S*$`)
	archiveName = regexp.MustCompile(`(?i)^[\w.+-]+\.(?:whl|zip|tar|tgz|tbz|txz|tlz|tar\.\w+)(?:$|[\s;\[])`)
	itself      = regexp.MustCompile(`^(?:(?:-e|--editable)[\s=]*)?\./?(?:\[.*\])?$`)
	// The libraries' PYDEPS is a list of plain strings, which charmcraft too reads without running the file.
	pydeps      = regexp.MustCompile(`(?m)^PYDEPS\b[^=\n]*=\s*[\[(]((?:[\s,]|#.*|"[^"\n]*"|'[^'\n]*')*)[\])]`)
	pydepsItem  = regexp.MustCompile(`#.*|"([^"\n]*)"|'([^'\n]*)'`)
	libraryPath = regexp.MustCompile(`^lib/charms/\w+/v\d+/\w+\.py$`)
)

const (
	remote    = `(?:https?|git\+(?:https?|ssh|git))://`
	localHint = "to install it would run code of the charm's outside the sandbox: give --venv, or the packed charm"
)

// Parts list these to build other packages. setuptools is not here, since old packages import its pkg_resources.
var buildTools = []string{
	"pip", "wheel", "cython", "flit-core", "hatchling", "maturin", "poetry-core", "setuptools-rust", "setuptools-scm",
}

// nameOf returns the normal form of the name that a requirement starts with.
func nameOf(requirement string) string {
	return separators.ReplaceAllString(strings.ToLower(packageName.FindString(requirement)), "-")
}

// checkRequirement lets through only what comes from an index or from another machine.
func checkRequirement(at mention) error {
	switch text := at.text; {
	case strings.Contains(text, "${"):
		return at.errorf("%q names a variable, and a charm is given none: give --venv", text)
	case strings.ContainsAny(text, "\r\n"):
		return at.errorf("%q is more than one line", text)
	case byURL.MatchString(text), byName.MatchString(text) && !archiveName.MatchString(text):
		return nil
	case strings.ContainsAny(text, `/\@`), strings.HasPrefix(text, "."), archiveName.MatchString(text):
		return at.errorf("%q is a local dependency; %s", text, localHint)
	}
	return at.errorf("%q is not a requirement, such as ops>=2.10", at.text)
}

func (n *needs) require(at mention) error {
	at.text = strings.TrimSpace(at.text)
	if !slices.Contains(n.Requirements, at.text) {
		n.Requirements = append(n.Requirements, at.text)
	}
	return checkRequirement(at)
}

// addIndex names another place to find packages in. flag is its option in requirements.txt.
func (n *needs) addIndex(flag string, at mention) error {
	if !isRemote.MatchString(at.text) || strings.Contains(at.text, "${") {
		return at.errorf("%q is not the plain URL of an index on another machine: give --venv", at.text)
	}
	if line := flag + " " + at.text; !slices.Contains(n.Requirements, line) {
		n.Requirements = append(n.Requirements, line)
	}
	return nil
}

// requirementsReader reads requirements files into one list, with what they include.
type requirementsReader struct {
	*Code
	needs *needs
	seen  map[string]bool
}

func (c *Code) readRequirements(n *needs) error {
	reader, names := requirementsReader{c, n, map[string]bool{}}, c.recipe.charm.requirementFiles
	if !slices.ContainsFunc(names, func(m mention) bool { return c.inSource(m.text) }) && c.inSource(requirementsFile) {
		names = []mention{{text: requirementsFile}}
	}
	for _, name := range names {
		if err := reader.file(".", name, false); err != nil {
			return err
		}
	}
	return nil
}

func (r requirementsReader) file(dir string, named mention, constraints bool) error {
	name := path.Join(dir, named.text)
	if path.IsAbs(named.text) || !r.inSource(name) {
		return named.errorf("%s is not among the charm's files", named.text)
	}
	key := fmt.Sprint(name, constraints)
	if r.seen[key] {
		return nil
	}
	r.seen[key] = true
	text, err := r.readText(name)
	if err != nil {
		return err
	}
	for _, line := range logicalLines(r.shown(r.sourcePath(name)), text) {
		if err := r.line(path.Dir(name), line, constraints); err != nil {
			return err
		}
	}
	return nil
}

// logicalLines drops comments and blank lines, and joins the lines that a backslash continues.
func logicalLines(file, text string) (lines []mention) {
	continued := false
	for i, line := range strings.Split(text, "\n") {
		line, continues := strings.CutSuffix(strings.TrimSpace(comment.ReplaceAllString(line, "")), `\`)
		line = strings.Join(strings.Fields(line), " ")
		if continued {
			last := &lines[len(lines)-1]
			last.text = strings.TrimSpace(last.text + " " + line)
		} else if line != "" {
			lines = append(lines, mention{text: line, file: file, line: i + 1})
		}
		continued = continues && (continued || line != "")
	}
	return lines
}

func (r requirementsReader) line(dir string, at mention, constraints bool) error {
	match := option.FindStringSubmatch(at.text)
	switch {
	case itself.MatchString(at.text):
		r.needs.warnings = append(r.needs.warnings, at.place()+": the charm itself is not installed as a package")
		return nil
	case match == nil && constraints:
		r.needs.Constraints = append(r.needs.Constraints, at.text)
		return checkRequirement(at)
	case match == nil:
		return r.needs.require(at)
	}
	at.text = strings.Trim(match[2], `"'`)
	switch flag := match[1]; flag {
	case "-r", "--requirement":
		return r.file(dir, at, constraints)
	case "-c", "--constraint":
		return r.file(dir, at, true)
	case "-e", "--editable":
		return at.errorf("%q is an editable dependency: give --venv, or the packed charm", at.text)
	case "-i", "--index-url", "--extra-index-url", "-f", "--find-links":
		return r.needs.addIndex(flag, at)
	case "--no-binary", "--only-binary", "--prefer-binary", "--require-hashes":
		// Wheels are taken wherever there are some, and hashes are checked wherever they are given.
	default:
		r.needs.warnings = append(r.needs.warnings, fmt.Sprintf("%s: the option %s is ignored", at.place(), flag))
	}
	return nil
}

// readOtherPackages adds those that the charm's part lists, and those that its libraries ask for.
func (c *Code) readOtherPackages(n *needs) error {
	packages := slices.DeleteFunc(slices.Clone(c.recipe.charm.packages), func(m mention) bool {
		return slices.Contains(buildTools, nameOf(m.text))
	})
	if plugin := c.recipe.charm.plugin; plugin == "" || plugin == "charm" {
		packages = append(packages, c.libraryPackages()...)
	}
	for _, at := range packages {
		if err := n.require(at); err != nil {
			return err
		}
	}
	return nil
}

func (c *Code) libraryPackages() (packages []mention) {
	content := c.tree.under(c.recipe.charm.source)
	for _, name := range sortedKeys(content) {
		if !libraryPath.MatchString(name) {
			continue
		}
		text := string(content[name])
		span := pydeps.FindStringSubmatchIndex(text)
		if span == nil {
			continue
		}
		at := mention{file: c.shown(c.sourcePath(name)), line: 1 + strings.Count(text[:span[0]], "\n")}
		for _, item := range pydepsItem.FindAllStringSubmatch(text[span[2]:span[3]], -1) {
			at.text = item[1] + item[2]
			if at.text != "" {
				packages = append(packages, at)
			}
		}
	}
	return packages
}
