package campaign

import (
	"fmt"
	"maps"
	"slices"

	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/scenario"
	"github.com/squall/squall/sim/secret"
)

// Setbacks holds why each of some things has not happened in any run, and nothing for one that ever has.
type Setbacks map[string]string

// note keeps the first reason by the alphabet, so that the order of the runs does not matter.
func (s *Setbacks) note(what, reason string) {
	if *s == nil {
		*s = Setbacks{}
	}
	if before, seen := (*s)[what]; !seen || reason < before {
		(*s)[what] = reason
	}
}

func (s *Setbacks) add(other Setbacks) {
	for what, reason := range other {
		s.note(what, reason)
	}
}

// lasting describes those that never happened. The format takes the thing, and the reason.
func (s Setbacks) lasting(format string) (texts []string) {
	for _, what := range slices.Sorted(maps.Keys(s)) {
		if s[what] != "" {
			texts = append(texts, fmt.Sprintf(format, what, s[what]))
		}
	}
	return texts
}

// Sources is what the runs have made of the inputs that are a [play.Source].
type Sources struct {
	// Inputs are to be checked, by name. The user's Steps are to be accepted, and their Expects judged.
	Inputs  Setbacks `json:"inputs,omitempty"`
	Steps   Setbacks `json:"steps,omitempty"`
	Expects Setbacks `json:"expects,omitempty"`
}

func (s *Sources) add(other Sources) {
	s.Inputs.add(other.Inputs)
	s.Steps.add(other.Steps)
	s.Expects.add(other.Expects)
}

func (s *Sources) count(source *play.Source, result *play.Result) {
	if source == nil {
		return
	}
	refusals := map[int]string{}
	for _, refusal := range result.Refusals {
		if !refusal.Expected {
			refusals[refusal.Step] = secret.Mask("", refusal.Reason)
		}
	}
	s.Inputs.note(source.Name, inVain(result, refusals))
	for _, step := range source.Steps {
		if step.IsExpectation() {
			s.Expects.note(nameOf(step), "that takes a run in which it is reached, and no step is refused")
		}
	}
	for i, step := range result.Steps {
		switch {
		case !step.IsWritten():
		case step.IsExpectation():
			s.Expects.note(nameOf(step), "")
		default:
			s.Steps.note(nameOf(step), refusals[i])
		}
	}
}

// nameOf leaves out a fault's arguments, which each run may pick anew.
func nameOf(step play.Step) string {
	words := step.Words
	if words[0] == "fault" {
		words = words[:2]
	}
	return step.Place.String() + ": " + scenario.Join(words)
}

// inVain says why a run has checked nothing of its input, or is empty if it has.
func inVain(result *play.Result, refusals map[int]string) string {
	if len(result.Owners) > 0 || result.Checked[play.Expectation.Name].Judged > 0 {
		return ""
	}
	for i, step := range result.Steps {
		if refusals[i] != "" && isCommand(step) {
			return fmt.Sprintf("%s was refused: %s", step, refusals[i])
		}
	}
	if len(Commands(result)) == 0 {
		return noCommand
	}
	return ""
}

// unchecked names an input of which no run has checked anything, or is empty.
func (s *Sources) unchecked() string {
	if inputs := s.Inputs.lasting("nothing of %s was checked: %s"); len(inputs) > 0 {
		return inputs[0]
	}
	return ""
}

// AlwaysRefused returns a warning for each of the user's steps that no run had accepted.
func (s *Sources) AlwaysRefused() []string { return s.Steps.lasting("%s was refused in every run: %s") }

// NeverJudged returns a warning for each of the user's expect steps that no run was held to.
func (s *Sources) NeverJudged() []string { return s.Expects.lasting("%s was never judged: %s") }
