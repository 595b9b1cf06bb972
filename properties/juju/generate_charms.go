package juju

import (
	"maps"
	"slices"
	"strconv"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/model"
	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/properties/internal/generate"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/sim/secret"
)

// This file is what a search does differently where a charm's own code runs. Such a run costs a hundred times what
// another does, so it leans towards what a charm can tell from its hooks.

// mostCodeUnits is enough for a leader, a follower, and one that comes or goes.
const mostCodeUnits = 3

var (
	codeVerbWeights = map[model.Verb]int{
		model.Config: 3, model.Scale: 3, model.AddUnit: 2, model.RemoveUnit: 3, model.Integrate: 3, model.RemoveRelation: 2,
		model.Refresh: 2, kubectl: 2, model.Trust: 1, model.RemoveApplication: 1, model.RemoveStorage: 1,
		model.UpgradeController: 1, model.UpgradeModel: 1,
	}
	codeFaultWeights = map[string]int{
		"reboot": 8, "container-restart": 6, "slow-start": 6, "leader-change": 5, "hook-kill": 3, "node-loss": 2, "crash-loop": 2,
	}
)

func (s space) anyCode(has func(*charm.Charm) bool) bool {
	return slices.ContainsFunc(s.commands, func(c model.Command) bool { return c.Charm != nil && c.Charm.RunsCode() && has(c.Charm) })
}

func (s space) runsCode() bool { return s.anyCode(func(*charm.Charm) bool { return true }) }

// codeWeight is 0 for a verb that a search does not give by itself.
func (s space) codeWeight(verb model.Verb) int {
	switch {
	case verb == model.Run && s.anyCode(func(c *charm.Charm) bool { return len(c.Actions) > 0 }):
		return 1
	case verb == model.UpdateSecret && s.anyCode(func(c *charm.Charm) bool { return len(secretOptions(c)) > 0 }):
		return 2
	}
	return codeVerbWeights[verb]
}

func (s space) weightedForCode() (verbs []model.Verb, weighted []faults.Fault) {
	for _, verb := range s.verbs {
		verbs = append(verbs, slices.Repeat([]model.Verb{verb}, s.codeWeight(verb))...)
	}
	for _, f := range s.faults {
		f.Weight = codeFaultWeights[f.Name]
		weighted = append(weighted, f)
	}
	return verbs, weighted
}

// codeCommand reports whether it has given the command in a way of its own.
func (w *writer) codeCommand(app *plannedApp, c model.Command) bool {
	switch own := app.deploy.Charm; c.Verb {
	case model.Run:
		w.runAction(app, c)
	case model.UpdateSecret:
		if options := secretOptions(own); len(options) > 0 {
			w.changeSecret(app, generate.OneOf(w.Draw, options...))
		}
	case model.Trust: // Without it, a charm that needs it is only refused.
		c.Trust = true
		w.addCommand(c)
	case kubectl:
		name := c.Target + "-" + strconv.Itoa(w.IntN(max(app.scale, 1)))
		w.Add(kubectlStep(c.Target, play.Kubectl{Verb: "delete", Kind: kind.Pod, Name: name}))
	case model.Scale, model.AddUnit, model.RemoveUnit:
		c.Units = 1
		if c.Verb == model.Scale {
			c.Units = generate.OneOf(w.Draw, 1, 1, 2, 2, mostCodeUnits, mostCodeUnits, 0)
		}
		if scale := c.ScaleAfter(app.scale); scale >= 0 && scale <= max(mostCodeUnits, app.deploy.Units+1) {
			w.addCommand(c)
			app.scale = scale
		}
	default:
		return false
	}
	return true
}

func (w *writer) runAction(app *plannedApp, c model.Command) {
	actions := app.deploy.Charm.Actions
	if len(actions) == 0 {
		return
	}
	c.Target += "/" + generate.OneOf(w.Draw, "leader", strconv.Itoa(w.IntN(max(app.scale, 1))))
	c.Other, c.Config = generate.OneOf(w.Draw, slices.Sorted(maps.Keys(actions))...), map[string]string{}
	for _, name := range actions[c.Other].Required {
		p := actions[c.Other].Parameters[name]
		values := map[string][]string{"integer": {"1", "2"}, "number": {"1", "2"}, "boolean": {"true", "false"}, "array": {"[]"}, "object": {"{}"}}[p.Type]
		if len(p.Enum) > 0 {
			values = p.Enum
		} else if values == nil {
			values = []string{"alpha", "beta"}
		}
		c.Config[name] = generate.OneOf(w.Draw, values...)
	}
	w.addCommand(c)
}

func secretOptions(c *charm.Charm) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.Options)), func(name string) bool { return c.Options[name].Type != "secret" })
}

// changeSecret gives an option a secret of the user's, or that secret new content. squall.yaml can name its keys.
func (w *writer) changeSecret(app *plannedApp, option string) {
	name, keys := app.deploy.Target+"-"+option, app.deploy.Charm.Choices(option)
	if len(keys) == 0 {
		keys = []string{"password"}
	}
	c := model.Command{Verb: model.UpdateSecret, Target: name, Config: map[string]string{}}
	for _, key := range keys {
		c.Config[key] = secret.StandIn(key + strconv.Itoa(len(w.Steps)))
	}
	if !slices.Contains(w.secrets, name) {
		c.Verb, w.secrets = model.AddSecret, append(w.secrets, name)
	}
	w.addCommand(c)
	if !slices.Contains(app.granted, name) {
		app.granted = append(app.granted, name)
		w.addCommand(model.Command{Verb: model.GrantSecret, Target: name, Other: app.deploy.Target})
		w.addCommand(model.Command{Verb: model.Config, Target: app.deploy.Target, Config: map[string]string{option: "secret:" + name}})
	}
}

// meetSpare relates an application to a partner that gives no data, and reports whether it had one left.
func (w *writer) meetSpare(app *plannedApp) bool {
	var spares []spare
	for _, s := range w.spares {
		isMet := slices.ContainsFunc(w.apps, func(other *plannedApp) bool { return other.deploy.Target == s.deploy.Target })
		if s.of == app.deploy.Target && !isMet {
			spares = append(spares, s)
		}
	}
	if len(spares) == 0 || !slices.Contains(w.verbs, model.Deploy) {
		return false
	}
	s := generate.OneOf(w.Draw, spares...)
	s.deploy.Units = generate.OneOf(w.Draw, 1, 2)
	w.apps = append(w.apps, &plannedApp{deploy: s.deploy})
	w.deploy(w.apps[len(w.apps)-1])
	w.relate(s.integrate)
	return true
}
