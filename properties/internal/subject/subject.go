// Package subject says what the pipeline needs of the thing under test. The Juju model, plain manifests and a
// hosted controller each implement it.
package subject

import (
	"slices"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/properties/internal/generate"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
)

// Subject is the thing under test. It holds nothing of any one run.
type Subject interface {
	// Subject starts it in a world, and names its processes.
	play.Subject
	// Dialect reads its steps from a scenario file.
	Dialect() play.Dialect
	// Generate draws the steps of one run. It is called from several goroutines.
	Generate(d generate.Draw) []play.Step
	// Tours returns the scenarios that a sweep goes through. They are short, have no faults, and give each command
	// once, after a wait.
	Tours(d generate.Draw) [][]play.Step
	// Allows reports whether a search may inject the fault of this name.
	Allows(fault string) bool
	// Invariants lists all that it can be held to. Only their names and promises are for use.
	Invariants() []judge.Invariant
}

// InvariantNames returns the names of all that a run of the subject can violate.
func InvariantNames(s Subject) []string {
	names := []string{play.Expectation.Name, play.EventBudget.Name}
	for _, invariant := range s.Invariants() {
		names = append(names, invariant.Name)
	}
	return names
}

// Available returns those of the faults that can strike the subject.
func Available(s Subject, among []faults.Fault) []faults.Fault {
	offer := s.Offer()
	return slices.DeleteFunc(slices.Clone(among), func(f faults.Fault) bool { return f.Available(offer) != nil })
}

// Has reports whether one of the faults has this name.
func Has(among []faults.Fault, name string) bool {
	return slices.ContainsFunc(among, func(f faults.Fault) bool { return f.Name == name })
}
