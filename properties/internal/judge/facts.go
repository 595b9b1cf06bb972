package judge

import "github.com/squall/squall/sim"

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
	// Busiest is who ran most often while nothing changed, and PerSecond how often.
	Busiest   sim.Identity
	PerSecond float64
}

// Type implements sim.Fact.
func (Settled) Type() string { return "settled" }

func (s Settled) String() string {
	if s.Restless != "" {
		return "not settled: " + s.Restless
	}
	return "settled"
}
