package juju

import (
	"slices"
	"strconv"

	"github.com/squall/squall/properties/internal/generate"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// meddle is a user who goes round Juju: they change a field of an application's object, or delete an object.
func (w *writer) meddle(app *plannedApp) {
	name, workload := app.deploy.Target, app.deploy.Charm.WorkloadKind()
	// The workload has a share of its own, since all else of the application hangs on it.
	if w.Percent(20) {
		w.Add(kubectlStep(name, play.Kubectl{Verb: "delete", Kind: workload, Name: name}))
		return
	}
	if w.Percent(60) {
		w.Add(deleteAny(name, workload))
		return
	}
	restarted := `{"spec":{"template":{"metadata":{"annotations":{"example.com/restarted":"` + strconv.Itoa(len(w.Steps)) + `"}}}}}`
	w.Add(kubectlStep(name, generate.OneOf(w.Draw,
		play.Kubectl{Verb: "patch", Kind: kind.Service, Name: name, Patch: `{"spec":{"type":"NodePort"}}`},
		play.Kubectl{Verb: "patch", Kind: kind.Service, Name: name, Patch: `{"metadata":{"annotations":{"example.com/team":"blue"}}}`},
		play.Kubectl{Verb: "patch", Kind: workload, Name: name, Patch: restarted},
	)))
}

func kubectlStep(application string, k play.Kubectl) play.Step {
	step := k.Step()
	step.About = []string{application}
	return step
}

// deleteAny picks a kind first, so that each gets its turn however many pods there are.
func deleteAny(application string, guess *kind.Kind) play.Step {
	deletion := func(k *kind.Kind, name string) play.Step {
		return kubectlStep(application, play.Kubectl{Verb: "delete", Kind: k, Name: name})
	}
	return play.Picked(deletion(guess, application), func(r *play.Run, pick *sim.Rand) (play.Step, bool) {
		var kinds []*kind.Kind
		objects := instanceOf(r).ledger.byApplication.Get(application)
		for _, o := range objects {
			// A scenario file can name a custom kind only after a manifest has defined it.
			if k := kind.Of(o); !k.IsCustom() && !slices.Contains(kinds, k) {
				kinds = append(kinds, k)
			}
		}
		if len(kinds) == 0 {
			return play.Step{}, false
		}
		k := kinds[pick.IntN(len(kinds))]
		objects = slices.DeleteFunc(objects, func(o kind.Object) bool { return kind.Of(o) != k })
		return deletion(k, objects[pick.IntN(len(objects))].GetName()), true
	})
}
