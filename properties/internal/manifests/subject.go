// Package manifests is the subject that has no code of its own: objects that a user applies, and what the
// cluster makes of them.
package manifests

import (
	"github.com/squall/squall/faults"
	"github.com/squall/squall/properties/internal/invariant"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim"
)

// Name is what scenario files and summaries call this subject.
const Name = "manifests"

// Subject implements subject.Subject.
type Subject struct {
	// Namespace is that of the objects and steps that name none.
	Namespace string
	// Files is needed only to read steps.
	Files *play.Manifests

	// The rest is needed only to generate steps. Kubectl lets runs give more commands than the first apply.
	Manifest *play.Manifest
	Kubectl  bool
	Faults   []faults.Fault
	// Twice says that the manifest has to be applied again, once its own webhooks are up.
	Twice bool
}

// New implements play.Subject.
func (s Subject) New() play.Instance { return &instance{subject: s} }

// Offer implements play.Subject. There is no process to strike.
func (Subject) Offer() faults.Offer { return faults.Offer{} }

// ScenarioName implements play.Named.
func (Subject) ScenarioName() string { return Name }

// Dialect implements subject.Subject. The steps that all subjects share are enough.
func (s Subject) Dialect() play.Dialect {
	return play.Dialect{Namespace: s.Namespace, Manifests: s.Files}
}

// Invariants implements subject.Subject.
func (s Subject) Invariants() []judge.Invariant {
	declared := s.declared()
	return []judge.Invariant{
		invariant.NoChurn(invariant.CountedCauses), unitsConverge(declared), DrainsFinish(declared...),
		invariant.MountsBounded(), invariant.SameEndState(), invariant.AsAsked(),
	}
}

// declared returns the objects that a scenario's steps may apply.
func (s Subject) declared() (keys []sim.Key) {
	files := s.Files.All()
	if s.Manifest != nil {
		files = append(files, s.Manifest)
	}
	for _, m := range files {
		for _, o := range m.Objects {
			keys = append(keys, play.KeyIn(s.Namespace, o))
		}
	}
	return keys
}
