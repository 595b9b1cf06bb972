package hosted

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/properties/internal/subject"
	"github.com/squall/squall/sim/document"
)

func (s *Subject) checkSteps() error {
	taken := []string{"create", "delete", "kubectl", "fault", "wait", "settle", "expect"}
	if s.hasEdits {
		taken = append(taken, setVerb, unsetVerb)
	}
	for _, f := range faults.All() {
		// A controller has no hooks, and its users may well pause something.
		if f.Name != "hook-kill" && f.Name != pauseName {
			taken = append(taken, f.Name)
		}
	}
	// A change names its object, and so cannot be taken for the controller's upgrade.
	if s.Previous != nil && !slices.ContainsFunc(s.Steps, func(own Step) bool { return own.name == upgradeName && own.changes != nil }) {
		taken = append(taken, upgradeName)
	}
	var errs []error
	for _, step := range s.Steps {
		switch {
		case step.name == "" || slices.Contains(taken, step.name):
			errs = append(errs, fmt.Errorf("the step %q needs a name of its own", step.name))
			continue
		case step.changes != nil && !slices.ContainsFunc(s.Objects, step.changes):
			errs = append(errs, fmt.Errorf("the step %q changes a type that none of the Subject's Objects has", step.name))
		}
		for _, value := range step.values {
			_, err := step.parse(value)
			errs = append(errs, err)
		}
		taken = append(taken, step.name)
	}
	return errors.Join(errs...)
}

func (s *Subject) checkNames() error {
	invariants := subject.InvariantNames(s)
	known := append(slices.Clone(invariants), upgradeName)
	for _, f := range faults.All() {
		known = append(known, f.Name)
	}
	for _, step := range s.Steps {
		known = append(known, step.name)
	}
	var errs []error
	for _, name := range s.Enable {
		if !slices.Contains(optIn, name) {
			errs = append(errs, errors.New("Enable: "+document.Unknown("opt-in invariant", name, optIn)))
		}
	}
	for _, name := range s.Disable {
		if !slices.Contains(known, name) {
			errs = append(errs, errors.New("Disable: "+document.Unknown("invariant or fault", name, known)))
		}
	}
	for _, k := range s.Known {
		if !slices.Contains(invariants, k.Invariant) {
			errs = append(errs, errors.New("Known: "+document.Unknown("invariant", k.Invariant, invariants)))
		}
	}
	for _, path := range s.Ignore {
		if !strings.HasPrefix(path, ".") {
			errs = append(errs, fmt.Errorf("a path in Ignore begins with a dot, as .status.lastSync does, and %q does not", path))
		}
	}
	return errors.Join(errs...)
}
