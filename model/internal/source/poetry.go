package source

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const mainGroup = "main"

// poetryExport is the groups that `poetry export` is asked for.
type poetryExport struct{ only, with, without []string }

var poetryCommand = regexp.MustCompile(`(?m)^[^#\n]*\bpoetry"? export\b(.*)`)

func (e *poetryExport) isDefault() bool { return len(e.only)+len(e.with)+len(e.without) == 0 }

func (e *poetryExport) readScript(script string) {
	if match := poetryCommand.FindStringSubmatch(strings.ReplaceAll(script, "\\\n", " ")); match != nil {
		e.readArguments(match[1:])
	}
}

func (e *poetryExport) readArguments(arguments []string) {
	words := strings.Fields(strings.NewReplacer("=", " ", `"`, "", "'", "").Replace(strings.Join(arguments, " ")))
	lists := map[string]*[]string{"--only": &e.only, "--with": &e.with, "--without": &e.without}
	for i := 1; i < len(words); i++ {
		if list := lists[words[i-1]]; list != nil {
			*list = append(*list, strings.Split(words[i], ",")...)
		}
	}
}

func (e *poetryExport) groups() []string {
	if len(e.only) > 0 {
		return e.only
	}
	return slices.DeleteFunc(append([]string{mainGroup}, e.with...), func(group string) bool {
		return slices.Contains(e.without, group)
	})
}

// poetryProject is tool.poetry in pyproject.toml. A dependency is a string, a table or a list of tables.
type poetryProject struct {
	Dependencies map[string]any
	Group        map[string]struct{ Dependencies map[string]any }
}

type poetryLock struct {
	Package  []poetryPackage
	Metadata struct {
		Python string `toml:"python-versions"`
	}
}

type poetryPackage struct {
	Name, Version string
	// Groups and Markers came with Poetry 2. Markers is a string, or a table of one for each group.
	Groups  []string
	Markers any
	Files   []struct{ Hash string }
	Source  struct {
		Type, URL, Subdirectory string
		Commit                  string `toml:"resolved_reference"`
	}

	at mention
}

func (c *Code) readPoetryLock(n *needs, p *project) error {
	var lock poetryLock
	text, err := c.readTOML(poetryLockFile, &lock)
	if err != nil {
		return err
	}
	for i, locked := range lock.Package {
		at := c.findIn(fmt.Sprintf("\nname = %q", locked.Name), poetryLockFile, text)
		at.line += min(at.line, 1) // The match starts at the end of the line before.
		lock.Package[i].at = at
	}
	if lock.Metadata.Python == "" {
		at := c.find("[metadata]", poetryLockFile)
		return at.errorf("it lacks the metadata that Poetry writes: run `poetry lock`")
	}
	n.Python = lock.Metadata.Python
	groups := c.recipe.charm.poetry.groups()
	if !slices.ContainsFunc(lock.Package, func(locked poetryPackage) bool { return len(locked.Groups) > 0 }) {
		return c.readOldPoetryLock(n, p, lock.Package, groups)
	}
	n.Locked = true
	for _, locked := range lock.Package {
		marker, wanted := locked.marker(groups)
		if !wanted {
			continue
		}
		at, err := locked.pin(n)
		if err != nil {
			return err
		}
		at.text += marker + locked.hashes()
		if err := n.require(at); err != nil {
			return err
		}
	}
	if n.isEmpty() {
		n.warnings = append(n.warnings, fmt.Sprintf("%s has no package in the groups that the charm's part takes: %s",
			c.shown(c.sourcePath(poetryLockFile)), strings.Join(groups, ", ")))
	}
	return nil
}

// marker says whether some of the groups need the package, and where.
func (p poetryPackage) marker(groups []string) (suffix string, wanted bool) {
	var markers []string
	for _, group := range groups {
		if !slices.Contains(p.Groups, group) {
			continue
		}
		marker, _ := p.Markers.(string)
		if byGroup, ok := p.Markers.(map[string]any); ok {
			marker, _ = byGroup[group].(string)
		}
		if marker == "" {
			return "", true
		}
		markers = append(markers, "("+marker+")")
	}
	return " ; " + strings.Join(slices.Compact(markers), " or "), len(markers) > 0
}

func (p poetryPackage) hashes() (options string) {
	for _, file := range p.Files {
		if strings.HasPrefix(file.Hash, "sha256:") && p.Source.Type != "git" {
			options += " --hash=" + file.Hash
		}
	}
	return options
}

// pin returns the requirement for just this version, and adds the index that it comes from.
func (p poetryPackage) pin(n *needs) (mention, error) {
	at := p.at
	at.text = p.Name + "==" + p.Version
	switch p.Source.Type {
	case "":
	case "legacy":
		if err := n.addIndex("--extra-index-url", mention{p.Source.URL, at.file, at.line}); err != nil {
			return at, err
		}
	case "url":
		at.text = p.Name + " @ " + p.Source.URL
	case "git":
		url := p.Source.URL
		if host, repository, short := strings.Cut(url, ":"); short && !strings.Contains(url, "://") {
			url = "ssh://" + host + "/" + repository
		}
		at.text = p.Name + " @ git+" + url + "@" + p.Source.Commit
	default:
		return at, at.errorf("%q is a local dependency; %s", cmp.Or(p.Source.URL, p.Name), localHint)
	}
	if p.Source.Subdirectory != "" {
		at.text += "#subdirectory=" + p.Source.Subdirectory
	}
	return at, checkRequirement(at)
}

// readOldPoetryLock reads a lock that does not say which group needs what. The groups' own dependencies are
// required, and held to the locked versions, as is all that they bring in.
func (c *Code) readOldPoetryLock(n *needs, p *project, packages []poetryPackage, groups []string) error {
	direct := p.directDependencies(groups)
	versions := map[string][]poetryPackage{}
	for _, locked := range packages {
		versions[nameOf(locked.Name)] = append(versions[nameOf(locked.Name)], locked)
	}
	for _, name := range sortedKeys(versions) {
		locked := versions[name]
		at, err := locked[0].pin(n)
		if len(locked) > 1 {
			// Each is for other Pythons, and the lock lists them in order.
			at.text = name + ">=" + locked[0].Version + ",<=" + locked[len(locked)-1].Version
			err = cmp.Or(err, checkRequirement(at))
		}
		if err == nil {
			n.Constraints = append(n.Constraints, at.text)
		} else if slices.ContainsFunc(direct, func(text string) bool { return nameOf(text) == name }) {
			return err
		}
	}
	for _, requirement := range direct {
		at := c.find(packageName.FindString(requirement), projectFile)
		at.text = requirement
		if versions[nameOf(requirement)] == nil {
			return at.errorf("%s is not in %s: run `poetry lock`", nameOf(requirement), poetryLockFile)
		}
		if err := n.require(at); err != nil {
			return err
		}
	}
	return nil
}

func (p *project) directDependencies(groups []string) (requirements []string) {
	for _, group := range groups {
		dependencies := p.Tool.Poetry.Group[group].Dependencies
		if group == mainGroup && len(dependencies) == 0 {
			dependencies = p.Tool.Poetry.Dependencies
			requirements = append(requirements, p.Project.Dependencies...)
		}
		for _, name := range sortedKeys(dependencies) {
			table, _ := dependencies[name].(map[string]any)
			if name == "python" || table["optional"] == true {
				continue
			}
			extras, _ := table["extras"].([]any)
			if len(extras) > 0 {
				name += strings.ReplaceAll(fmt.Sprint(extras), " ", ",")
			}
			if marker, ok := table["markers"].(string); ok {
				name += " ; " + marker
			}
			requirements = append(requirements, name)
		}
	}
	return requirements
}
