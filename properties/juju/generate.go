package juju

import (
	"maps"
	"slices"
	"strconv"

	"pgregory.net/rapid"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/model"
	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/properties/internal/explore"
	"github.com/squall/squall/properties/internal/play"
)

// space is what scenarios are drawn from.
type space struct {
	opening
	verbs  []model.Verb
	faults []faults.Fault
}

// opening is what every scenario over one input starts with. If it is empty, applications are generated.
type opening struct {
	commands []model.Command
	manifest *play.Manifest
}

func (o opening) isEmpty() bool { return len(o.commands) == 0 && o.manifest == nil }

// kubectl is explored with as if it were one more of Juju's verbs.
const kubectl model.Verb = "kubectl"

// Commands returns all that a search can explore with: Juju's commands, and kubectl.
func Commands() []model.Verb { return append(model.Verbs(), kubectl) }

// FindCommand returns the one of [Commands] that has this name.
func FindCommand(name string) (model.Verb, error) {
	if name == string(kubectl) {
		return kubectl, nil
	}
	return model.ParseVerb(name)
}

var sampleNames = []string{"web", "db", "api"}

func (s space) scenarios() *rapid.Generator[[]play.Step] {
	return rapid.Custom(func(t *rapid.T) []play.Step {
		w := &writer{Draw: explore.Draw{T: t}, space: s, generated: s.isEmpty()}
		w.write()
		return w.steps
	})
}

// writer writes one scenario. It keeps a rough idea of the model, so that most commands make sense;
// where timing or a fault proves it wrong, Juju refuses the command, as it would a user's.
type writer struct {
	explore.Draw
	space
	generated bool
	steps     []play.Step

	// Each run uses only some of the commands and faults, so that those few meet each other often.
	enabledVerbs  []model.Verb
	enabledFaults []faults.Fault

	apps  []*believed
	focus *believed
	// claims counts the storage instances that there may have been, by store.
	claims map[string]int
}

type believed struct {
	deploy   model.Command
	deployed bool
	scale    int
	related  [][2]string
}

func (w *writer) write() {
	w.claims = map[string]int{}
	w.enabledVerbs = explore.Subset(w.Draw, explore.OneOf(w.Draw, 25, 50, 80), slices.DeleteFunc(slices.Clone(w.verbs), func(v model.Verb) bool {
		return v == model.Deploy || v == model.DestroyModel // These two have their own places.
	}))
	w.enabledFaults = w.Faults(w.faults)
	w.startLastingFaults()
	w.open()
	for range 2 + w.IntN(9) {
		w.steps = append(w.steps, w.Pause()...)
		switch {
		case len(w.enabledFaults) > 0 && (len(w.enabledVerbs) == 0 || w.Percent(45)):
			w.faultAmidWork()
		case len(w.verbs) > 0:
			w.command()
		}
	}
	if slices.Contains(w.verbs, model.DestroyModel) && len(w.apps) > 0 && w.Percent(12) {
		w.steps = append(w.steps, w.Pause()...)
		w.add(w.withRemovalFlags(model.Command{Verb: model.DestroyModel}))
		if len(w.enabledFaults) > 0 {
			w.steps = append(w.steps, w.Pause()...)
			w.fault()
		}
	}
}

// startLastingFaults puts first the faults that never end, where they meet everything that follows.
func (w *writer) startLastingFaults() {
	for _, f := range w.enabledFaults {
		if f.Lasting && len(w.verbs) > 0 && w.Percent(80) {
			w.inject(f)
		}
	}
}

func (w *writer) open() {
	// A fault that comes first meets the deployment, and Juju's own start.
	if len(w.verbs) > 0 && len(w.enabledFaults) > 0 && w.Percent(25) {
		w.fault()
	}
	if w.manifest == nil && slices.Contains(w.verbs, kubectl) && w.Percent(12) {
		w.manifest = play.Builtin(model.CSINode)
	}
	if w.manifest != nil {
		w.steps = append(w.steps, play.Kubectl{Verb: "apply", Manifest: w.manifest}.Step())
	}
	for _, c := range w.commands {
		if c.Verb == model.Deploy {
			w.apps = append(w.apps, &believed{deploy: c})
			w.deploy(w.apps[len(w.apps)-1])
		} else {
			w.relate(c)
		}
	}
	if w.generated {
		for _, name := range sampleNames[:explore.OneOf(w.Draw, 1, 1, 2, 2, 3)] {
			w.apps = append(w.apps, &believed{deploy: w.sampleDeploy(name)})
			w.deploy(w.apps[len(w.apps)-1])
		}
	}
	if len(w.verbs) == 0 {
		w.steps = append(w.steps, play.Settle())
	}
}

func (w *writer) add(c model.Command) { w.steps = append(w.steps, commandStep(c)) }

// faultAmidWork mostly has a command close by, since few faults can strike a world at rest.
func (w *writer) faultAmidWork() {
	order := explore.OneOf(w.Draw, []func(){w.fault}, []func(){w.fault, w.command}, []func(){w.fault, w.command}, []func(){w.command, w.fault})
	if len(w.verbs) == 0 {
		order = []func(){w.fault}
	}
	for i, act := range order {
		if i > 0 {
			w.steps = append(w.steps, w.Moment()...)
		}
		act()
	}
}

func (w *writer) fault() { w.inject(explore.OneOf(w.Draw, w.enabledFaults...)) }

func (w *writer) inject(f faults.Fault) {
	step, err := w.Fault(f)
	if err != nil {
		panic(err) // Every fault takes its own variants, and no arguments.
	}
	w.steps = append(w.steps, step)
}

func (w *writer) sampleDeploy(name string) model.Command {
	c := drawSample(w.Draw).charm()
	deploy := model.Command{Verb: model.Deploy, Target: name, Source: c.Name, Charm: c, Units: explore.OneOf(w.Draw, 1, 1, 1, 2, 2, 3, 3, 0), Trust: w.Percent(15)}
	if w.Percent(15) {
		deploy.Config = w.settings(c)
	}
	if _, stored := c.Stores["data"]; stored && w.Percent(15) {
		deploy.Storage = map[string]charm.Directive{"data": explore.OneOf(w.Draw, charm.Directive{SizeMiB: 2048}, charm.Directive{Pool: "tmpfs"})}
	}
	return deploy
}

func (w *writer) deploy(app *believed) {
	w.add(app.deploy)
	app.deployed, app.scale, app.related = true, 0, nil
	w.rescaled(app, app.deploy.Units)
}

func (w *writer) rescaled(app *believed, scale int) {
	for store := range app.deploy.Charm.Stores {
		w.claims[store] += max(0, scale-app.scale)
	}
	app.scale = max(0, scale)
}

// redeploy uses a name again: mostly as soon as it is free, and sometimes before that or with another charm.
func (w *writer) redeploy(app *believed) {
	if w.Percent(80) {
		w.steps = append(w.steps, waitGone(app.deploy.Target))
	}
	if w.Percent(35) {
		w.steps = append(w.steps, w.Pause()...)
	}
	switch {
	case w.generated && w.Percent(20):
		app.deploy = w.sampleDeploy(app.deploy.Target)
	case w.Percent(40):
		app.deploy.Units = 1 + w.IntN(3)
	}
	w.deploy(app)
}

// command mostly stays with the last application, since bugs need commands that meet.
func (w *writer) command() {
	if len(w.apps) == 0 {
		if slices.Contains(w.verbs, kubectl) {
			w.changeManifest(w.manifest)
		}
		return
	}
	if w.focus == nil || w.Percent(35) {
		w.focus = explore.OneOf(w.Draw, w.apps...)
	}
	app, mayDeploy := w.focus, slices.Contains(w.verbs, model.Deploy)
	if mayDeploy && (len(w.enabledVerbs) == 0 || (!app.deployed && w.Percent(75))) {
		if app.deployed {
			w.add(app.deploy)
		} else {
			w.redeploy(app)
		}
		return
	}
	if len(w.enabledVerbs) == 0 {
		return
	}
	c := model.Command{Verb: explore.OneOf(w.Draw, w.enabledVerbs...), Target: app.deploy.Target}
	switch c.Verb {
	case model.Config:
		w.configure(app, c)
	case model.Scale, model.AddUnit, model.RemoveUnit:
		if c.Units = 1 + w.IntN(2); c.Verb == model.Scale {
			c.Units = w.IntN(5)
		}
		if w.add(c); c.ScaleAfter(app.scale) >= 0 {
			w.rescaled(app, c.ScaleAfter(app.scale))
		}
	case model.Refresh:
		c.Channel = explore.OneOf(w.Draw, "", "edge")
		w.add(c)
	case model.Trust:
		c.Trust = w.Percent(65)
		w.add(c)
	case model.Integrate, model.RemoveRelation:
		w.changeRelation(app, c)
	case kubectl:
		if w.manifest != nil && w.Percent(30) {
			w.changeManifest(w.manifest)
		} else {
			w.meddle(app)
		}
	case model.RemoveStorage:
		w.removeStorage(c)
	case model.RemoveApplication:
		w.add(w.withRemovalFlags(c))
		if app.deployed = false; mayDeploy && w.Percent(60) {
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

func (w *writer) configure(app *believed, c model.Command) {
	if c.Config = w.settings(app.deploy.Charm); len(c.Config) == 0 {
		return
	}
	if w.Percent(20) {
		c.Config, c.Reset = nil, slices.Sorted(maps.Keys(c.Config))
	}
	w.add(c)
}

// settings draws from few values, so that a change is often undone.
func (w *writer) settings(c *charm.Charm) map[string]string {
	if len(c.Options) == 0 {
		return nil
	}
	name := explore.OneOf(w.Draw, slices.Sorted(maps.Keys(c.Options))...)
	option := c.Options[name]
	value := explore.OneOf(w.Draw, "alpha", "beta")
	switch option.Type {
	case "int":
		value = explore.OneOf(w.Draw, "8080", "8081", "8082", "8083", "70000")
	case "float":
		value = explore.OneOf(w.Draw, "0.5", "1.5")
	case "boolean":
		value = strconv.FormatBool(w.Percent(50))
	}
	return map[string]string{name: option.Mask(name, value)}
}

func (w *writer) relate(c model.Command) {
	w.add(c)
	for _, app := range w.apps {
		if slices.Contains(w.steps[len(w.steps)-1].About, app.deploy.Target) {
			app.related = append(app.related, [2]string{c.Target, c.Other})
		}
	}
}

// changeRelation makes a relation first where it is asked to remove one and knows of none.
func (w *writer) changeRelation(app *believed, c model.Command) {
	if len(app.related) == 0 || c.Verb == model.Integrate {
		var possible []model.Command
		for _, other := range w.apps {
			for _, pair := range charm.Matches(app.deploy.Charm, "", other.deploy.Charm, "") {
				if other != app {
					possible = append(possible, model.Command{Verb: model.Integrate, Target: c.Target + ":" + pair[0], Other: other.deploy.Target + ":" + pair[1]})
				}
			}
		}
		if len(possible) == 0 || !slices.Contains(w.verbs, model.Integrate) {
			return
		}
		if w.relate(explore.OneOf(w.Draw, possible...)); c.Verb == model.Integrate {
			return
		}
		w.steps = append(w.steps, w.Pause()...)
	}
	i := w.IntN(len(app.related))
	c.Target, c.Other = app.related[i][0], app.related[i][1]
	app.related = slices.Delete(app.related, i, i+1)
	w.add(c)
}

// removeStorage has to guess: instances are numbered in the order in which their claims appear.
func (w *writer) removeStorage(c model.Command) {
	total := 0
	for _, n := range w.claims {
		total += n
	}
	if total > 0 {
		c.Target = explore.OneOf(w.Draw, slices.Sorted(maps.Keys(w.claims))...) + "/" + strconv.Itoa(w.IntN(total))
		w.add(c)
	}
}
