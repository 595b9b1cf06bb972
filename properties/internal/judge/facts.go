package judge

import (
	"slices"
	"strings"
)

// Step says that a scenario's step begins.
type Step struct {
	Text string
	// Passive steps only wait or look.
	Passive bool
}

// Type implements sim.Fact.
func (Step) Type() string { return "step" }

// IsProgress implements sim.Progress.
func (s Step) IsProgress() bool { return !s.Passive }

func (s Step) String() string { return s.Text }

// Refused says that the last step was refused, or that its fault found nothing to strike.
type Refused struct{ Reason string }

// Type implements sim.Fact.
func (Refused) Type() string { return "refused" }

func (r Refused) String() string { return "refused: " + r.Reason }

// Settled says that the world was given its time to settle.
type Settled struct {
	// Restless says what was still changing when that time ran out. It is empty if the world did settle.
	Restless string
}

// Type implements sim.Fact.
func (Settled) Type() string { return "settled" }

func (s Settled) String() string {
	if s.Restless != "" {
		return "not settled: " + s.Restless
	}
	return "settled"
}

// Ends holds how a run ended, and how its twin did: the same steps with the same seed, less the faults.
type Ends struct {
	Own, Twin map[string]End
	// NoTwin says why the twin has no end to compare with. It is empty if it has.
	NoTwin string
}

// End is the final state of one thing that the user asked for.
type End struct {
	Owner, Namespace string
	// Accepted holds the steps that shaped it. Two ends are compared only if these are the same.
	Accepted []string
	Fields   map[string]string
	// Timed holds the beginnings of the paths whose values timing alone can change.
	Timed    []string
	Involves []string
}

// Unsure reports whether timing alone can change a field.
func (e End) Unsure(path string) bool {
	return slices.ContainsFunc(e.Timed, func(prefix string) bool { return strings.HasPrefix(path, prefix) })
}

// Type implements sim.Fact.
func (Ends) Type() string { return "twin" }

func (e Ends) String() string {
	if e.NoTwin != "" {
		return "not compared: " + e.NoTwin
	}
	return "compared with the fault-free twin"
}
