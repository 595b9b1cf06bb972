package juju

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/scenario"
)

// This file has the loader read a scenario's juju steps.

func (l *loader) dialect() play.Dialect {
	return play.Dialect{
		Namespace: status.ModelName,
		Manifests: l.manifests,
		Commands:  map[string]func(scenario.Step) ([]play.Step, error){"juju": l.compile},
		Waits:     map[string]func([]string) (play.Step, error){"gone": parseWaitGone},
		Checks:    map[string]func([]string) (play.Check, error){"units": parseExpectUnits, "status": parseExpectStatus},
		Before:    l.beforeSteps,
		After:     l.afterSteps,
	}
}

func (l *loader) beforeSteps(s *scenario.Scenario) []scenario.Step {
	l.juju = cmp.Or(l.juju, s.Juju.Text)
	return l.oneModel(s.Steps)
}

func (l *loader) afterSteps(s *scenario.Scenario, steps []play.Step) error {
	return errors.Join(l.assumed.complete(), l.checkDeployed(s, steps))
}

// checkDeployed finds a list that starts in the middle: it uses applications that it never deploys.
func (l *loader) checkDeployed(s *scenario.Scenario, steps []play.Step) error {
	told := map[string]bool{}
	for i, step := range steps {
		if i+1 < len(steps) && steps[i+1].ExpectsRefusal() {
			continue
		}
		for _, name := range step.About {
			if l.deployed[name] != nil || told[name] || step.Words[0] != "juju" {
				continue
			}
			err := step.Place.Wrap(fmt.Errorf("no step deploys %s: if it was there already, put its juju deploy first", name))
			if s.Form == scenario.Pasted && len(l.deployed) == 0 {
				return err
			}
			told[name] = true
			l.warn(err.Error())
		}
	}
	return nil
}

func (l *loader) compile(written scenario.Step) ([]play.Step, error) {
	if len(written.Words) > 1 && written.Words[1] == "wait-for" {
		return l.compileWaitFor(written)
	}
	if l.passesOver(written) {
		return nil, nil
	}
	for _, why := range model.NotModelled(written.Words[1:]) {
		l.ignored.Add(written.String(), why, "")
	}
	commands, err := model.ParseCommand(written.Words[1:])
	// Reports give actions and lines of shell in many forms, and without a charm's code those change nothing.
	runs := len(written.Words) > 1 && (written.Words[1] == string(model.Run) || written.Words[1] == string(model.Exec))
	if err != nil && runs && written.Form == scenario.Pasted && len(l.code) == 0 {
		l.ignored.AddEach(written.String(), "juju "+written.Words[1]+" is passed over: it needs a charm's code")
		return nil, nil
	}
	if err == nil && len(commands) == 1 && commands[0].Source != "" {
		commands, err = l.deploy(commands[0], written)
	}
	if err == nil && len(commands) == 1 && len(commands[0].ConfigFiles) > 0 {
		commands[0], err = l.withConfigFiles(commands[0], written)
	}
	var steps []play.Step
	for _, c := range commands {
		c = l.adopt(l.learn(c))
		steps, err = append(steps, commandStep(c)), cmp.Or(err, l.count(c))
	}
	if err != nil {
		return nil, err
	}
	return steps, nil
}

// isBundle reports whether what a deploy names is a file that is no charm.
func isBundle(path string) bool {
	if slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path)) {
		return true
	}
	// A program of the charm's name may lie beside the scenario.
	if filepath.Ext(path) == "" || filepath.Ext(path) == ".charm" {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && !charm.IsPacked(path)
}

func (l *loader) deploy(c model.Command, written scenario.Step) ([]model.Command, error) {
	beside := filepath.Dir(written.File)
	if c.Verb == model.Deploy && (written.Input != nil || isBundle(charm.Resolve(c.Source, beside))) {
		if c.Channel != "" {
			l.ignored.Add(written.String(), "--channel is not modelled for a bundle", "its applications keep their own")
		}
		return l.deployBundle(c, written)
	}
	if len(c.Overlays) > 0 {
		return nil, errors.New("--overlay is for bundles: to play one of the store's, download it and give its bundle.yaml")
	}
	found, err := l.library.Find(c.Source, beside)
	name := charm.NameOf(c.Source)
	if found == nil && err == nil {
		found, err = l.library.Bundled(name)
	}
	if found == nil {
		found = l.findPartner(name)
	}
	if s, isSample := parseSample(name); found == nil && isSample {
		found = s.charm()
	}
	if found == nil && err == nil {
		found, err = l.assume(c, written, beside)
	}
	if err != nil {
		return nil, err
	}
	c.Charm = found
	return []model.Command{c}, nil
}

func (l *loader) deployBundle(c model.Command, written scenario.Step) ([]model.Command, error) {
	if c.Target != "" || c.Units != 1 || len(c.Config)+len(c.Storage) > 0 {
		return nil, errors.New("a bundle takes no application name, -n, --config or --storage: use --overlay")
	}
	beside := filepath.Dir(written.File)
	var overlays []string
	for _, overlay := range c.Overlays {
		overlays = append(overlays, charm.Resolve(overlay, beside))
	}
	if written.Input == nil {
		return l.bundle(charm.Resolve(c.Source, beside), overlays)
	}
	bundle, err := l.library.ParseBundle(written.File, written.Input.InPlace(), overlays...)
	if err != nil {
		return nil, err
	}
	return l.adoptBundle(bundle), nil
}
