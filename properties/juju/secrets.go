package juju

import (
	"maps"
	"slices"

	"github.com/squall/squall/model"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim/manifest"
	"github.com/squall/squall/sim/secret"
)

// maskConfig puts stand-ins in place of the secrets among a command's options.
func (l *loader) maskConfig(c model.Command) {
	for _, key := range slices.Sorted(maps.Keys(c.Config)) {
		given := c.Config[key]
		if c.Verb.IsSecret() {
			c.Config[key] = l.library.Secrets().Mask(secret.Data(), c.Config[key])
		} else {
			c.Config[key] = l.library.MaskOption(l.deployed[c.Target], key, c.Config[key])
		}
		if c.Config[key] != given && len(l.code) > 0 && l.known == nil {
			l.warn("the value of " + key + " is a secret, so a charm's code is given a stand-in for it")
		}
	}
}

// maskExec puts stand-ins in place of the secrets in a line of shell that no charm's code is there to run.
func (l *loader) maskExec(c model.Command) model.Command {
	if c.Verb == model.Exec && len(l.code) == 0 {
		c.Other = l.library.Secrets().Mask(secret.Named("command"), c.Other)
	}
	return c
}

// newManifests returns a reader of manifests that gives a secret the stand-in which it has in the charms.
func (l *loader) newManifests(builtin []string) *play.Manifests {
	return &play.Manifests{Builtin: builtin, Warn: l.warn, Masker: manifest.Masker{Secrets: l.library.Secrets()}}
}

// Set returns [Inputs.Set] as a replay command may show it: with stand-ins, where they do the same.
func (s *Search) Set() []string { return s.set }

// Set is as [Search.Set].
func (s *Scenario) Set() []string { return s.set }
