// Package defects lists the known defects that can be switched on in the Juju model.
//
// A defect is a wrong mechanism at the one place where it was wrong. It never announces itself: its
// symptom has to emerge from the simulation, unless it is marked SymptomOnly. Nothing outside the model may
// ask which are on.
package defects

import (
	"errors"
	"slices"

	"github.com/squall/squall/sim/document"
)

// Name names a defect.
type Name string

// Defect describes one defect.
type Defect struct {
	Name      Name
	Mechanism string
	// Needs says what a run must contain for the mechanism to be reached.
	Needs string
	// Report names the public reports, and Series the Juju series in which a report or the code shows the defect.
	Report string
	Series []string
	// Seen gives the reported versions, as closely as they are known.
	Seen string
	// Fix is the upstream fix, with the releases that have it. It is empty if none is known.
	Fix string
	// Inferred says that the cause is not confirmed upstream.
	Inferred bool
	// SymptomOnly says that the model writes the reported text and no more, so finding it shows little.
	SymptomOnly bool
}

// Provenance says in a line where the defect is known, where it is only presumed, and what fixes it.
func (d Defect) Provenance() string {
	text := d.Report
	if d.Seen != "" {
		text += ", reported against " + d.Seen
	}
	if between := d.between(); len(between) > 0 {
		text += "; presumed in " + list(between)
	}
	if d.Fix == "" {
		text += "; no upstream fix is known"
	} else {
		text += "; fixed by " + d.Fix
	}
	if d.Inferred {
		text += "; the cause is inferred"
	}
	if d.SymptomOnly {
		text += "; only its symptom is modelled"
	}
	return text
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
