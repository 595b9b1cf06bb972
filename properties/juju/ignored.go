package juju

import (
	"fmt"
	"slices"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/model"
	"github.com/squall/squall/properties/internal/manifests"
	"github.com/squall/squall/properties/internal/strategy"
)

// This file finds the flags that have no effect on the inputs that they were given with.

// remarksOn is [loader.remarks], with those on the flags. looksUp says whether the inputs name charms to be found.
func (l *loader) remarksOn(in Inputs, looksUp bool) (warnings, notModelled []string) {
	ignored := l.library.Unused()
	if len(in.Charms) > 0 && !looksUp {
		ignored = append(ignored, "--charms has no effect: no input names a charm to look for")
	}
	warnings, notModelled = l.remarks()
	return union(slices.Clip(warnings), ignored), union(slices.Clip(notModelled), ignored)
}

// ignored names the options that have no effect on any input.
func (s *Search) ignored(o Options) []string {
	ignored := o.ignoredRelease(s.kubernetes)
	if s.Subject() == "" {
		ignored = append(ignored, s.ungiven(o)...)
		return append(ignored, unavailable(o.Faults, jujuSubject{}.Offer(), "the model of Juju")...)
	}
	ignored = append(ignored, unavailable(o.Faults, manifests.Subject{}.Offer(), "plain manifests")...)
	for _, verb := range o.Commands {
		if verb != kubectl && len(o.Commands) < len(Commands()) {
			ignored = append(ignored, fmt.Sprintf("--commands %s has no effect: plain manifests take only kubectl", verb))
		}
	}
	return ignored
}

// ungiven names the commands that were asked for by name, and that no search of these inputs gives.
func (s *Search) ungiven(o Options) (ignored []string) {
	for _, verb := range o.Commands {
		gives := func(in input) bool { return space{commands: in.commands}.codeWeight(verb) > 0 }
		needsCode := verb.NeedsCode() && verb != model.Exec
		if needsCode && len(o.Commands) < len(Commands()) && !s.anyInput(gives) {
			ignored = append(ignored, fmt.Sprintf("--commands %s has no effect: a search gives only run and update-secret, "+
				"to a charm whose code runs and that has actions or an option of type secret", verb))
		}
	}
	return ignored
}

// unswept names the faults and commands that were asked for by name, and that a sweep has no use for.
func unswept(sweep *strategy.Sweep, o Options) (ignored []string) {
	for _, f := range o.Faults {
		if !sweep.Uses(f.Name) && len(o.Faults) < len(faults.All()) {
			ignored = append(ignored, "--faults: a sweep does not inject "+f.Name)
		}
	}
	for _, verb := range o.Commands {
		if !sweep.Uses(string(verb)) && len(o.Commands) < len(Commands()) {
			ignored = append(ignored, fmt.Sprintf("--commands: the sweep of these inputs does not give %s", verb))
		}
	}
	return ignored
}

// leftOut warns of the faults that strike some of the inputs, and not the manifests among them.
func (s *Search) leftOut(o Options) []string {
	if s.Subject() != "" || !s.anyInput(func(in input) bool { return in.manifest != nil }) {
		return nil
	}
	return unavailable(o.Faults, manifests.Subject{}.Offer(), "plain manifests")
}

func (o Options) ignoredRelease(kubernetes string) []string {
	if kubernetes == "" || o.Backend == nil {
		return nil
	}
	return []string{"--kubernetes " + kubernetes + " has no effect: a real server is of its own release"}
}

// unavailable warns of each fault that was asked for by name, and that cannot strike a subject.
func unavailable(asked []faults.Fault, offer faults.Offer, subject string) (warnings []string) {
	if len(asked) == len(faults.All()) {
		return nil
	}
	for _, f := range asked {
		if err := f.Available(offer); err != nil {
			warnings = append(warnings, fmt.Sprintf("--faults: the fault %s is left out for %s: %v", f.Name, subject, err))
		}
	}
	return warnings
}
