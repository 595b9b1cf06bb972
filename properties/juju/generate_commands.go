package juju

import (
	"maps"
	"slices"
	"strconv"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/properties/internal/generate"
	"github.com/squall/squall/properties/internal/manifests"
)

func (w *writer) sampleDeploy(name string) model.Command {
	c := drawSample(w.Draw, w.version).charm()
	deploy := model.Command{Verb: model.Deploy, Target: name, Source: c.Name, Charm: c, Units: generate.OneOf(w.Draw, 1, 1, 1, 2, 2, 3, 3, 0), Trust: w.Percent(15)}
	if w.Percent(15) {
		deploy.Config = w.settings(c)
	}
	if w.Percent(20) {
		deploy.Constraints = w.constraints()
	}
	if _, stored := c.Stores["data"]; stored && w.Percent(15) {
		deploy.Storage = map[string]charm.Directive{"data": generate.OneOf(w.Draw, charm.Directive{SizeMiB: 2048}, charm.Directive{Pool: "tmpfs"}, charm.Directive{Pool: "rootfs"})}
	}
	if _, optional := c.Stores["spare"]; optional && w.Percent(50) {
		deploy.Storage = map[string]charm.Directive{"spare": {Count: new(w.IntN(2))}}
	}
	return deploy
}

func (w *writer) deploy(app *plannedApp) {
	w.addCommand(app.deploy)
	app.markDeployed()
}

func (app *plannedApp) markDeployed() {
	app.deployed, app.scale, app.related, app.granted = true, app.deploy.Units, nil, nil
}

// redeploy uses a name again: mostly as soon as it is free, and sometimes before that or with another charm.
func (w *writer) redeploy(app *plannedApp) {
	if w.Percent(80) {
		w.Add(waitGone(app.deploy.Target))
	}
	if w.Percent(35) {
		w.Add(w.Pause()...)
	}
	switch {
	case w.generated && w.Percent(20):
		app.deploy = w.sampleDeploy(app.deploy.Target)
	case w.Percent(40):
		app.deploy.Units = 1 + w.IntN(3)
	}
	if store := w.someStore(app); store != "" && app.deploy.Charm.Sidecar && w.Percent(15) {
		app.deploy.Units = 1
		w.Add(withStorage(app.deploy, store))
		app.markDeployed()
	} else {
		w.deploy(app)
	}
	w.overtake()
}

// command mostly stays with the last application, since bugs need commands that meet.
func (w *writer) command() {
	if w.focus == nil || (!w.Narrow && w.Percent(35)) {
		w.focus = generate.OneOf(w.Draw, w.apps...)
		if w.code && !w.focus.deploy.Charm.RunsCode() {
			w.focus = generate.OneOf(w.Draw, w.apps...)
		}
	}
	app, mayDeploy := w.focus, slices.Contains(w.verbs, model.Deploy)
	if mayDeploy && (len(w.enabledVerbs) == 0 || (!app.deployed && w.Percent(75))) {
		if app.deployed {
			w.addCommand(app.deploy)
		} else {
			w.redeploy(app)
		}
		return
	}
	if len(w.enabledVerbs) == 0 {
		return
	}
	c := model.Command{Verb: generate.OneOf(w.Draw, w.enabledVerbs...), Target: app.deploy.Target}
	if w.code && w.codeCommand(app, c) {
		return
	}
	switch c.Verb {
	case model.Config:
		w.configure(app, c)
	case model.Scale, model.AddUnit, model.RemoveUnit:
		c.Units = 1 + w.IntN(2)
		if c.Verb == model.Scale {
			c.Units = w.IntN(5)
		}
		w.addCommand(c)
		if c.ScaleAfter(app.scale) >= 0 {
			app.scale = c.ScaleAfter(app.scale)
		}
	case model.Refresh:
		w.refresh(app, c)
	case model.SetConstraints:
		c.Constraints = w.constraints()
		w.addCommand(c)
	case model.Expose, model.Unexpose:
		if app.exposed && slices.Contains(w.verbs, model.Unexpose) {
			c.Verb = model.Unexpose
		}
		app.exposed = c.Verb == model.Expose
		w.addCommand(c)
	case model.Exec:
		w.changePort(app, c)
	case model.UpgradeController, model.UpgradeModel:
		w.upgrade(c.Verb)
	case model.ImportFilesystem:
		w.importStorage(app)
	case model.Trust:
		c.Trust = w.Percent(65)
		w.addCommand(c)
	case model.Integrate, model.RemoveRelation:
		w.changeRelation(app, c)
	case kubectl:
		if w.manifest != nil && w.Percent(30) {
			w.Add(manifests.Change(w.Draw, w.manifest))
		} else {
			w.meddle(app)
		}
	case model.RemoveStorage:
		w.removeStorage(app)
	case model.RemoveApplication:
		w.addCommand(w.withRemovalFlags(c))
		app.deployed = false
		if mayDeploy && w.Percent(85) {
			w.redeploy(app)
		}
	}
}

func (w *writer) withRemovalFlags(c model.Command) model.Command {
	c.Force = w.Percent(55)
	c.NoWait = c.Force && w.Percent(50)
	c.DestroyStorage = w.Percent(35)
	return c
}

// destroyModel mostly says what is to become of storage, since Juju otherwise refuses while there is any.
func (w *writer) destroyModel() {
	c := w.withRemovalFlags(model.Command{Verb: model.DestroyModel})
	c.DestroyStorage = w.Percent(65)
	c.ReleaseStorage = !c.DestroyStorage && w.Percent(65)
	w.addCommand(c)
}

func (w *writer) constraints() string {
	return generate.OneOf(w.Draw, "mem=512M", "cpu-power=250", "cpu-power=500 mem=2048M", "arch=amd64 mem=1024M", "arch=arm64", "")
}

func (w *writer) refresh(app *plannedApp, c model.Command) {
	c.Channel = generate.OneOf(w.Draw, "", "edge")
	if others := kindredSamples(app.deploy.Charm); w.generated && len(others) > 0 && w.Percent(65) {
		c.Charm = generate.OneOf(w.Draw, others...)
		c.Source, c.Switch = c.Charm.Name, true
		app.deploy.Charm, app.deploy.Source = c.Charm, c.Source
	}
	if w.Percent(20) {
		c.Config = w.settings(app.deploy.Charm)
	}
	// Without trust, a charm's code that needs it is only refused.
	if w.Percent(15) {
		c.SetsTrust, c.Trust = true, w.code || w.Percent(65)
	}
	if store := w.someStore(app); store != "" && app.deploy.Charm.Sidecar && w.Percent(20) {
		c.Storage = map[string]charm.Directive{store: {SizeMiB: generate.OneOf[int64](w.Draw, 512, 3072)}}
	}
	w.addCommand(c)
}

func (w *writer) changePort(app *plannedApp, c model.Command) {
	if !app.deploy.Charm.Sidecar {
		return
	}
	if w.Percent(70) {
		c.Target += "/" + strconv.Itoa(w.IntN(max(app.scale, 1)))
	}
	c.Other = generate.OneOf(w.Draw, "open-port ", "open-port ", "close-port ") + generate.OneOf(w.Draw, "80/tcp", "53/udp", "8080")
	w.addCommand(c)
}

// upgrade has the controller go first where it may, since a model cannot be newer.
func (w *writer) upgrade(verb model.Verb) {
	if verb == model.UpgradeModel && slices.Contains(w.verbs, model.UpgradeController) && w.Percent(80) {
		w.addCommand(model.Command{Verb: model.UpgradeController})
		w.Add(w.Pause()...)
	}
	w.addCommand(model.Command{Verb: verb})
}

func (w *writer) configure(app *plannedApp, c model.Command) {
	c.Config = w.settings(app.deploy.Charm)
	if len(c.Config) == 0 {
		return
	}
	if w.Percent(20) {
		c.Config, c.Reset = nil, slices.Sorted(maps.Keys(c.Config))
	}
	w.addCommand(c)
}

// settings draws from few values, so that a change is often undone.
func (w *writer) settings(c *charm.Charm) map[string]string {
	if len(c.Options) == 0 {
		return nil
	}
	name := generate.OneOf(w.Draw, slices.Sorted(maps.Keys(c.Options))...)
	option := c.Options[name]
	value := generate.OneOf(w.Draw, "alpha", "beta")
	switch choices := c.Choices(name); {
	case option.Type == "secret" && c.RunsCode():
		return nil // It needs a secret to name.
	case len(choices) > 0:
		value = generate.OneOf(w.Draw, choices...)
	case option.Type == "int":
		value = generate.OneOf(w.Draw, "8080", "8081", "8082", "8083", "70000")
	case option.Type == "float":
		value = generate.OneOf(w.Draw, "0.5", "1.5")
	case option.Type == "boolean":
		value = strconv.FormatBool(w.Percent(50))
	}
	return map[string]string{name: option.Mask(name, value)}
}

func (w *writer) relate(c model.Command) {
	w.addCommand(c)
	for _, app := range w.apps {
		if slices.Contains(w.Steps[len(w.Steps)-1].About, app.deploy.Target) {
			app.related = append(app.related, [2]string{c.Target, c.Other})
		}
	}
}

// changeRelation makes a relation first where it is asked to remove one and knows of none.
func (w *writer) changeRelation(app *plannedApp, c model.Command) {
	if len(app.related) == 0 || c.Verb == model.Integrate {
		var possible []model.Command
		for _, other := range w.apps {
			for _, pair := range charm.Matches(app.deploy.Charm, "", other.deploy.Charm, "") {
				if other != app {
					possible = append(possible, model.Command{Verb: model.Integrate, Target: c.Target + ":" + pair[0], Other: other.deploy.Target + ":" + pair[1]})
				}
			}
		}
		switch {
		case !slices.Contains(w.verbs, model.Integrate):
			return
		case w.code && (len(possible) == 0 || w.Percent(50)) && w.meetSpare(app):
		case len(possible) == 0:
			return
		default:
			w.relate(generate.OneOf(w.Draw, possible...))
		}
		if c.Verb == model.Integrate {
			return
		}
		w.Add(w.Pause()...)
	}
	i := w.IntN(len(app.related))
	c.Target, c.Other = app.related[i][0], app.related[i][1]
	app.related = slices.Delete(app.related, i, i+1)
	w.addCommand(c)
}
