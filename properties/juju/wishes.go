package juju

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/play"
)

// Wishes implements play.FreshStarter. Each application gets a world of its own, so what its neighbours have done
// to it shows too.
func (i *instance) Wishes([]play.Step) (wishes []play.Wish) {
	for _, app := range i.ledger.all() {
		if !app.Removed && app.hasHistory && !app.charm.RunsCode() {
			wishes = append(wishes, play.Wish{Steps: append(i.ledger.upgradeAsWished(), app.deployAsWished()...), Ends: []string{app.Name}})
		}
	}
	if i.ledger.runsCode && i.ledger.eventful {
		wishes = append(wishes, i.charmWish())
	}
	return wishes
}

// upgradeAsWished brings a new world to the model's version.
func (l *ledger) upgradeAsWished() []play.Step {
	if l.version == l.firstVersion {
		return nil
	}
	return []play.Step{
		commandStep(model.Command{Verb: model.UpgradeController, Version: l.version}), commandStep(model.Command{Verb: model.UpgradeModel}),
	}
}

func (app *application) deployAsWished() []play.Step {
	deploy := app.deploy
	deploy.Source, deploy.Constraints, deploy.Attach = app.source, app.constraints.String(), nil
	deploy.Charm, deploy.Config, deploy.Trust, deploy.Channel = app.charm, app.config, app.trust, app.channel
	if !app.isDaemon() {
		deploy.Units = app.Scale
	}
	// Deploy cannot name a revision. No time passes between these steps, so no worker sees an earlier one.
	refreshes := slices.Repeat([]play.Step{commandStep(model.Command{Verb: model.Refresh, Target: app.Name})}, app.revision-1)
	return append([]play.Step{commandStep(deploy)}, refreshes...)
}

// asked sums up an application's commands. One that needs a neighbour to come up is not the same without it.
func (l *ledger) asked(app *application) string {
	return fmt.Sprint(app.configText(), app.trust, app.revision, l.wantedUnits(app), l.pending(app).Kind)
}

func (app *application) checkedConfig() map[string]string {
	config, _ := app.charm.CheckConfig(app.config) // Juju has accepted it.
	return config
}

// configText is the config as status shows it.
func (app *application) configText() string {
	config := app.checkedConfig()
	var settings []string
	for _, key := range slices.Sorted(maps.Keys(config)) {
		settings = append(settings, key+"="+strconv.Quote(config[key]))
	}
	return strings.Join(settings, " ")
}

// endsOf returns the relations that a command can mean.
func endsOf(c model.Command, charmOf func(application string) *charm.Charm) (all [][2]status.End) {
	aName, aEndpoint, _ := strings.Cut(c.Target, ":")
	bName, bEndpoint, _ := strings.Cut(c.Other, ":")
	for _, pair := range charm.Matches(charmOf(aName), aEndpoint, charmOf(bName), bEndpoint) {
		ends := [2]status.End{{Application: aName, Endpoint: pair[0]}, {Application: bName, Endpoint: pair[1]}}
		if bName < aName {
			ends[0], ends[1] = ends[1], ends[0]
		}
		all = append(all, ends)
	}
	return all
}

// relate records or drops the relation that an accepted command names.
func (l *ledger) relate(c model.Command) {
	for _, ends := range endsOf(c, func(name string) *charm.Charm { return l.applications[name].charm }) {
		if c.Verb != model.Integrate {
			delete(l.relations, ends)
			continue
		}
		l.relations[ends] = true
		a, b := l.applications[ends[0].Application], l.applications[ends[1].Application]
		a.partners, b.partners = append(a.partners, b), append(b.partners, a)
	}
}
