package play

import (
	"cmp"
	"context"
	"slices"
)

// Source is an input that has a say in how its cases are played. A search keeps its results apart from the others'.
type Source struct {
	// Name is the path that the user gave.
	Name string
	// Backend holds what the input says of the cluster, and of the budget.
	Backend Backend
	// Steps are the user's own, if the input is a scenario.
	Steps []Step
}

// On returns the backend to play the case on: b, with what its source says of all that b leaves open.
func (c Case) On(b Backend) Backend {
	if c.Source == nil {
		return b
	}
	own := c.Source.Backend
	b.Budget, b.Nodes = cmp.Or(b.Budget, own.Budget), cmp.Or(b.Nodes, own.Nodes)
	b.Kubernetes = cmp.Or(b.Kubernetes, own.Kubernetes)
	return b
}

// Input returns the name of the case's source, or "".
func (c Case) Input() string {
	if c.Source == nil {
		return ""
	}
	return c.Source.Name
}

// IsScripted reports whether the case is a search's variation of a user's scenario.
func (c Case) IsScripted() bool { return c.Source != nil && len(c.Source.Steps) > 0 }

// IsWritten tells a step of a file from one that a search has added.
func (s Step) IsWritten() bool { return s.Place.File != "" }

// IsExpectation reports whether it is an expect step.
func (s Step) IsExpectation() bool { return s.Words[0] == "expect" }

// IsToBeRefused reports whether expect refused follows one of the steps.
func IsToBeRefused(steps []Step, i int) bool { return i+1 < len(steps) && steps[i+1].ExpectsRefusal() }

// Versioned is a [Subject] that acts as some version of Juju, which a scenario file has to name.
type Versioned interface{ JujuVersion() string }

// VersionOf returns the version of Juju that a subject acts as, or "".
func VersionOf(s Subject) string {
	if versioned, ok := s.(Versioned); ok {
		return versioned.JujuVersion()
	}
	return ""
}

// Rehearsal is how a case goes when nothing is judged.
type Rehearsal struct {
	// Refused says that some step was refused, and the scenario does not expect that.
	Refused bool
	// Writes counts, for each step that is not passive, the subject's writes in the waits up to the next.
	Writes []int
}

// Rehearse takes a case's steps, and lets the world settle.
func Rehearse(ctx context.Context, c Case, backend Backend) (Rehearsal, error) {
	var rehearsal Rehearsal
	c.Steps = append(slices.Clone(c.Steps), Settle())
	for i, step := range c.Steps {
		switch latest := len(rehearsal.Writes) - 1; {
		case !step.Passive:
			rehearsal.Writes = append(rehearsal.Writes, 0)
		case latest >= 0:
			var stop func()
			start := func(r *Run) { stop = r.countWrites(&rehearsal.Writes[latest]) }
			c.Steps[i] = step.around(start, func(*Run) { stop() })
		}
	}
	// Steering leaves out the last settling, and the end.
	result, err := Play(ctx, c, Options{Backend: backend, asTwin: true, Steer: func(*Run) {}})
	if err != nil {
		return rehearsal, err
	}
	rehearsal.Refused = slices.ContainsFunc(result.Refusals, func(r Refusal) bool { return !r.Expected })
	return rehearsal, nil
}
