package source

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/squall/squall/sim/document"
)

// uvExport is a lock file of uv's, and what to take from it.
type uvExport struct {
	Lock, Project  string
	Extras, Groups []string
}

type uvLock struct {
	RequiresPython string `toml:"requires-python"`
	Package        []struct {
		Name   string
		Source struct{ Virtual, Editable string }
	}
}

func (c *Code) readUVLock(n *needs, p *project) error {
	var lock uvLock
	text, err := c.readTOML(uvLockFile, &lock)
	if err != nil {
		return err
	}
	export := &uvExport{Lock: text, Extras: c.recipe.charm.uvExtras, Groups: slices.Clone(c.recipe.charm.uvGroups)}
	for _, locked := range lock.Package {
		if locked.Source.Virtual == "." || locked.Source.Editable == "." {
			export.Project = locked.Name
		}
	}
	if export.Project == "" {
		return &document.Error{File: c.shown(c.sourcePath(uvLockFile)), Cause: "it locks no project: run `uv lock`"}
	}
	defaults, _ := p.Tool.UV.DefaultGroups.([]any)
	for _, group := range defaults {
		if name, ok := group.(string); ok && name != "dev" {
			export.Groups = append(export.Groups, name)
		}
	}
	for _, index := range p.Tool.UV.Index {
		if err := n.addIndex("--extra-index-url", c.find(index.URL, projectFile)); err != nil {
			return err
		}
	}
	n.Export, n.Locked, n.Python = export, true, cmp.Or(lock.RequiresPython, n.Python)
	return nil
}

// exportLock returns the locked requirements. uv is given a pyproject.toml of Squall's making, so that it has no
// build backend to call and none of the charm's settings.
func (c *Code) exportLock(ctx context.Context, tool *uv, python interpreter, export *uvExport) ([]string, error) {
	var stub struct {
		Project struct {
			Name    string              `toml:"name"`
			Version string              `toml:"version"`
			Extras  map[string][]string `toml:"optional-dependencies"`
		} `toml:"project"`
		Groups map[string][]string `toml:"dependency-groups"`
	}
	stub.Project.Name, stub.Project.Version = export.Project, "0"
	stub.Project.Extras, stub.Groups = map[string][]string{}, map[string][]string{}
	args := strings.Fields("export --frozen --no-default-groups --no-emit-project --no-header")
	args = append(args, "--python", python.Executable)
	for _, extra := range export.Extras {
		stub.Project.Extras[extra], args = []string{}, append(args, "--extra="+extra)
	}
	for _, group := range export.Groups {
		stub.Groups[group], args = []string{}, append(args, "--group="+group)
	}
	text, err := toml.Marshal(stub)
	if err != nil {
		return nil, err
	}
	if err := writeTree(tool.dir, tree{projectFile: text, uvLockFile: []byte(export.Lock)}); err != nil {
		return nil, err
	}
	output, err := tool.run(ctx, args...)
	if err != nil {
		return nil, err
	}
	var requirements []string
	for _, line := range logicalLines("", output) {
		if checkRequirement(line) != nil {
			target, _, _ := strings.Cut(strings.TrimPrefix(line.text, "-e "), " ")
			at := c.find(strings.TrimPrefix(target, "./")+`"`, uvLockFile)
			return nil, at.errorf("%q is a local dependency; %s", target, localHint)
		}
		requirements = append(requirements, line.text)
	}
	return requirements, nil
}
