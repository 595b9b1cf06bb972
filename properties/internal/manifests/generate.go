package manifests

import (
	"slices"

	"github.com/squall/squall/properties/internal/generate"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/subject"
	"github.com/squall/squall/sim/kind"
)

// Generate implements subject.Subject.
func (s Subject) Generate(d generate.Draw) []play.Step {
	w := &generate.Writer{Draw: d}
	w.ChooseWidth()
	w.ChooseFaults(subject.Available(s, s.Faults))
	if !s.Kubectl {
		w.Add(append(s.install(), play.Settle())...)
		w.Mix(func() bool { return true }, nil)
		return w.Steps
	}
	// A fault that comes first meets the workloads as they start.
	if len(w.Faults) > 0 && w.Percent(25) {
		w.AddFault()
	}
	w.Add(s.install()...)
	commands := generate.Few(w, 60, operations(w, s.Manifest))
	w.Mix(func() bool { return w.Percent(45) }, func() { generate.OneOf(d, commands...)() })
	return w.Steps
}

func (s Subject) install() []play.Step {
	apply := play.Kubectl{Verb: "apply", Manifest: s.Manifest}.Step()
	if s.Twice {
		return []play.Step{apply, play.Settle(), apply}
	}
	return []play.Step{apply}
}

// Tours implements subject.Subject.
func (s Subject) Tours(generate.Draw) [][]play.Step {
	if !s.Kubectl {
		return [][]play.Step{s.install()}
	}
	removal := []play.Step{play.Settle(), play.Kubectl{Verb: "delete", Manifest: s.Manifest}.Step(), play.Settle()}
	return [][]play.Step{slices.Concat(s.install(), removal, s.install())}
}

// Allows implements subject.Subject.
func (s Subject) Allows(fault string) bool { return subject.Has(subject.Available(s, s.Faults), fault) }

// Change returns a step that applies a manifest again, deletes it, or deletes one object of it.
func Change(d generate.Draw, m *play.Manifest) play.Step {
	k := play.Kubectl{Verb: generate.OneOf(d, "apply", "apply", "delete"), Manifest: m}
	own := slices.DeleteFunc(slices.Clone(m.Objects), play.IsAssumed)
	if len(own) > 1 && k.Verb == "delete" && d.Percent(50) {
		o := generate.OneOf(d, own...)
		k.Manifest, k.Kind, k.Namespace, k.Name = nil, kind.Of(o), o.GetNamespace(), o.GetName()
	}
	return k.Step()
}
