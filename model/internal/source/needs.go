package source

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/squall/squall/sim/document"
)

const (
	uvLockFile       = "uv.lock"
	poetryLockFile   = "poetry.lock"
	requirementsFile = "requirements.txt"
	projectFile      = "pyproject.toml"
)

// needs is all that a source tree says of its environment. It names no file of the tree, so uv reads none.
type needs struct {
	// Python is the range of versions that the charm allows. It may be empty.
	Python string
	// Requirements and Constraints are lines in the format of requirements.txt.
	Requirements, Constraints []string
	// Locked is true if Requirements leaves nothing to resolve.
	Locked bool
	// Export is set if uv must first turn a lock file into requirements.
	Export *uvExport

	// from is the file that the needs were read from.
	from     string
	python   versionRange
	warnings []string
}

func (n *needs) isEmpty() bool { return n.Export == nil && len(n.Requirements) == 0 }

// project is what Squall reads of pyproject.toml.
type project struct {
	Project struct {
		Name           string
		RequiresPython string `toml:"requires-python"`
		Dependencies   []string
		Optional       map[string][]string `toml:"optional-dependencies"`
	}
	Groups map[string][]any `toml:"dependency-groups"`
	Tool   struct {
		Poetry poetryProject
		UV     struct {
			DefaultGroups any `toml:"default-groups"`
			Index         []struct{ URL string }
			Sources       map[string]any
		}
	}
}

// The file that each of charmcraft's plugins builds from.
var pluginFiles = map[string]string{
	"uv": uvLockFile, "poetry": poetryLockFile, "charm": requirementsFile, "python": requirementsFile,
}

func (c *Code) needs() (*needs, error) {
	var p project
	if c.inSource(projectFile) {
		if _, err := c.readTOML(projectFile, &p); err != nil {
			return nil, err
		}
	}
	n := &needs{Python: p.Project.RequiresPython, from: c.needsFile()}
	var err error
	switch n.from {
	case uvLockFile:
		err = c.readUVLock(n, &p)
	case poetryLockFile:
		err = c.readPoetryLock(n, &p)
	case requirementsFile:
		err = c.readRequirements(n)
	default:
		err = c.readProject(n, &p)
	}
	if err == nil && n.from != uvLockFile && n.from != poetryLockFile {
		err = c.readOtherPackages(n)
	}
	if err != nil {
		return nil, err
	}
	if n.python, err = parseRange(n.Python); err != nil {
		return nil, c.find(n.Python, projectFile, n.from).errorf("%v", err)
	}
	return n, nil
}

func (c *Code) needsFile() string {
	part := c.recipe.charm
	if slices.ContainsFunc(part.requirementFiles, func(m mention) bool { return c.inSource(m.text) }) {
		return requirementsFile
	}
	for _, name := range []string{pluginFiles[part.plugin], uvLockFile, poetryLockFile, requirementsFile} {
		if name != "" && c.inSource(name) {
			return name
		}
	}
	if len(part.requirementFiles) > 0 {
		return requirementsFile
	}
	return projectFile
}

func (c *Code) readProject(n *needs, p *project) error {
	if len(p.Tool.Poetry.Dependencies) > 0 && len(p.Project.Dependencies) == 0 {
		at := c.find("tool.poetry", projectFile)
		return at.errorf("there is no %s: run `poetry lock`, or give --venv", poetryLockFile)
	}
	requirements := slices.Clone(p.Project.Dependencies)
	for _, extra := range c.recipe.charm.uvExtras {
		requirements = append(requirements, p.Project.Optional[extra]...)
	}
	for _, group := range c.recipe.charm.uvGroups {
		requirements = append(requirements, p.group(group)...)
	}
	for _, requirement := range requirements {
		at := c.find(requirement, projectFile)
		for name := range p.Tool.UV.Sources {
			if nameOf(name) == nameOf(requirement) {
				return at.errorf("%s has a source of its own, but there is no %s: run `uv lock`", name, uvLockFile)
			}
		}
		if err := n.require(at); err != nil {
			return err
		}
	}
	return nil
}

// group returns the requirements that a dependency group itself lists.
func (p *project) group(name string) (requirements []string) {
	for _, item := range p.Groups[name] {
		if text, ok := item.(string); ok {
			requirements = append(requirements, text)
		}
	}
	return requirements
}

// sourcePath returns the path in the tree of a file of the charm's part.
func (c *Code) sourcePath(name string) string { return path.Join(c.recipe.charm.source, name) }

func (c *Code) inSource(name string) bool { return c.tree.has(c.sourcePath(name)) }

func (c *Code) readText(name string) (string, error) {
	text, err := document.DecodeText(c.shown(c.sourcePath(name)), c.tree[c.sourcePath(name)])
	return string(text), err
}

var tomlPlace = regexp.MustCompile(`^toml: (?:line (\d+) ?)?(?:\(last key "(.*?)"\))?:? ?`)

func (c *Code) readTOML(name string, into any) (string, error) {
	text, err := c.readText(name)
	if err != nil {
		return "", err
	}
	if _, err = toml.Decode(text, into); err == nil {
		return text, nil
	}
	problem := &document.Error{File: c.shown(c.sourcePath(name)), Cause: err.Error()}
	if parse, ok := errors.AsType[toml.ParseError](err); ok {
		problem.Line, problem.Cause = parse.Position.Line, "not valid TOML: "+parse.Message
	} else if match := tomlPlace.FindStringSubmatch(problem.Cause); match != nil {
		_, _ = fmt.Sscan(match[1], &problem.Line) // With no line, it is about the whole file.
		problem.Cause = match[2] + ": " + strings.TrimPrefix(problem.Cause, match[0])
	}
	return "", problem
}

// find returns where text first is in some of the files. The TOML decoder keeps no lines.
func (c *Code) find(text string, names ...string) mention {
	for _, name := range names {
		content, _ := c.readText(name)
		if at := c.findIn(text, name, content); at.line > 0 {
			return at
		}
	}
	return c.findIn(text, names[0], "")
}

func (c *Code) findIn(text, name, content string) mention {
	at := mention{text: text, file: c.shown(c.sourcePath(name))}
	if before, _, found := strings.Cut(content, text); found {
		at.line = 1 + strings.Count(before, "\n")
	}
	return at
}
