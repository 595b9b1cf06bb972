package juju

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/status"
)

// This file loads the charms whose own code runs.

// spare is a partner for an endpoint that the input leaves open.
type spare struct {
	of                string
	deploy, integrate model.Command
}

// prepare builds the environments of the charms that have been read.
func (l *loader) prepare(ctx context.Context, in Inputs) error {
	for _, c := range l.code {
		warnings, err := c.Prepare(ctx, in.Venv, in.Progress)
		if err != nil {
			return err
		}
		l.warn(warnings...)
	}
	if in.Venv != "" && len(l.code) == 0 {
		return errors.New("--venv needs --charm-code, and a charm that has code")
	}
	return nil
}

// asLoneCode gives a charm that no bundle configures what it is likely to need.
func asLoneCode(deploy model.Command) model.Command {
	deploy.Trust, deploy.Config = true, map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(deploy.Charm.Options)) {
		if choices := deploy.Charm.Choices(name); len(choices) > 0 && deploy.Charm.Options[name].Type != "secret" {
			deploy.Config[name] = choices[0]
		}
	}
	return deploy
}

// withPartners deploys and relates those that the charms' squall.yaml script, where the input has no other.
func (l *loader) withPartners(in input) input {
	for _, deploy := range in.commands {
		if deploy.Verb != model.Deploy || !deploy.Charm.RunsCode() {
			continue
		}
		for _, p := range deploy.Charm.Partners() {
			if l.isRelated(in.commands, deploy.Target, p.Endpoint) {
				continue
			}
			s := spare{of: deploy.Target, deploy: l.adoptPartner(p)}
			s.integrate = model.Command{Verb: model.Integrate, Target: deploy.Target + ":" + p.Endpoint, Other: s.deploy.Target + ":" + p.Endpoint}
			if p.Scripted {
				in.commands = append(in.commands, s.deploy, s.integrate)
			} else {
				in.spares = append(in.spares, s)
			}
		}
	}
	return in
}

// adoptPartner names the application after its folder, since two charms may each have a partner of one name.
func (l *loader) adoptPartner(p charm.Partner) model.Command {
	for name := range l.deployed {
		l.taken[name] = true
	}
	l.folders[p.Charm] = l.freeFolder(p.Charm.Name)
	return l.adopt(model.Command{Verb: model.Deploy, Target: l.folders[p.Charm], Charm: p.Charm, Units: p.Units})
}

func (l *loader) isRelated(commands []model.Command, application, endpoint string) bool {
	return slices.ContainsFunc(commands, func(c model.Command) bool {
		return c.Verb == model.Integrate && slices.ContainsFunc(endsOf(c, func(name string) *charm.Charm { return l.deployed[name] }), func(ends [2]status.End) bool {
			return slices.Contains(ends[:], status.End{Application: application, Endpoint: endpoint})
		})
	})
}

// findPartner returns the partner that goes by a name in a scenario, or nil.
func (l *loader) findPartner(name string) *charm.Charm {
	for _, c := range l.code {
		for _, p := range c.Partners() {
			if p.Charm.Name == name {
				return p.Charm
			}
		}
	}
	return nil
}
