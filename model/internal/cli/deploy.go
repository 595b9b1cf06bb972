package cli

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/sim/document"
)

// sourceFlags are those of deploy and refresh that go into the step as they are.
var sourceFlags = []string{"base", "series", "bind", "channel", "revision", "storage", "trust", "force"}

func (c *command) defineSourceFlags() {
	c.values("base", "series", "bind", "channel", "revision", "storage", "config", "resource")
	c.switches("trust", "force")
}

func isPath(source string) bool {
	return strings.ContainsAny(source, `./\`) && !strings.HasPrefix(source, "ch:")
}

// localCharm returns nil if there is none to be read, which the step then says more about.
func (c *command) localCharm(source string) *charm.Charm {
	if !isPath(source) {
		return nil
	}
	found, _ := charm.ReadFolder(charm.Pointed(c.path(source)))
	return found
}

func (c *command) deploy() (Call, error) {
	c.defineSourceFlags()
	c.values("attach-storage", "constraints", "device", "map-machines", "overlay", "to")
	c.switches("dry-run")
	c.IntP("num-units", "n", 1, "")
	args, err := c.parse(2, "no charm or bundle specified")
	if err = cmp.Or(err, c.lacks("dry-run")); err != nil {
		return Call{}, err
	}
	if c.Changed("to") {
		return Call{}, errors.New("--to cannot be used on k8s models")
	}
	name, found := charm.NameOf(args[0]), c.localCharm(args[0])
	if found != nil {
		name = found.Name
	}
	if len(args) > 1 {
		name = args[1]
	}
	supplied, err := c.supplied(name, found)
	if err != nil {
		return Call{}, err
	}
	before := maps.Clone(c.State.Applications)
	step := c.step(args, append([]string{"attach-storage", "constraints", "device", "map-machines", "overlay", "num-units"}, sourceFlags...)...)
	return c.change(func() Reply {
		var added []*state.Application
		for _, name := range slices.Sorted(maps.Keys(c.State.Applications)) {
			if app := c.State.Applications[name]; app != before[name] {
				added = append(added, app)
			}
		}
		if len(added) != 1 || (isPath(args[0]) && found == nil) {
			return Reply{Stderr: c.progress("Deploy of bundle completed.")}
		}
		return Reply{Stderr: c.deployed(added[0], found != nil)}
	}, append(step, supplied...))
}

func (c *command) deployed(app *state.Application, isLocal bool) string {
	from, name := c.noteOrigin(app, isLocal), app.Charm.Name
	if !isLocal {
		return c.progress("Deployed %q from charm-hub charm %q, revision %d in channel %s on %s", app.Name, name, from.revision, from.channel, from.base)
	}
	text := c.progress("Located local charm %q, revision %d", name, from.revision) +
		c.progress("Deploying %q from local charm %q, revision %d on %s", app.Name, name, from.revision, from.base)
	missing := slices.DeleteFunc(slices.Sorted(maps.Keys(app.Charm.Images)), func(image string) bool {
		return slices.ContainsFunc(c.given("resource"), func(given string) bool { return strings.HasPrefix(given, image+"=") })
	})
	if len(missing) > 0 {
		text += "WARNING Juju would refuse this: local charm missing OCI images for: " + strings.Join(missing, ", ") + "\n"
	}
	return text
}

// supplied returns the words for --config and --resource, with what their files hold. The charm may be nil.
func (c *command) supplied(application string, to *charm.Charm) (words []string, err error) {
	options := map[string]string{}
	given, err := c.inline(c.given("config"))
	if err != nil {
		return nil, err
	}
	for _, file := range given {
		if !strings.Contains(file, "=") {
			err = cmp.Or(err, c.readMap(file, func(root document.Node) { optionsIn(application)(root, options) }))
		}
	}
	for _, pair := range given {
		if key, value, isPair := strings.Cut(pair, "="); isPair {
			options[key] = value
		}
	}
	if to != nil {
		err = cmp.Or(err, checkOptions(to, options))
	}
	for _, pair := range pairs(options) {
		words = append(words, "--config", pair)
	}
	for _, given := range c.given("resource") {
		resource, resourceErr := c.resource(given, to)
		words, err = append(words, "--resource", resource), cmp.Or(err, resourceErr)
	}
	return words, err
}

func (c *command) refresh() (Call, error) {
	c.defineSourceFlags()
	path, other := c.String("path", "", ""), c.String("switch", "", "")
	c.switches("force-base", "force-series", "force-units")
	args, err := c.parse(1, "no application specified")
	if err != nil {
		return Call{}, err
	}
	app, err := c.application(args[0])
	if err != nil {
		return Call{}, err
	}
	if *path != "" && !isPath(*path) {
		*path = "./" + *path
	}
	source, to := cmp.Or(*path, *other), app.Charm
	if source != "" {
		to = c.localCharm(source)
	} else if c.origins[app].source == local {
		return Call{}, errors.New("refreshing a local charm requires either --path or --switch")
	}
	supplied, err := c.supplied(app.Name, to)
	if err != nil {
		return Call{}, err
	}
	step := c.step(args, append([]string{"path", "switch", "force-base", "force-series", "force-units"}, sourceFlags...)...)
	return c.change(func() Reply {
		from := c.noteOrigin(app, isPath(source))
		if from.source == local {
			return Reply{Stderr: c.progress("Added local charm %q, revision %d, to the model", app.Charm.Name, from.revision)}
		}
		return Reply{Stderr: c.progress("Added charm-hub charm %q, revision %d in channel %s, to the model", app.Charm.Name, from.revision, from.channel)}
	}, append(step, supplied...))
}
