package generate

import (
	"slices"

	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/scenario"
)

// Script is a user's scenario, as a search varies it. Its steps stay, in their order. Waits are added where it
// leaves the time open, and faults anywhere.
type Script struct {
	Steps []play.Step
	// Gaps has one for each step: the time before it.
	Gaps []Gap
}

// Gap is what is known of the time before a step.
type Gap struct {
	// Open says that the step is a command which follows another, and that the scenario does not say how soon.
	Open bool
	// Looked says that the user gave a read-only command meanwhile, such as juju status.
	Looked bool
	// Ready, if set, waits just until the command can be accepted.
	Ready []play.Step
	// unfinished says that kubectl has yet to do its part. Objects may then rightly wait for others, as a pod does
	// for its ConfigMap, so the world must not be judged as settled.
	unfinished bool
	// staged says that it is among steps, from one settle to the next, whose outcome may rightly depend on their timing.
	staged bool
}

// NewScript is given a scenario's steps as they were written, and as they were compiled.
func NewScript(written []scenario.Step, steps []play.Step) Script {
	commandsOn := map[scenario.Place]int{}
	for _, w := range written {
		commandsOn[w.Place]++
	}
	looks := linesOfLooks(written, steps)
	s := Script{Steps: steps, Gaps: make([]Gap, len(steps))}
	// last is the latest command, unless a wait has followed it.
	var last *scenario.Place
	for i, step := range steps {
		switch {
		case step.IsExpectation():
		case step.Passive:
			last = nil
		default:
			// One command can be several steps, as a bundle's deployment is.
			if last != nil && (*last != step.Place || commandsOn[step.Place] > 1) {
				next, _ := slices.BinarySearch(looks, last.Line)
				s.Gaps[i] = Gap{Open: true, Looked: next < len(looks) && looks[next] < step.Place.Line}
			}
			last = &step.Place
		}
	}
	s.markUnfinished()
	s.markStaged()
	return s
}

func (s Script) markUnfinished() {
	unfinished := false
	for i, step := range slices.Backward(s.Steps) {
		unfinished = unfinished || (step.Words[0] == "kubectl" && !step.Passive)
		s.Gaps[i].unfinished = unfinished
	}
}

func (s Script) markStaged() {
	for start := 0; start < len(s.Steps); {
		end := len(s.Steps)
		if length := slices.IndexFunc(s.Steps[start:], isSettle); length >= 0 {
			end = start + length + 1
		}
		staged := slices.ContainsFunc(s.Steps[start:end], stagesRace)
		for ; start < end; start++ {
			s.Gaps[start].staged = staged
		}
	}
}

// stagesRace is true of a fault, a wait of some length, and a change of single objects. Other steps state a wish.
func stagesRace(step play.Step) bool {
	switch words := step.Words; words[0] {
	case "fault":
		return true
	case "wait":
		return words[1] != "gone"
	case "kubectl":
		return !step.Passive && words[1] != "apply"
	}
	return false
}

// linesOfLooks returns, in order, the lines that have given no step.
func linesOfLooks(written []scenario.Step, steps []play.Step) (lines []int) {
	gave := map[scenario.Place]bool{}
	for _, step := range steps {
		gave[step.Place] = true
	}
	for _, w := range written {
		if !gave[w.Place] {
			lines = append(lines, w.Line)
		}
	}
	slices.Sort(lines)
	return lines
}

// Commands returns the places of the steps that act in every run: they do not wait, and are not to be refused.
func (s Script) Commands() (places []int) {
	for i, step := range s.Steps {
		if !step.Passive && !play.IsToBeRefused(s.Steps, i) {
			places = append(places, i)
		}
	}
	return places
}
