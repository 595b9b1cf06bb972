package juju

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/properties/internal/ignored"
	"github.com/squall/squall/properties/internal/kustomization"
	"github.com/squall/squall/properties/internal/play"
)

// loader turns a user's files and steps into commands.
type loader struct {
	library   *charm.Library
	manifests *play.Manifests
	warnings  []string
	// notModelled holds those of the warnings that name a part of the input which has no effect. ignored holds
	// more of them, which are counted as the input is read.
	notModelled []string
	ignored     ignored.Notes
	// kubernetes is the release that a manifest is tried out on.
	kubernetes string
	nodes      int
	// juju is the version that a charm is assumed for, if one was given.
	juju string
	// model is the one to play of those that the steps name, if the user has chosen.
	model   string
	assumed assumptions
	// folders holds the name under which each charm is deployed and saved. Two charms never share one.
	folders map[*charm.Charm]string
	// deployed holds the charm that each name was last deployed with.
	deployed map[string]*charm.Charm
	// code holds the charms whose own runs, of all worlds.
	code []*charm.Charm
	// warned and taken are the warnings and the folders' names, as sets.
	warned, taken map[string]bool
	// scales holds what the steps so far have asked of each application, and units their sum.
	scales map[string]int
	units  int
	// known is set for a live model, whose charms are read again for each command. It returns the one to play.
	known func(*charm.Charm) *charm.Charm
}

func newLoader(in Inputs) (*loader, error) {
	library, err := charm.NewLibrary(in.Charms...)
	if err != nil {
		return nil, err
	}
	l := &loader{library: library, kubernetes: in.Kubernetes, nodes: in.Nodes, juju: in.Juju, model: in.Model, warned: map[string]bool{}}
	l.newWorld()
	if in.CharmCode {
		library.UseCode()
	}
	var errs []error
	if in.Hints != "" {
		errs = append(errs, library.UseHints(in.Hints))
	}
	for _, setting := range in.Set {
		errs = append(errs, library.Set(setting))
	}
	return l, errors.Join(errs...)
}

// newWorld forgets what has been deployed. Charms of different worlds never share a run folder.
func (l *loader) newWorld() {
	l.folders, l.deployed, l.taken, l.scales, l.units = map[*charm.Charm]string{}, map[string]*charm.Charm{}, map[string]bool{}, map[string]int{}, 0
	l.assumed = assumptions{byName: map[string]*charm.Assumption{}}
	l.manifests = l.manifestReader(model.Manifests())
}

// manifestReader returns a reader that also notes what has no effect.
func (l *loader) manifestReader(builtin []string) *play.Manifests {
	reader := l.newManifests(builtin)
	reader.Ignored, reader.Kustomize = &l.ignored, kustomization.Build
	return reader
}

// count holds the whole model to the limits, which a single command or bundle can be within.
func (l *loader) count(c model.Command) error {
	before, exists := l.scales[c.Target]
	switch {
	case c.Verb == model.RemoveApplication:
		l.units -= before
		delete(l.scales, c.Target)
	case c.Verb == model.Deploy || exists:
		l.scales[c.Target] = max(0, c.ScaleAfter(before))
		l.units += l.scales[c.Target] - before
	}
	if (len(l.scales) > charm.MaxApplications && !exists) || (l.units > charm.MaxUnits && l.scales[c.Target] > before) {
		l.units -= l.scales[c.Target]
		delete(l.scales, c.Target)
		return fmt.Errorf("the model would be over the limit of %d applications or %d units", charm.MaxApplications, charm.MaxUnits)
	}
	return nil
}

func (l *loader) warn(warnings ...string) {
	for _, warning := range warnings {
		if !l.warned[warning] {
			l.warnings, l.warned[warning] = append(l.warnings, warning), true
		}
	}
}

// remarks returns the warnings about all that was read, and those of them that are about what is not modelled.
func (l *loader) remarks() (warnings, notModelled []string) {
	counted := l.ignored.Lines()
	return slices.Concat(l.warnings, counted, l.library.Unused()), slices.Concat(l.notModelled, counted)
}

func (l *loader) bundle(path string, overlays []string) ([]model.Command, error) {
	bundle, err := l.library.ReadBundle(path, overlays...)
	if err != nil {
		return nil, err
	}
	return l.adoptBundle(bundle), nil
}

// adoptBundle returns the commands that deploy a bundle, and takes over its warnings.
func (l *loader) adoptBundle(bundle *charm.Bundle) []model.Command {
	l.warn(bundle.Warnings...)
	l.markNotModelled(bundle.NotModelled...)
	commands := model.BundleCommands(bundle)
	for i, c := range commands {
		commands[i] = l.adopt(c)
	}
	return commands
}

// adopt gives a command the form in which it is run and saved: its charm goes by its folder's name,
// and secrets are replaced by stand-ins.
func (l *loader) adopt(c model.Command) model.Command {
	if c.Charm != nil && l.known != nil {
		c.Charm = l.known(c.Charm)
	}
	if c.Charm != nil {
		if c.Charm.RunsCode() && !slices.Contains(l.code, c.Charm) {
			l.code = append(l.code, c.Charm)
		}
		if l.folders[c.Charm] == "" {
			l.folders[c.Charm] = l.freeFolder(c.Charm.Name)
			l.warn(c.Charm.Warnings...)
			l.markNotModelled(c.Charm.NotModelled...)
			l.notePodspec(c.Charm)
		}
		c.Source, c.Target = l.folders[c.Charm], cmp.Or(c.Target, c.Charm.Name)
		l.deployed[c.Target] = c.Charm
	}
	l.maskConfig(c)
	l.notePodspecCommand(c)
	return l.maskExec(c)
}

func (l *loader) freeFolder(name string) string {
	folder := name
	for n := 2; l.taken[folder]; n++ {
		folder = name + "-v" + strconv.Itoa(n)
	}
	l.taken[folder] = true
	return folder
}
