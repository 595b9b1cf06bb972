package juju

import (
	"slices"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/model"
	"github.com/squall/squall/properties/internal/generate"
	"github.com/squall/squall/properties/internal/play"
)

// space is what scenarios are drawn from.
type space struct {
	// version is that of Juju, if one was given. Only samples that it takes are generated.
	version string
	// commands open every scenario. With none, applications are generated.
	commands []model.Command
	spares   []spare
	// lone says that no bundle gives the scale.
	lone   bool
	verbs  []model.Verb
	faults []faults.Fault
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

func (s space) generate(d generate.Draw) []play.Step {
	w := &writer{Writer: generate.Writer{Draw: d}, space: s, generated: len(s.commands) == 0, code: s.runsCode()}
	w.write()
	return w.Steps
}

// writer writes one scenario. It keeps a rough idea of the model, so that most commands make sense;
// where timing or a fault proves it wrong, Juju refuses the command, as it would a user's.
type writer struct {
	generate.Writer
	space
	generated bool
	// manifest is nil unless the run has applied a built-in one.
	manifest *play.Manifest
	// Each run uses only some of the commands, so that those few meet each other often.
	enabledVerbs []model.Verb

	apps  []*plannedApp
	focus *plannedApp
	// code says that some charm's own runs. secrets holds the names of the user's.
	code    bool
	secrets []string
}

type plannedApp struct {
	deploy            model.Command
	deployed, exposed bool
	scale             int
	related           [][2]string
	granted           []string
}

func (w *writer) write() {
	w.ChooseWidth()
	verbs, faults := weighted(w.verbs), w.faults
	if w.code {
		verbs, faults = w.weightedForCode()
	}
	if everyday := slices.DeleteFunc(slices.Clone(verbs), isOccasional); len(everyday) > 0 && w.Percent(50) {
		verbs = everyday
	}
	w.enabledVerbs = generate.Few(&w.Writer, generate.OneOf(w.Draw, 25, 50, 80), verbs)
	w.ChooseFaults(faults)
	command := w.command
	if len(w.verbs) > 0 {
		w.startLastingFaults()
		w.open()
		w.overtake()
	} else {
		// With no commands, the deployment is left in peace.
		command = nil
		w.open()
		w.startLastingFaults()
	}
	w.Mix(func() bool { return len(w.enabledVerbs) == 0 || w.Percent(45) }, command)
	if slices.Contains(w.verbs, model.DestroyModel) && w.Percent(12) {
		w.Add(w.Pause()...)
		w.destroyModel()
		if len(w.Faults) > 0 {
			w.Add(w.Pause()...)
			w.AddFault()
		}
	}
}

// isOccasional is true of the commands that only half of the runs may have, so that the everyday ones still meet often.
func isOccasional(verb model.Verb) bool {
	return slices.Contains([]model.Verb{
		model.SetConstraints, model.Expose, model.Unexpose, model.Exec, model.ImportFilesystem, model.UpgradeController, model.UpgradeModel,
	}, verb)
}

func weighted(verbs []model.Verb) (choices []model.Verb) {
	for _, verb := range verbs {
		switch {
		case verb == model.Deploy || verb == model.DestroyModel: // These have their own places.
		case verb.NeedsCode() && verb != model.Exec:
		case verb == model.Unexpose && slices.Contains(verbs, model.Expose): // They share a place.
		case verb == model.RemoveApplication || verb == model.Refresh:
			choices = append(choices, verb, verb) // They have the most flags, and a removal frees a name to be used again.
		default:
			choices = append(choices, verb)
		}
	}
	return choices
}

// startLastingFaults puts first the faults that never end. They are the background of the run's other faults, as
// the changing order of maps is in any real process, so they do not have to win a place among them.
func (w *writer) startLastingFaults() {
	for _, f := range w.faults {
		if f.Lasting && (w.Calm || len(w.Faults) > 0) && w.Percent(80) {
			w.Inject(f)
		}
	}
}

func (w *writer) open() {
	// A fault that comes first meets the deployment, and Juju's own start.
	if len(w.verbs) > 0 && len(w.Faults) > 0 && w.Percent(25) {
		w.AddFault()
	}
	if slices.Contains(w.verbs, kubectl) && !w.Narrow && !w.code && w.Percent(60) {
		w.manifest = play.Builtin(model.CSINode)
		w.Add(play.Kubectl{Verb: "apply", Manifest: w.manifest}.Step())
	}
	for _, c := range w.commands {
		if c.Verb == model.Deploy {
			if w.lone && c.Charm.RunsCode() && len(w.verbs) > 0 {
				c.Units = generate.OneOf(w.Draw, 1, 2, 2, mostCodeUnits)
			}
			w.apps = append(w.apps, &plannedApp{deploy: c})
			w.deploy(w.apps[len(w.apps)-1])
		} else {
			w.relate(c)
		}
	}
	if w.generated {
		for _, name := range w.names() {
			w.apps = append(w.apps, &plannedApp{deploy: w.sampleDeploy(name)})
			w.deploy(w.apps[len(w.apps)-1])
		}
	}
	if len(w.verbs) == 0 {
		w.Add(play.Settle())
	}
}

// overtake sometimes gives a command while a deployment is under way, which is Juju's longest piece of work.
func (w *writer) overtake() {
	if !w.Calm && len(w.enabledVerbs) > 0 && w.Percent(40) {
		w.Add(w.Moment()...)
		w.command()
	}
}

// names returns those of the generated applications. Some collide with what Juju derives from the first.
func (w *writer) names() []string {
	relates := slices.Contains(w.enabledVerbs, model.Integrate) || slices.Contains(w.enabledVerbs, model.RemoveRelation)
	count := generate.OneOf(w.Draw, 1, 2, 2, 2, 3)
	switch {
	case w.Narrow && relates:
		count = 2
	case w.Narrow:
		count = 1
	}
	names := slices.Clone(sampleNames[:count])
	if count > 1 && w.Percent(30) {
		names[1] = names[0] + generate.OneOf(w.Draw, operatorSuffix, endpointsSuffix, "-data")
	}
	return names
}

func (w *writer) addCommand(c model.Command) { w.Add(commandStep(c)) }
