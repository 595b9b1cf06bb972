package juju

import (
	"slices"

	"pgregory.net/rapid"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/model"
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

func (o opening) steps() (steps []play.Step) {
	if o.manifest != nil {
		steps = append(steps, play.Kubectl{Verb: "apply", Manifest: o.manifest}.Step())
	}
	for _, c := range o.commands {
		steps = append(steps, commandStep(c))
	}
	return steps
}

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
	return rapid.Custom(func(t *rapid.T) []play.Step { return s.draw(explore.Draw{T: t}) })
}

func (s space) draw(d explore.Draw) []play.Step {
	w := &writer{Draw: d, space: s, generated: s.isEmpty()}
	w.write()
	return w.steps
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
	w.enabledVerbs = explore.Subset(w.Draw, explore.OneOf(w.Draw, 25, 50, 80), weighted(w.verbs))
	w.enabledFaults = w.Faults(w.faults)
	// With no commands, the deployment is left in peace.
	if len(w.verbs) > 0 {
		w.startLastingFaults()
	}
	if w.open(); len(w.verbs) == 0 {
		w.startLastingFaults()
	}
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

func weighted(verbs []model.Verb) (choices []model.Verb) {
	for _, verb := range verbs {
		switch verb {
		case model.Deploy, model.DestroyModel: // These have their own places.
		case model.RemoveApplication:
			choices = append(choices, verb, verb) // It has the most flags, and leads to a name being used again.
		default:
			choices = append(choices, verb)
		}
	}
	return choices
}

// startLastingFaults puts first the faults that never end, where they meet everything that follows.
func (w *writer) startLastingFaults() {
	for _, f := range w.enabledFaults {
		if f.Lasting && w.Percent(80) {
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
