package charm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/squall/squall/model/internal/extension"
	"github.com/squall/squall/model/internal/program"
	"github.com/squall/squall/model/internal/sandbox"
	"github.com/squall/squall/model/internal/script"
	"github.com/squall/squall/model/internal/source"
	"github.com/squall/squall/sim/document"
)

// ErrCannotRun is wrapped by the error of a machine that lacks what a charm's code needs: a sandbox, uv or a Python.
var ErrCannotRun = errors.New("cannot run the charm's code")

// UseCode has the code run of the charms that are read from now on. The bundled hints then no longer apply.
func (l *Library) UseCode() { l.advice.runsCode = true }

// RunsCode reports whether the charm's hooks are its own code, and not Squall's model of a charm.
func (c *Charm) RunsCode() bool { return c.program != nil }

// Program returns the code of a charm that runs it.
func (c *Charm) Program() *program.Program { return c.program }

// Script returns what the charm's squall.yaml says of its surroundings.
func (c *Charm) Script() *script.Script { return &c.script }

// Prepare makes a charm's code ready to run, and returns what it assumed. venv may be empty, and progress nil.
func (c *Charm) Prepare(ctx context.Context, venv string, progress io.Writer) (warnings []string, err error) {
	warnings, err = c.program.Prepare(ctx, venv, progress)
	if errors.Is(err, sandbox.ErrUnavailable) || errors.Is(err, source.ErrMissingTool) {
		err = fmt.Errorf("%s: %w: %w", c.Name, ErrCannotRun, err)
	}
	return warnings, err
}

// attachCode gives a charm the code at its path, or says why that does not run.
func (a *advice) attachCode(c *Charm, path string) error {
	switch has := source.Has(path); {
	case !has && a.runsCode && len(c.script.RelationData) == 0:
		c.notModelled(path + " has no code, so Squall's model of a charm stands in for it")
	case !has:
	case !a.runsCode && c.Sidecar:
		c.notModelled(path + " has code, which is not run: give --charm-code to run it")
	case !c.Sidecar:
		c.notModelled(path + " is a podspec charm, whose code is never run")
	default:
		code, err := source.Read(path)
		if err != nil {
			return err
		}
		c.program, c.Warnings = &program.Program{Code: code}, append(c.Warnings, code.Warnings...)
		if c.User != "" && c.User != "root" {
			c.notModelled(path + " has the charm-user " + c.User + ", but its code is run as root")
		}
		if entry := code.Folder.Get("/" + code.Entry); entry != nil {
			c.assumeRock(path, extension.Framework(entry.Data))
		}
	}
	c.noteIdleHints(path)
	return nil
}

// assumeRock stands in for the image of a twelve-factor charm. framework is "" for any other charm.
func (c *Charm) assumeRock(path, framework string) {
	for _, name := range []string{framework + "-app", "app"} {
		container := c.script.Workload[name]
		if _, declared := c.Containers[name]; framework == "" || !declared || !extension.AssumeRock(&container, framework) {
			continue
		}
		if c.script.Workload == nil {
			c.script.Workload = map[string]script.Container{}
		}
		c.script.Workload[name] = container
		c.Assumed = append(c.Assumed, "an image with the Pebble service "+framework)
		c.Warnings = append(c.Warnings, fmt.Sprintf(
			"%s: assumed that the image of %s has the Pebble service %s, as rockcraft builds it", path, name, framework))
	}
}

func (c *Charm) noteIdleHints(path string) {
	s, why := c.script, "it is for the charm's code, which is not run"
	given := map[string]bool{"workload": len(s.Workload) > 0, "urls": len(s.URLs) > 0, "partners": len(s.Partners) > 0}
	if c.RunsCode() {
		why = "the charm's own code decides that"
		given = map[string]bool{
			"patch-service": c.Hints.PatchService != nil, "followers-wait": c.Hints.FollowersWait != "",
			"relation-data": len(s.RelationData) > 0,
		}
		c.Hints.PatchService, c.Hints.FollowersWait, c.script.RelationData = nil, "", nil
	}
	for _, key := range sortedKeys(given) {
		if given[key] {
			c.notModelled(fmt.Sprintf("%s: the hint %s has no effect: %s", path, key, why))
		}
	}
}

// checkScript holds a squall.yaml's names to those of the charm's metadata.
func (c *Charm) checkScript(root document.Node) {
	known := func(key, what string, names []string) (entries []document.Entry) {
		for _, entry := range root.Get(key).Entries() {
			if slices.Contains(names, entry.Key) {
				entries = append(entries, entry)
			} else {
				entry.Errorf("%s", document.Unknown(what, entry.Key, names))
			}
		}
		return entries
	}
	known("workload", "container", append(sortedKeys(c.Containers), script.CharmContainer))
	for _, entry := range slices.Concat(known("partners", "endpoint", sortedKeys(c.Endpoints)), known("relation-data", "endpoint", sortedKeys(c.Endpoints))) {
		if c.Endpoints[entry.Key].Role == Peers {
			entry.Errorf("%s is for peers, who are the charm's own units", entry.Key)
		}
	}
	for _, entry := range known("options", "option", sortedKeys(c.Options)) {
		option := c.Options[entry.Key]
		for i, item := range entry.OneOrMore() {
			c.script.Options[entry.Key][i] = script.Text(option.Mask(entry.Key, option.read(entry.Key, item)))
		}
	}
}

// Limit returns how many relations an endpoint may have, or 0 for any number. It binds only code, which counts on it.
func (c *Charm) Limit(endpoint string) int {
	if !c.RunsCode() {
		return 0
	}
	return c.limits[endpoint]
}

// Blank returns a charm with the same metadata that does nothing.
func (c *Charm) Blank() *Charm {
	blank := c.clone()
	blank.program, blank.script = nil, script.Script{}
	blank.Hints.PatchService, blank.Hints.FollowersWait = nil, ""
	return blank
}

// IsBlank reports whether the charm does nothing of its own.
func (c *Charm) IsBlank() bool {
	return !c.RunsCode() && c.Hints.PatchService == nil && c.Hints.FollowersWait == ""
}

// Partner is a charm to stand at the other end of an endpoint. Its own endpoint has the same name.
type Partner struct {
	Charm    *Charm
	Endpoint string
	Units    int
	// Scripted is false of one that gives no data, as a real one does until it is ready.
	Scripted bool
}

// Partners returns one for each endpoint but the peers', by endpoint.
func (c *Charm) Partners() (partners []Partner) {
	for _, name := range slices.Sorted(maps.Keys(c.Endpoints)) {
		own := c.Endpoints[name]
		if own.Role == Peers {
			continue
		}
		given, scripted := c.script.Partners[name]
		other := newCharm(slugOf(name + "-partner"))
		other.Sidecar, other.script.RelationData = true, map[string]script.Data{name: given.Data}
		other.Endpoints[name] = Endpoint{Role: Provides, Interface: own.Interface}
		if own.Role == Provides {
			other.Endpoints[name] = Endpoint{Role: Requires, Interface: own.Interface}
		}
		partners = append(partners, Partner{Charm: other, Endpoint: name, Units: max(given.Units, 1), Scripted: scripted})
	}
	return partners
}

// Choices returns the values that the charm's squall.yaml gives for an option, if any.
func (c *Charm) Choices(option string) (values []string) {
	for _, value := range c.script.Options[option] {
		values = append(values, string(value))
	}
	return values
}
