package juju

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/scenario"
)

// This file decides which of the models that a list names is the one that is played, and keeps the others out of it.

const controllerModel = "controller"

// modelName is a model as the steps know it. The zero value is the one that is current when they start.
type modelName struct {
	// controller is empty where the steps do not say.
	controller, name string
	// added counts how often the steps have added a model of this name.
	added int
}

func (m modelName) is(other modelName) bool {
	sameController := m.controller == other.controller || m.controller == "" || other.controller == ""
	return sameController && m.name == other.name && m.added == other.added
}

func (m modelName) String() string {
	switch {
	case m.name == "":
		return "the model that is current at the start"
	case m.added > 1:
		return "a later model " + strconv.Quote(m.name)
	case m.controller != "":
		return "the model " + strconv.Quote(m.controller+":"+m.name)
	}
	return "the model " + strconv.Quote(m.name)
}

// aimed is a step, and the model that it is for. For kubectl, that is the namespace.
type aimed struct {
	scenario.Step
	at modelName
	// isNamed says that the step names the model itself, and argument at which word, if not in a flag.
	isNamed  bool
	argument int
}

func (a aimed) verb() string {
	if a.Words[0] != "juju" || len(a.Words) < 2 {
		return ""
	}
	return a.Words[1]
}

// models follows what juju's client would take for the current model.
type models struct {
	current     modelName
	added       map[string]int
	controllers map[string]bool
	// entered holds the names that add-model and switch have given, and used also those that a change has named.
	entered, used map[string]bool
}

// find reads [CONTROLLER:][OWNER/]MODEL.
func (m *models) find(text string) modelName {
	controller, name, hasController := strings.Cut(text, ":")
	if !hasController {
		controller, name = "", text
	}
	name = name[strings.LastIndexByte(name, '/')+1:]
	if name == "" {
		return m.current
	}
	return modelName{controller: controller, name: name, added: m.added[name]}
}

// argumentsOf returns the indexes of the words after a verb that are neither flags nor their values.
func argumentsOf(words []string) (indexes []int) {
	takesValue := []string{"-c", "--controller", "--config", "--credential", "--owner", "-t", "--timeout", "--query",
		"--agent-version", "--constraints", "--model-default", "--bootstrap-constraints", "--bootstrap-base", "--add-model"}
	for i := 2; i < len(words); i++ {
		if slices.Contains(takesValue, words[i]) {
			i++
		} else if !strings.HasPrefix(words[i], "-") {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// aim respells a juju step, and finds its model.
func (m *models) aim(step scenario.Step) aimed {
	words, named := respelt(step.Words)
	a := aimed{Step: step}
	a.Words, named = words, cmp.Or(named, step.Model)
	switch args := argumentsOf(words); {
	case len(args) == 0:
	case a.verb() == "bootstrap":
		m.controllers[words[args[len(args)-1]]] = true
	case a.verb() == "add-model":
		m.added[words[args[0]]]++
		a.argument = args[0]
	case a.verb() == "destroy-model" || (a.verb() == "switch" && !m.controllers[words[args[0]]]):
		a.argument = args[0]
	case a.verb() == "wait-for" && len(args) > 1 && words[args[0]] == "model":
		a.argument = args[1]
	}
	if a.argument > 0 {
		named = words[a.argument]
	}
	a.at, a.isNamed = m.find(named), named != ""
	enters := a.argument > 0 && (a.verb() == "add-model" || a.verb() == "switch")
	if enters && !slices.Contains(words, "--no-switch") {
		m.current = a.at
	}
	m.entered[a.at.name] = m.entered[a.at.name] || enters
	m.used[a.at.name] = m.used[a.at.name] || enters || (a.argument == 0 && scenario.Changes(words))
	return a
}

// played returns the step whose model is played. Unless the user has chosen, that is the first deploy into the
// current model, or else the first deploy.
func played(steps []aimed, chosen string) aimed {
	deploys := func(a aimed) bool { return a.verb() == "deploy" && a.at.name != controllerModel }
	for _, decides := range []func(aimed) bool{
		func(a aimed) bool { return deploys(a) && chosen != "" && a.at.name == chosen },
		func(a aimed) bool { return deploys(a) && (!a.isNamed || a.at.name == status.ModelName) },
		deploys,
		func(a aimed) bool { return a.verb() == "add-model" },
		func(a aimed) bool { return a.verb() != "" && scenario.Changes(a.Words) && a.at.name != controllerModel },
	} {
		if i := slices.IndexFunc(steps, decides); i >= 0 {
			return steps[i]
		}
	}
	return aimed{}
}

// oneModel returns the steps as they are for the one model here, with a warning for each change of another.
func (l *loader) oneModel(written []scenario.Step) (kept []scenario.Step) {
	m := &models{added: map[string]int{}, controllers: map[string]bool{}, entered: map[string]bool{}, used: map[string]bool{}}
	steps := make([]aimed, len(written))
	for i, step := range written {
		if step.Words[0] == "juju" {
			steps[i] = m.aim(step)
		} else {
			steps[i] = m.aimAtNamespace(step)
		}
	}
	first := played(steps, l.model)
	if l.model != "" && first.at.name != l.model && len(written) > 0 {
		l.ignore(fmt.Sprintf("--model %s has no effect on %s: no step deploys into such a model", l.model, written[0].File))
	}
	s := sorter{loader: l, models: m, ours: first.at}
	if first.at.name != "" && first.at.name != status.ModelName {
		l.warn(fmt.Sprintf("%s: %s is played as %q, the one model here", first.Place, first.at, status.ModelName))
	}
	for _, a := range steps {
		if a.Words[0] != "juju" {
			kept = append(kept, s.sortKubectl(a)...)
		} else {
			kept = append(kept, s.sortJuju(a)...)
		}
	}
	return kept
}

// sorter keeps the steps that are for one model.
type sorter struct {
	*loader
	*models
	ours modelName
	// hasApplied says that a manifest may have made a namespace by now.
	hasApplied bool
}

func (s *sorter) isOurs(m modelName) bool {
	return m.is(s.ours) || (m.name == status.ModelName && m.added <= 1) || (m.name == "" && !s.entered[s.ours.name])
}

// guessesOurs is for a step that has to name its model, in a list that never says which one it starts in.
func (s *sorter) guessesOurs(a aimed) bool {
	if s.ours.name != "" || a.Form == scenario.Written || s.used[a.at.name] || a.at.name == controllerModel {
		return false
	}
	s.warn(fmt.Sprintf("%s: %q is taken for the model that the steps start in", a.Place, a.at.name))
	return true
}

func (s *sorter) passOver(a aimed, command string) {
	hint := ""
	if s.ours.name == "" && !s.entered[a.at.name] && a.at.name != controllerModel {
		hint = fmt.Sprintf(". If they are the same, start with juju switch %s", a.at.name)
	}
	why := fmt.Sprintf("it is for %s, and only %s is played", a.at, s.ours)
	s.ignored.AddEach(a.String(), command+" is passed over: "+why+hint)
}

var nameInQuery = regexp.MustCompile(`(^|[^.\w-]|--query=)name *== *["'][\w-]+["']`)

func (s *sorter) sortJuju(a aimed) []scenario.Step {
	switch verb := a.verb(); {
	case verb == "add-model" && slices.ContainsFunc(a.Words, func(word string) bool { return strings.HasPrefix(word, "--config") }):
		s.ignored.Add(a.String(), "juju add-model --config is not modelled", "give the settings to juju model-config")
		return nil
	case verb == "add-model" || verb == "switch" || onlyLooks(a.Words):
		return nil
	case verb == "" || verb == "upgrade-controller" || (lacking.MatchString(verb) && !isVisit(verb)) || !commandName.MatchString(verb):
	case a.at.name == controllerModel && (verb == "upgrade-model" || verb == "upgrade-juju"):
		a.Words = append(a.Words, "-m", controllerModel)
	case s.isOurs(a.at) || (a.argument > 0 && s.guessesOurs(a)):
		if a.argument > 0 {
			a.Words[a.argument] = status.ModelName
			renameInQuery(a.Words, a.at.name)
		}
	default:
		s.passOver(a, "juju "+verb)
		return nil
	}
	return []scenario.Step{a.Step}
}

// renameInQuery has a query that asks for the model's name ask for the one that it has here.
func renameInQuery(words []string, name string) {
	for i, word := range words {
		words[i] = nameInQuery.ReplaceAllStringFunc(word, func(test string) string {
			quote := test[len(test)-1:]
			return strings.Replace(test, quote+name+quote, quote+status.ModelName+quote, 1)
		})
	}
}
