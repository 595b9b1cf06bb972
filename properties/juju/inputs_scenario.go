package juju

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/campaign"
	"github.com/squall/squall/properties/internal/generate"
	"github.com/squall/squall/properties/internal/manifests"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/strategy"
	"github.com/squall/squall/properties/internal/subject"
)

// scenario reads a scenario or a pasted list, and all that its steps refer to.
func (l *loader) scenario(name string, data []byte, checkDefect func(name string) error) (*campaign.Scenario, error) {
	plain := manifests.Subject{Namespace: status.ModelName, Files: l.manifestReader(nil)}
	loaded, err := campaign.Load(name, data, checkDefect, jujuSubject{loader: l}, plain)
	if err != nil {
		return nil, err
	}
	written := loaded.Written
	if written.Juju.Text != "" {
		written.Juju.Text, err = model.ParseVersion(written.Juju.Text)
		err = written.Juju.Wrap(err)
	}
	if play.NameOf(loaded.Subject) == "" {
		return loaded, err
	}
	if len(written.Defects) > 0 {
		l.ignore(written.Defects[0].String() + ": defects have no effect on plain manifests")
	}
	if written.Juju.Text != "" {
		l.ignore(written.Juju.String() + ": juju has no effect on plain manifests")
	}
	return loaded, err
}

// ignore warns of a part of the input that has no effect.
func (l *loader) ignore(warning string) {
	l.warn(warning)
	l.markNotModelled(warning)
}

func (l *loader) openScenario(name string, data []byte, all Inputs) (input, error) {
	loaded, err := l.scenario(name, data, model.CheckDefect)
	if err != nil {
		return input{}, err
	}
	// One library holds the charms of all paths.
	if loaded.Written.CharmCode && !all.CharmCode && len(all.Paths) > 1 {
		return input{}, errors.New(name + ": charm-code would run the code of the other paths' charms too: " +
			"give --charm-code, or check it alone")
	}
	if expected := loaded.Written.ExpectViolation; expected.Text != "" {
		l.ignore(expected.String() + ": expect-violation has no effect in a search, which reports every violation")
	}
	return input{scenario: loaded, wanted: wantedBy(name, loaded)}, nil
}

// script returns the input's scenario as a search plays it.
func (in input) script(o Options, release model.Release, backend play.Backend) *strategy.Scenario {
	loaded := in.scenario
	played := loaded.Subject
	if !in.isPlain() {
		played = jujuSubject{release: release, memo: &play.Memo{}}
	}
	script := generate.NewScript(loaded.Written.Steps, slices.Clone(loaded.Steps))
	followRemovals(script)
	source := &play.Source{Name: in.name, Backend: loaded.On(play.Backend{}), Steps: loaded.Steps}
	return &strategy.Scenario{
		Input: strategy.Input{Subject: played, Source: source}, Script: script, Seed: loaded.Written.Seed,
		Faults: subject.Available(played, o.Faults), Backend: backend,
	}
}

// followRemovals lets a deployment wait for its name. It also keeps a removal that is refused from making a violation
// of the user's own wait for it.
func followRemovals(script generate.Script) {
	removed, destroyed := map[string]bool{}, false
	for i, step := range script.Steps {
		isWaitGone := len(step.Words) > 1 && step.Words[0] == "wait" && step.Words[1] == "gone"
		switch {
		case gives(step, model.RemoveApplication):
			removed[step.About[0]] = true
		case gives(step, model.DestroyModel):
			destroyed = true
		case gives(step, model.Deploy) && removed[step.About[0]]:
			script.Gaps[i].Ready = []play.Step{ifRemoved(waitGone(step.About[0]))}
		case isWaitGone && (destroyed || removed[step.About[0]]):
			script.Steps[i] = ifRemoved(step)
		}
	}
}

func gives(step play.Step, verb model.Verb) bool {
	return len(step.Words) > 1 && step.Words[0] == "juju" && step.Words[1] == string(verb)
}

// ifRemoved has a wait gone give up if no removal of its application has been accepted.
func ifRemoved(wait play.Step) play.Step {
	step := wait
	step.Resolve = func(r *play.Run) play.Step {
		if app := instanceOf(r).ledger.applications[wait.About[0]]; app != nil && !app.Removed {
			return play.Wait(time.Second)
		}
		return wait
	}
	return step
}

// Seed returns that of the first scenario which gives one, or nil.
func (s *Search) Seed() *uint64 {
	for _, in := range s.inputs {
		if in.scenario != nil && in.scenario.Written.Seed != nil {
			return in.scenario.Written.Seed
		}
	}
	return nil
}

// describeScenario returns all but the steps' words that decides a scenario's runs.
func (in input) describeScenario() string {
	written := in.scenario.Written
	text := fmt.Sprintln(in.name, written.Kubernetes.Text, written.Nodes, written.MaxEvents, play.NameOf(in.scenario.Subject))
	if written.Seed != nil {
		text += fmt.Sprintln(*written.Seed)
	}
	return text + fmt.Sprintln(generate.NewScript(written.Steps, in.scenario.Steps).Gaps)
}

// ignoredByScenarios names what has no effect where the steps are the user's own.
func (s *Search) ignoredByScenarios(o Options) (ignored []string) {
	narrowed := len(o.Commands) > 0 && len(o.Commands) < len(Commands())
	for _, in := range s.inputs {
		if in.scenario == nil {
			continue
		}
		if narrowed {
			ignored = append(ignored, fmt.Sprintf("--commands has no effect on %s: a scenario's commands are its own", in.name))
		}
		if release := in.scenario.Written.Kubernetes; release.Text != "" && o.Backend != nil {
			ignored = append(ignored, release.String()+": kubernetes has no effect: a real server is of its own release")
		}
	}
	return ignored
}
