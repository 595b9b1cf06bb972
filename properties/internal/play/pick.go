package play

import (
	"github.com/squall/squall/sim"
)

// Picked returns a step that is chosen when its turn comes, as a user would after a look at the cluster. choose
// returns false if there is nothing to choose from, and then the step is the guess. A saved scenario has the choice.
func Picked(guess Step, choose func(r *Run, pick *sim.Rand) (Step, bool)) Step {
	step := guess
	step.Resolve = func(r *Run) Step {
		if chosen, ok := choose(r, r.World.Rand("pick/"+guess.Words[0])); ok {
			return chosen
		}
		return guess
	}
	return step
}
