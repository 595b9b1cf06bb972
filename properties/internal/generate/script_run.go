package generate

import (
	"slices"
	"time"

	"github.com/squall/squall/properties/internal/play"
)

// Expects says which of a script's expect steps a run may be held to.
type Expects int

const (
	// None is for a run with a fault that the scenario does not have.
	None Expects = iota
	// AtRest are those that follow the scenario's own settle, if no race has been staged. They are about where the
	// steps lead, however fast. It is for a run with another seed than the scenario's.
	AtRest
	// Timed are also the others, if nothing has been added since the scenario last settled, nor in a staged race.
	Timed
)

// With returns the steps of one run. A command that is to be refused is left out with its expect step, since what
// follows counts on its having had no effect.
func (s Script) With(added Additions, expects Expects) (steps []play.Step) {
	var retimed, atRest bool
	for i, step := range s.Steps {
		for _, more := range added[i] {
			if s.Gaps[i].unfinished {
				more = unjudged(more)
			}
			steps, retimed = append(steps, more), true
		}
		if !step.IsExpectation() {
			if s.Gaps[i].staged && expects != None && (retimed || expects == AtRest) {
				if slices.ContainsFunc(steps, isLasting) {
					return s.With(added, None)
				}
				expects = None
			}
			atRest = isSettle(step)
			retimed = retimed && !atRest
		}
		holds := (atRest && expects >= AtRest) || (!retimed && expects == Timed)
		isClaim := step.IsExpectation() || (!step.Passive && play.IsToBeRefused(s.Steps, i))
		if holds || !isClaim {
			steps = append(steps, step)
		}
	}
	return append(steps, added[len(s.Steps)]...)
}

// longWait stands for a settling. It outlasts a pod's toleration of a lost node.
const longWait = 10 * time.Minute

// unjudged returns a step that neither is a settle, nor shrinks to one.
func unjudged(step play.Step) play.Step {
	if isSettle(step) {
		step = play.Wait(longWait)
	}
	if simpler := step.Simpler; simpler != nil {
		step.Simpler = func() (steps []play.Step) {
			for _, other := range slices.DeleteFunc(simpler(), isSettle) {
				steps = append(steps, unjudged(other))
			}
			return steps
		}
	}
	return step
}

func isSettle(step play.Step) bool { return step.Words[0] == "settle" }

// isLasting is true of expect always, which is also about the steps after it.
func isLasting(step play.Step) bool { return step.IsExpectation() && step.Words[1] == "always" }
