package report

import (
	"fmt"
	"slices"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
)

var struckNothing = play.Outcome{Class: "idle", Text: "struck nothing"}

// pageStep is a step as a page lists it.
type pageStep struct {
	Step string
	play.Outcome
}

func (r *Recording) pageSteps(outcomes []play.Outcome) (steps []pageStep) {
	for i, text := range r.Steps() {
		steps = append(steps, pageStep{Step: text})
		if i < len(outcomes) {
			steps[i].Outcome = outcomes[i]
		}
	}
	return steps
}

// pageSteps says no more than a finding that was read from a folder can.
func (f *Finding) pageSteps() (steps []pageStep) {
	for i, text := range f.Steps {
		steps = append(steps, pageStep{Step: text})
		if slices.Contains(f.Refused, i) {
			steps[i].Outcome = play.Outcome{Class: "refused", Text: "refused"}
		} else if slices.Contains(f.Added, i) {
			steps[i].Outcome = play.Outcome{Class: "added", Text: "added"}
		}
	}
	return steps
}

// outcomes reads from the trace what became of each step.
func (r *Recording) outcomes(findings []shownFinding) (outcomes []play.Outcome) {
	for _, e := range r.Events {
		last := len(outcomes) - 1
		switch e.Fact.(type) {
		case judge.Step:
			var outcome play.Outcome
			failed := func(f shownFinding) bool { return f.Invariant == play.Expectation.Name && f.Event == e.Seq }
			if slices.Contains(r.idle, last+1) {
				outcome = struckNothing
			} else if r.Case.Steps[last+1].IsExpectation() && slices.ContainsFunc(findings, failed) {
				outcome = play.Outcome{Class: "failed", Text: "failed"}
			}
			outcomes = append(outcomes, outcome)
		case judge.Refused:
			outcomes[last] = play.Outcome{Class: "refused", Text: r.text(e)}
		}
	}
	for len(outcomes) < len(r.Case.Steps) {
		outcomes = append(outcomes, play.Outcome{Class: "unreached", Text: "never ran"})
	}
	return outcomes
}

// idleAmong returns the first few faults that struck nothing.
func idleAmong(steps []pageStep) (idle []string) {
	const most = 3
	for _, step := range steps {
		if step.Outcome == struckNothing {
			idle = append(idle, step.Step)
		}
	}
	if len(idle) > most {
		return append(idle[:most], fmt.Sprint("and ", len(idle)-most, " more"))
	}
	return idle
}
