package juju

import (
	"fmt"
	"slices"
	"strings"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/properties/internal/campaign"
	"github.com/squall/squall/properties/internal/play"
)

// Wanted is what one input says of the Juju that it is for.
type Wanted struct {
	// Input is its path, or is empty for generated applications.
	Input string
	// Version is empty if it gives none. Observed says that it is what a status shows, and nobody's choice.
	Version  string
	Observed bool
	// Defects is nil if it has no such key.
	Defects []string
}

func wantedBy(name string, s *campaign.Scenario) Wanted {
	w := Wanted{Input: name}
	if play.NameOf(s.Subject) != "" {
		return w
	}
	w.Version = s.Written.Juju.Text
	if s.Written.Defects != nil {
		w.Defects = []string{}
	}
	for _, defect := range s.Written.Defects {
		w.Defects = append(w.Defects, defect.Text)
	}
	return w
}

// Wanted returns one for each input that is played with the model of Juju. [Options.Releases] is the way to heed them.
func (s *Search) Wanted() (all []Wanted) {
	for _, in := range s.inputs {
		if !in.isPlain() {
			in.wanted.Input = in.name
			all = append(all, in.wanted)
		}
	}
	return all
}

func (o Options) releaseOf(in input) model.Release {
	if release, ok := o.Releases[in.name]; ok {
		return release
	}
	return o.Release
}

// onVersions returns the search less the applications that their Juju would refuse, and a warning for each of those.
func (s *Search) onVersions(o Options) (narrowed *Search, warnings []string) {
	narrowed = new(*s)
	narrowed.inputs = slices.Clone(s.inputs)
	for i := range narrowed.inputs {
		in := &narrowed.inputs[i]
		switch version := o.releaseOf(*in).Version(); {
		case version == "" || in.isPlain():
		case in.scenario != nil:
			warnings = append(warnings, in.refusedCharms(version)...)
		case len(in.commands) == 0:
			warnings = append(warnings, ungenerated(version)...)
		default:
			warnings = append(warnings, in.leaveOutRefused(version)...)
		}
	}
	return narrowed, warnings
}

// refusedCharms says nothing of a scenario that goes on to another version.
func (in input) refusedCharms(version string) (warnings []string) {
	upgrades := func(step play.Step) bool {
		return step.Words[0] == "juju" && strings.HasPrefix(step.Words[1], "upgrade-")
	}
	if slices.ContainsFunc(in.scenario.Steps, upgrades) {
		return nil
	}
	for _, c := range in.charms {
		if err := c.CheckVersion(version); err != nil {
			warnings = append(warnings, fmt.Sprintf("%s: its Juju refuses a charm: %v", in.name, err))
		}
	}
	slices.Sort(warnings)
	return warnings
}

// leaveOutRefused keeps the commands if no application is left, so that their refusal is the reason for the verdict.
func (in *input) leaveOutRefused(version string) (warnings []string) {
	refused := map[string]bool{}
	for _, c := range in.commands {
		if c.Verb != model.Deploy {
			continue
		}
		if err := c.Charm.CheckVersion(version); err != nil {
			refused[c.Target] = true
			warnings = append(warnings, fmt.Sprintf("%s: %s is not checked: %v", in.name, c.Target, err))
		}
	}
	left := slices.DeleteFunc(slices.Clone(in.commands), func(c model.Command) bool {
		return slices.ContainsFunc(applicationsIn(c), func(name string) bool { return refused[name] })
	})
	in.refused = !slices.ContainsFunc(left, func(c model.Command) bool { return c.Verb == model.Deploy })
	if !in.refused {
		in.commands = left
	}
	return warnings
}

// ungenerated says which sort of charm a search with no input leaves out.
func ungenerated(version string) (warnings []string) {
	for _, sort := range []struct {
		name  string
		charm *charm.Charm
	}{{"sidecar", sample{mode: "sidecar"}.charm()}, {"podspec", sample{mode: "v3"}.charm()}} {
		if sort.charm.CheckVersion(version) != nil {
			warnings = append(warnings, fmt.Sprintf("Juju %s does not run %s charms, so none is generated", version, sort.name))
		}
	}
	return warnings
}
