package juju

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
)

// This file enters accepted commands in the ledger.

func (l *ledger) command(c model.Command, e sim.Event) {
	switch app := l.applications[c.Target]; c.Verb {
	case model.Deploy:
		l.deploy(c, e.Seq)
	case model.Trust:
		app.Asks++
		app.configure(c.Trust, app.config)
	case model.Refresh:
		app.refresh(c)
	case model.Config:
		app.configure(app.trust, app.configAfter(c))
	case model.SetConstraints:
		app.constrain(c.Constraints)
	case model.Expose, model.Unexpose:
		app.exposed = c.Verb == model.Expose
	case model.Exec:
		l.askPorts(c)
	case model.Scale, model.AddUnit, model.RemoveUnit:
		l.attach(app, app.Scale, c.Attach, e.Seq)
		app.SetScale(c.ScaleAfter(app.Scale))
		app.mostUnits = max(app.mostUnits, app.Scale)
	case model.RemoveStorage:
		l.removeStorage(l.storageByID(c.Target), c.ReleaseStorage)
	case model.ImportFilesystem:
		l.importVolume(c.Target)
	case model.ModelConfig:
		l.configureModel(c)
	case model.UpgradeModel:
		l.upgradeModel(c.Version)
	case model.RemoveApplication:
		app.remove(c, e.At)
		l.storageDestroyed[app.Owner] = l.storageDestroyed[app.Owner] || c.DestroyStorage
	case model.DestroyModel:
		l.destroyModelStorage(c)
		l.destroyed = true
		for _, app := range l.applications {
			app.remove(c, e.At)
		}
		clear(l.relations)
	}
}

func (l *ledger) deploy(c model.Command, seq int) {
	app := newApplication(l.Begin(judge.ID{Name: c.Target}, seq, c.Units), c)
	app.hasHistory, l.applications[c.Target] = l.applications[c.Target] != nil, app
	app.deployedAt = len(l.commands)
	if c.Charm.RunsCode() {
		l.runsCode = true
		l.onCode()
	}
	l.meetRivals(app)
	l.attach(app, 0, c.Attach, seq)
	app.mostUnits = c.Units
	if app.isDaemon() {
		app.SetScale(0) // The nodes decide, so no number of units is promised.
	}
	// A podspec application's workload is asked for by its charm, when that sets a spec.
	if app.charm.Sidecar {
		app.AskRoll(app.Name)
	}
	app.AskRoll(app.operatorName())
}

const (
	hookIntervalKey   = "update-status-hook-interval"
	usualHookInterval = 5 * time.Minute
)

// configureModel gives charms as many rounds of update-status as ever, up to an interval that is meant to stop them.
func (l *ledger) configureModel(c model.Command) {
	interval, err := time.ParseDuration(c.Config[hookIntervalKey])
	if err == nil || slices.Contains(c.Reset, hookIntervalKey) {
		l.slowness = 0
	}
	if interval > usualHookInterval && interval <= time.Hour {
		l.slowness = (interval - 1) / usualHookInterval
	}
}

// upgradeModel is a cause for one new template in each workload. An upgrade of the controller is a cause for nothing.
func (l *ledger) upgradeModel(version string) {
	if version == l.version {
		return
	}
	l.version = version
	for _, app := range l.applications {
		app.askNewPods()
	}
}

func (app *application) askNewPods() {
	app.Asks++
	app.AskRoll(app.Name)
	app.AskRoll(app.operatorName())
}

func (app *application) refresh(c model.Command) {
	app.askNewPods()
	app.revision, app.channel = app.revision+1, cmp.Or(c.Channel, app.channel)
	if c.Charm != nil && !reflect.DeepEqual(c.Charm.Hints.PatchService, app.charm.Hints.PatchService) {
		app.patchesService, app.serviceUnsure = true, true
	}
	app.charm, app.source = cmp.Or(c.Charm, app.charm).WithResources(c.Resources), cmp.Or(c.Source, app.source)
	resources := map[string]string{}
	maps.Copy(resources, app.deploy.Resources)
	maps.Copy(resources, c.Resources)
	maps.DeleteFunc(resources, func(name, _ string) bool { return !app.charm.HasFile(name) })
	app.deploy.Resources = resources
	maps.DeleteFunc(app.config, func(key, _ string) bool { return app.charm.Options[key].Type == "" })
	trust := app.trust
	if c.SetsTrust {
		trust = c.Trust
	}
	app.configure(trust, app.configAfter(c))
	for store, directive := range c.Storage {
		if directive.SizeMiB > 0 {
			app.sizes[store] = resize{mib: directive.SizeMiB, from: app.Ceiling}
		}
	}
}

func (app *application) configAfter(c model.Command) map[string]string {
	config := maps.Clone(app.config)
	maps.Copy(config, c.Config)
	maps.DeleteFunc(config, func(key, _ string) bool { return slices.Contains(c.Reset, key) })
	return config
}

func (app *application) constrain(text string) {
	before := app.constraints
	app.constraints, _ = charm.ParseConstraints(text) // Juju has accepted it.
	if now := app.constraints; now.MemoryMiB != before.MemoryMiB || now.MilliCPU != before.MilliCPU || now.Arch != before.Arch {
		app.Asks++
		app.AskRoll(app.Name)
	}
}

// remember keeps what follows from a command for the application or the relation that it names.
func (l *ledger) remember(c model.Command) {
	if l.runsCode {
		l.noteWish(c)
	}
	if c.Verb.NeedsCode() {
		return
	}
	switch app := l.applications[c.Target]; c.Verb {
	case model.Integrate, model.RemoveRelation:
		a, _, _ := strings.Cut(c.Target, ":")
		b, _, _ := strings.Cut(c.Other, ":")
		pair := [2]string{min(a, b), max(a, b)}
		l.related[pair] = append(l.related[pair], c.String())
		l.relate(c)
	case model.RemoveApplication:
		maps.DeleteFunc(l.relations, func(ends [2]status.End, _ bool) bool {
			return ends[0].Application == c.Target || ends[1].Application == c.Target
		})
		maps.DeleteFunc(l.related, func(pair [2]string, _ []string) bool { return slices.Contains(pair[:], c.Target) })
	case model.RemoveStorage, model.ImportFilesystem, model.DestroyModel, model.ModelConfig, model.SetModelConstraints:
	case model.UpgradeController, model.UpgradeModel:
		for _, app := range l.applications {
			app.accept(c)
		}
	default:
		app.accept(c)
	}
}

func (app *application) accept(c model.Command) {
	app.accepted, app.cause = append(app.accepted, c.String()), app.lastingCause()
	app.Obstructed = app.Obstructed || app.cause != ""
	app.serviceUnsure = app.serviceUnsure || (app.patchesService && app.omitsService())
	app.hasHistory, app.declaredNow, app.asDeclared = app.hasHistory || c.Verb != model.Deploy, nil, false
}
