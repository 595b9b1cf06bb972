package juju

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/properties/internal/scenario"
)

// This file finds the charms of a live model. Unlike a scenario's, none is assumed unless the user has said so: a
// test of a stand-in would pass, and prove nothing.

var errUpToDate = errors.New("already up-to-date")

// withCharms returns the commands that one stands for, with their charms.
func (m *Live) withCharms(c model.Command, step scenario.Step) ([]model.Command, error) {
	l, dir := m.loader, filepath.Dir(step.File)
	asksNothing := c.Channel == "" && !c.SetsTrust && len(c.Config)+len(c.Storage)+len(c.Resources) == 0
	_, exists := instanceOf(m.run.Run).ledger.status.Application(c.Target)
	if c.Verb == model.Refresh && c.Source == "" && asksNothing && exists && !slices.Contains(step.Words, "--revision") {
		return nil, fmt.Errorf("charm %q: %w", l.deployed[c.Target].Name, errUpToDate)
	}
	if c.Source == "" {
		return []model.Command{c}, nil
	}
	// A test may have changed its charm since the last command.
	l.library.Reopen(m.controller.options.Inputs.Charms)
	if c.Verb == model.Deploy && isBundle(charm.Resolve(c.Source, dir)) {
		return m.withBundle(c, step)
	}
	var err error
	c.Charm, err = m.findCharm(c, dir)
	if err == nil && len(c.Overlays) > 0 {
		err = model.Lack("a bundle of the store's: download it, and deploy its bundle.yaml")
	}
	return []model.Command{c}, err
}

func (m *Live) withBundle(c model.Command, step scenario.Step) ([]model.Command, error) {
	commands, err := m.loader.deployBundle(c, step)
	for _, c := range commands {
		isAssumed := c.Charm != nil && len(c.Charm.Assumed) > 0 && strings.HasPrefix(c.Charm.Assumed[0], "not at hand")
		if isAssumed && !m.mayAssume(c.Charm.Name) {
			return nil, notAtHand(c.Charm.Name)
		}
	}
	return commands, err
}

func (m *Live) findCharm(c model.Command, dir string) (*charm.Charm, error) {
	l, name := m.loader, charm.NameOf(c.Source)
	if !inStore.MatchString(c.Source) && strings.ContainsAny(c.Source, `./\`) {
		path := charm.Pointed(charm.Resolve(c.Source, dir))
		if _, err := os.Stat(path); err != nil {
			// The charm would have been packed there, before the test.
			if own, err := charm.ReadFolder(filepath.Dir(path)); err != nil || own.Name != name || filepath.Ext(path) != ".charm" {
				return nil, fmt.Errorf("no charm was found at %q", c.Source)
			}
			l.warn(c.Source + " is not there, so the source tree beside it is deployed")
			path = filepath.Dir(path)
		}
		return l.library.Read(path)
	}
	found, err := l.library.Find(name, os.DevNull)
	switch {
	case found != nil || err != nil:
		return found, err
	case !m.mayAssume(name) || !charm.ValidName(name):
		return nil, notAtHand(name)
	case l.assumed.byName[name] != nil:
		return l.assumed.byName[name].Charm, nil
	}
	a, err := l.library.Assume(name, l.juju)
	if err != nil {
		return nil, err
	}
	if old := l.deployed[c.Target]; c.Verb == model.Refresh && old != nil {
		a.Replace(old, l.assumed.of(old))
	}
	l.assumed.all, l.assumed.byName[name] = append(l.assumed.all, a), a
	l.assumed.teach(a.Charm, c)
	l.ignore(fmt.Sprintf("%s is assumed: a stand-in that has none of its code turns active, relates to anything, and gives only the relation-data of its hints", name))
	return a.Charm, a.Complete()
}

// known returns the charm that was read before with the same content, so that it is saved once.
func (m *Live) known(read *charm.Charm) *charm.Charm {
	// What is assumed of a charm grows with its model's commands.
	if m.loader.assumed.of(read) != nil {
		return read
	}
	return m.controller.known(read)
}

func (m *Live) mayAssume(name string) bool { return slices.Contains(m.controller.options.Assume, name) }

func notAtHand(name string) error {
	return model.Lack(fmt.Sprintf("the store, and %s is in no folder of charms: give one with --charms (in pytest, --squall-charms), "+
		"or take a stand-in with --assume %[1]s (--squall-assume)", name))
}

func (m *Live) prepare(ctx context.Context, c *charm.Charm) error {
	if c == nil || !c.RunsCode() {
		return nil
	}
	warnings, err := m.controller.prepare(ctx, c)
	m.loader.warn(warnings...)
	if errors.Is(err, charm.ErrCannotRun) {
		return Failure{err}
	}
	return err
}
