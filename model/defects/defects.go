// Package defects lists the known defects that can be switched on in the Juju model.
//
// A defect is a wrong mechanism at the one place where it was wrong. It never announces itself: its
// symptom has to emerge from the simulation, and nothing outside the model may ask which are on.
package defects

import (
	"errors"
	"slices"

	"github.com/squall/squall/sim/document"
)

// Name names a defect.
type Name string

// The defects.
const (
	UnsortedFiles       Name = "unsorted-files"
	PVCLookupIgnoresID  Name = "pvc-lookup-ignores-id"
	UnitCounterSurvives Name = "unit-counter-survives"
)

// Defect describes one defect.
type Defect struct {
	Name      Name
	Mechanism string
	// Needs says what a run must contain for the mechanism to be reached.
	Needs string
}

var catalogue = []Defect{
	{
		Name:      UnsortedFiles,
		Mechanism: "The file map of a v1 or v2 podspec becomes ConfigMap volume items in map order",
		Needs:     "a v1 or v2 podspec with a set of several files",
	},
	{
		Name:      PVCLookupIgnoresID,
		Mechanism: "A sidecar application looks up claims without its storage id",
		Needs:     "a sidecar application deployed where an earlier one of its name left claims",
	},
	{
		Name:      UnitCounterSurvives,
		Mechanism: "Sidecar unit numbers go on after removal, while ordinals start at 0",
		Needs:     "a sidecar application deployed under a name that had units before",
	},
}

// All returns every defect.
func All() []Defect { return slices.Clone(catalogue) }

// Find returns the defect of this name.
func Find(name string) (Defect, error) {
	var names []string
	for _, d := range catalogue {
		if string(d.Name) == name {
			return d, nil
		}
		names = append(names, string(d.Name))
	}
	return Defect{}, errors.New(document.Unknown("defect", name, names))
}

// Switches are the defects that are on in one run.
type Switches struct{ reached map[Name]bool }

// Switch returns switches with these defects on.
func Switch(on ...Name) *Switches {
	s := &Switches{reached: map[Name]bool{}}
	for _, name := range on {
		s.reached[name] = false
	}
	return s
}

// On reports whether a defect is on. Ask only where the answer makes a difference: asking counts as reaching it.
func (s *Switches) On(name Name) bool {
	_, on := s.reached[name]
	if on {
		s.reached[name] = true
	}
	return on
}

// Reached returns the defects whose mechanism has run, in the catalogue's order.
func (s *Switches) Reached() []Name {
	var names []Name
	for _, d := range catalogue {
		if s.reached[d.Name] {
			names = append(names, d.Name)
		}
	}
	return names
}
