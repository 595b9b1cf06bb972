// Package manifests is the subject that has no code of its own: objects that a user applies, and what the
// cluster makes of them.
package manifests

import (
	"context"
	"errors"
	"fmt"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/properties/internal/ignored"
	"github.com/squall/squall/properties/internal/invariant"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/workload"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/sim/manifest"
)

// Name is what scenario files and summaries call this subject.
const Name = "manifests"

// Subject implements subject.Subject.
type Subject struct {
	// Namespace is that of the objects and steps that name none.
	Namespace string
	// Files is needed only to read steps.
	Files *play.Manifests

	// The rest is needed only to generate steps. Kubectl lets runs apply and delete the manifest again.
	Manifest *play.Manifest
	Kubectl  bool
	Faults   []faults.Fault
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
	return []judge.Invariant{
		invariant.NoChurn(invariant.CountedCauses), unitsConverge(s.declared()),
		invariant.MountsBounded(), invariant.SameEndState(), invariant.AsAsked(),
	}
}

// declared returns the objects that a scenario's steps may apply.
func (s Subject) declared() (keys []sim.Key) {
	for _, m := range s.Files.All() {
		for _, o := range m.Objects {
			keys = append(keys, play.KeyIn(s.Namespace, o))
		}
	}
	return keys
}

// TryApply applies the manifest once. If the server refused an object, every run would pass for want of it.
// It notes each workload that does not start, though that is no violation. file is for messages.
func (s Subject) TryApply(ctx context.Context, backend play.Backend, file string, notes *ignored.Notes) error {
	m, trial := s.Manifest, play.Case{Subject: s}
	lines := map[sim.Key]int{}
	for _, o := range m.Objects {
		one := &play.Manifest{Content: manifest.Content{Objects: []kind.Object{o}}}
		trial.Steps = append(trial.Steps, play.Kubectl{Verb: "apply", Manifest: one}.Step())
		lines[play.KeyIn(s.Namespace, o)] = m.Lines[o]
	}
	result, err := play.Play(ctx, trial, play.Options{Backend: backend, Record: true, MaxEvents: 1})
	if err != nil {
		return err
	}
	var errs []error
	for _, refusal := range result.Refusals {
		errs = append(errs, &document.Error{File: file, Line: m.Lines[m.Objects[refusal.Step]], Cause: refusal.Reason})
	}
	survey := workload.NewRecord(result.Objects).Survey()
	for _, o := range survey.Workloads() {
		if t := survey.NotReady(o); t != nil && t.Origin != workload.Manifest {
			notes.Add(fmt.Sprintf("%s:%d", file, lines[sim.KeyOf(o)]), couldNotStart(o, t), "")
		}
	}
	return errors.Join(errs...)
}
