package juju

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/squall/squall/fixtures"
	"github.com/squall/squall/model"
	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/scenario"
)

// loader turns a user's files and steps into commands.
type loader struct {
	library   *charm.Library
	manifests *play.Manifests
	warnings  []string
	// folders holds the name under which each charm is deployed and saved. Two charms never share one.
	folders map[*charm.Charm]string
	// deployed holds the charm that each name was last deployed with.
	deployed     map[string]*charm.Charm
	tookOverlays bool
}

func newLoader(charmDirs []string) (*loader, error) {
	library, err := charm.NewLibrary(charmDirs...)
	l := &loader{library: library, folders: map[*charm.Charm]string{}, deployed: map[string]*charm.Charm{}}
	l.manifests = l.newManifests()
	return l, err
}

func (l *loader) newManifests() *play.Manifests {
	return &play.Manifests{Builtin: model.Manifests(), Warn: l.warn}
}

func (l *loader) warn(warnings ...string) {
	for _, warning := range warnings {
		if !slices.Contains(l.warnings, warning) {
			l.warnings = append(l.warnings, warning)
		}
	}
}

func (l *loader) bundle(path string, overlays []string) ([]model.Command, error) {
	bundle, err := l.library.ReadBundle(path, overlays...)
	if err != nil {
		return nil, err
	}
	l.tookOverlays = true
	l.warn(bundle.Warnings...)
	commands := model.BundleCommands(bundle)
	for i, c := range commands {
		commands[i] = l.adopt(c)
	}
	return commands, nil
}

// adopt gives a command the form in which it is run and saved: its charm goes by its folder's name,
// and secrets are replaced by stand-ins.
func (l *loader) adopt(c model.Command) model.Command {
	if c.Verb == model.Deploy {
		if l.folders[c.Charm] == "" {
			l.folders[c.Charm] = l.freeFolder(c.Charm.Name)
			l.warn(c.Charm.Warnings...)
		}
		c.Source, c.Target = l.folders[c.Charm], cmp.Or(c.Target, c.Charm.Name)
		l.deployed[c.Target] = c.Charm
	}
	for key, value := range c.Config {
		var option charm.Option
		if known := l.deployed[c.Target]; known != nil {
			option = known.Options[key]
		}
		c.Config[key] = option.Mask(key, value)
	}
	return c
}

func (l *loader) freeFolder(name string) string {
	taken := map[string]bool{}
	for _, folder := range l.folders {
		taken[folder] = true
	}
	folder := name
	for n := 2; taken[folder]; n++ {
		folder = name + "-v" + strconv.Itoa(n)
	}
	return folder
}

func (l *loader) dialect() play.Dialect {
	return play.Dialect{
		Namespace: status.ModelName,
		Manifests: l.manifests,
		Commands:  map[string]func(scenario.Step) ([]play.Step, error){"juju": l.compile},
		Waits:     map[string]func([]string) (play.Step, error){"gone": parseWaitGone},
		Checks:    map[string]func([]string) (play.Check, error){"units": parseExpectUnits, "status": parseExpectStatus},
	}
}

func (l *loader) compile(written scenario.Step) ([]play.Step, error) {
	commands, err := model.ParseCommand(written.Words[1:])
	if err == nil && len(commands) == 1 && commands[0].Verb == model.Deploy {
		commands, err = l.deploy(commands[0], filepath.Dir(written.File))
	}
	var steps []play.Step
	for _, c := range commands {
		steps = append(steps, commandStep(l.adopt(c)))
	}
	if err != nil {
		return nil, err
	}
	return steps, nil
}

func (l *loader) deploy(c model.Command, beside string) ([]model.Command, error) {
	if extension := filepath.Ext(c.Source); extension == ".yaml" || extension == ".yml" || extension == ".json" {
		return l.deployBundle(c, beside)
	}
	if len(c.Overlays) > 0 {
		return nil, errors.New("--overlay is for bundles")
	}
	found, err := l.library.Find(c.Source, beside)
	name := charm.NameOf(c.Source)
	if found == nil && err == nil {
		found, err = l.library.Bundled(name)
	}
	if s, isSample := parseSample(name); found == nil && isSample {
		found = s.charm()
	}
	switch {
	case err != nil:
		return nil, err
	case found == nil:
		return nil, fmt.Errorf("no charm %q in --charms, beside the scenario, or among the bundled ones (%s)", c.Source, strings.Join(fixtures.CharmNames(), ", "))
	}
	c.Charm = found
	return []model.Command{c}, nil
}

func (l *loader) deployBundle(c model.Command, beside string) ([]model.Command, error) {
	if c.Target != "" || c.Units != 1 || len(c.Config)+len(c.Storage) > 0 {
		return nil, errors.New("a bundle takes no application name, -n, --config or --storage: use --overlay")
	}
	var overlays []string
	for _, overlay := range c.Overlays {
		overlays = append(overlays, charm.Resolve(overlay, beside))
	}
	return l.bundle(charm.Resolve(c.Source, beside), overlays)
}
