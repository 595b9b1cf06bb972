package play

import (
	"context"
	"time"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
)

// DefaultPatience suits most subjects.
const DefaultPatience = 30 * time.Minute

// Subject is the part of a subject.Subject that playing needs.
type Subject interface {
	// New returns the subject's instance for one run. It is called from several goroutines.
	New() Instance
	// Offer names the subject's processes, and what else faults can strike.
	Offer() faults.Offer
}

// Named is a [Subject] that a scenario file has to name, since its steps alone could be another's.
type Named interface{ ScenarioName() string }

// NameOf returns what a scenario file calls a subject, or "".
func NameOf(s Subject) string {
	if named, ok := s.(Named); ok {
		return named.ScenarioName()
	}
	return ""
}

// Instance is a subject in one run.
type Instance interface {
	faults.Subject
	// Start starts it in a new cluster, and gives the judge its invariants.
	Start(c *cluster.Cluster, j *judge.Judge) error
	Namespace() string
	// QuietWindow is longer than any time for which the subject can be idle and still have work to do.
	QuietWindow() time.Duration
	// Patience is how long the world may go on changing after the last step and the last fault.
	Patience() time.Duration
	// Status returns what the subject shows now, for people and as JSON.
	Status() (text string, json []byte)
	// End returns the final state of what the user asked for, by name, for comparison with a twin.
	End() map[string]judge.End
	// Reached names the special paths that the run has taken. Reports use it; nothing is judged by it.
	Reached() []string
}

// Merger is an [Instance] that acts on the latest state, so that a delay makes it see several steps as one.
// Its end can then differ with no harm done, and a difference is checked against twins that are only delayed.
type Merger interface{ MergesSteps() }

// Scheduler is an [Instance] that may do work by the clock for ever, which does not keep the world from settling.
type Scheduler interface {
	// AwaitLull runs the world up to a moment between two rounds of that work.
	AwaitLull()
}

// Outsider is an [Instance] that may run code which Squall knows nothing of.
type Outsider interface {
	// Restless reports whether it is plain by now that the world will not settle. Waiting would cost real time.
	Restless() bool
	// Gaps names what that code has asked for and is not modelled.
	Gaps() []string
}

// Drawer is an [Instance] whose end may hold values that the seed decides, and that it cannot name.
type Drawer interface {
	// Chance reports whether this run's does. A twin then begins with the steps, and one that differs is played
	// again with other seeds.
	Chance() (opening []Step, draws bool)
}

// Blamer is a [Subject] that can tell whose doing a violation is.
type Blamer interface {
	Blame(ctx context.Context, of Instance, c Case, b Backend, v judge.Violation) (cause string, err error)
}

// Supervisor is an [Instance] whose whole run must happen inside something, such as a synctest bubble.
type Supervisor interface {
	// Supervise calls run with the backend to play on. It returns what it saw go wrong from outside, or nil.
	Supervise(c Case, b Backend, run func(Backend)) *Failure
}

// Failure is a breach that does not show in the trace.
type Failure struct {
	Invariant judge.Invariant
	Breach    judge.Breach
	// Abandoned says that the run could not be ended: it has not returned, and may never.
	Abandoned bool
}

func (f *Failure) result(c Case) *Result {
	v := judge.Violation{Invariant: f.Invariant.Name, Promise: f.Invariant.Promise, Breach: f.Breach}
	return &Result{Steps: c.Steps, Violations: []judge.Violation{v}, Objects: sim.NewCache(), Abandoned: true}
}
