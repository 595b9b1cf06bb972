package juju

import (
	"maps"
	"slices"

	"github.com/squall/squall/model"
	"github.com/squall/squall/properties/internal/generate"
	"github.com/squall/squall/properties/internal/play"
)

// tourSamples have one of each sort of provisioner, workload and storage between them.
var tourSamples = []sample{
	{mode: "sidecar", features: []string{"store", "lb"}},
	{mode: "v2", features: []string{"stateless", "store", "files", "rbac"}},
	{mode: "v3", features: []string{"store", "extras"}},
}

// tours returns one for each application: all is deployed, and that one gets each command once.
func (s space) tours(d generate.Draw) (tours [][]play.Step) {
	if len(s.commands) == 0 {
		for _, drawn := range tourSamples {
			c := drawn.charm()
			if !takes(s.version, c) {
				continue
			}
			deploy := model.Command{Verb: model.Deploy, Target: sampleNames[0], Source: c.Name, Charm: c, Units: 1}
			tours = append(tours, s.tour(d, []model.Command{deploy}, deploy))
		}
	}
	for _, c := range s.commands {
		if c.Verb == model.Deploy && (len(tours) == 0 || len(s.verbs) > 0) {
			tours = append(tours, s.tour(d, s.commands, c))
		}
	}
	return tours
}

func (s space) tour(d generate.Draw, opening []model.Command, deploy model.Command) []play.Step {
	w := &writer{Writer: generate.Writer{Draw: d}, space: s}
	for _, c := range opening {
		w.addCommand(c)
	}
	give := func(c model.Command) {
		if c.Target == "" && !slices.Contains([]model.Verb{model.DestroyModel, model.UpgradeController, model.UpgradeModel}, c.Verb) {
			c.Target = deploy.Target
		}
		if slices.Contains(s.verbs, c.Verb) {
			w.Add(play.Settle(), commandStep(c))
		}
	}
	if settings := w.settings(deploy.Charm); len(settings) > 0 {
		give(model.Command{Verb: model.Config, Config: settings})
	}
	give(model.Command{Verb: model.Scale, Units: deploy.Units + 1})
	give(model.Command{Verb: model.Refresh})
	give(model.Command{Verb: model.Trust, Trust: !deploy.Trust})
	give(model.Command{Verb: model.SetConstraints, Constraints: "mem=512M"})
	give(model.Command{Verb: model.UpgradeController})
	give(model.Command{Verb: model.UpgradeModel})
	give(model.Command{Verb: model.Scale, Units: deploy.Units})
	if !slices.Contains(s.verbs, model.Scale) {
		give(model.Command{Verb: model.AddUnit, Units: 1})
		give(model.Command{Verb: model.RemoveUnit, Units: 1})
	}
	if len(deploy.Charm.Stores) > 0 && slices.Contains(s.verbs, model.RemoveStorage) {
		w.Add(play.Settle(), removeStorage(slices.Min(slices.Collect(maps.Keys(deploy.Charm.Stores))), false))
	}
	concerns := func(c model.Command) bool {
		return c.Verb == model.Integrate && slices.Contains(commandStep(c).About, deploy.Target)
	}
	if i := slices.IndexFunc(opening, concerns); i >= 0 && slices.Contains(s.verbs, model.RemoveRelation) {
		give(model.Command{Verb: model.RemoveRelation, Target: opening[i].Target, Other: opening[i].Other})
		give(opening[i])
	}
	give(model.Command{Verb: model.RemoveApplication})
	if slices.Contains(s.verbs, model.RemoveApplication) {
		give(deploy)
	}
	give(model.Command{Verb: model.DestroyModel, DestroyStorage: true})
	return w.Steps
}
