package juju

import (
	"strconv"

	"github.com/squall/squall/properties/internal/generate"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim/kind"
)

// meddle is a user who goes round Juju: they change a field of an application's object, or delete the object.
func (w *writer) meddle(app *plannedApp) {
	name := app.deploy.Target
	workload := app.deploy.Charm.WorkloadKind()
	k := generate.OneOf(w.Draw,
		play.Kubectl{Verb: "patch", Kind: kind.Service, Name: name, Patch: `{"spec":{"type":"NodePort"}}`},
		play.Kubectl{Verb: "patch", Kind: kind.Service, Name: name, Patch: `{"metadata":{"annotations":{"example.com/team":"blue"}}}`},
		play.Kubectl{Verb: "patch", Kind: workload, Name: name, Patch: `{"spec":{"template":{"metadata":{"annotations":{"example.com/restarted":"` + strconv.Itoa(len(w.Steps)) + `"}}}}}`},
		play.Kubectl{Verb: "delete", Kind: kind.Pod, Name: name + "-" + generate.OneOf(w.Draw, "0", "0", "1", "operator-0")},
		play.Kubectl{Verb: "delete", Kind: generate.OneOf(w.Draw, workload, kind.Service, kind.ServiceAccount), Name: name},
	)
	step := k.Step()
	step.About = []string{name}
	w.Add(step)
}
