package strategy

import (
	"slices"
	"strconv"

	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/subject"
)

// tour is a scenario with no faults, in which the world settles after each group of commands.
type tour struct {
	subject subject.Subject
	seed    uint64
	groups  [][]play.Step
}

// newTour ends a group wherever the steps wait.
func newTour(s subject.Subject, seed uint64, steps []play.Step) tour {
	t := tour{subject: s, seed: seed}
	for i, step := range steps {
		switch {
		case step.Passive:
		case i == 0 || steps[i-1].Passive:
			t.groups = append(t.groups, []play.Step{step})
		default:
			t.groups[len(t.groups)-1] = append(t.groups[len(t.groups)-1], step)
		}
	}
	return t
}

// point is one of the subject's writes: the nth, from 1, after a group of commands.
type point struct{ group, nth int }

// trial is one thing that can happen at a point: some steps, or a later command that comes early.
type trial struct {
	steps []play.Step
	// early is the group whose first command is the last of the steps, or 0. In a user's scenario it is the place of
	// the command that follows them.
	early int
}

var timeoutOutcomes = []string{"lost", "applied", "late"}

// faultTrials returns a crash after a write and each outcome of a timeout on it, as far as they are allowed.
func faultTrials(s subject.Subject, write int) (trials []trial) {
	nth := strconv.Itoa(write)
	switch hasProcess := len(s.Offer().Processes) > 0; {
	case hasProcess && s.Allows("worker-crash"):
		trials = append(trials, trial{steps: []play.Step{fault("worker-crash", "--nth", nth)}})
	case !hasProcess && s.Allows("reboot"):
		trials = append(trials, trial{steps: []play.Step{play.WaitWrites(write), fault("reboot", "controller")}})
	}
	for _, outcome := range timeoutOutcomes {
		if s.Allows("etcd-timeout") {
			trials = append(trials, trial{steps: []play.Step{fault("etcd-timeout", "--nth", nth, "--outcome", outcome)}})
		}
	}
	return trials
}

// commandTrials has each later command land straight after the write.
func (t tour) commandTrials(at point) (trials []trial) {
	for later := at.group + 1; later < len(t.groups); later++ {
		trials = append(trials, trial{steps: []play.Step{play.WaitWrites(at.nth), t.groups[later][0]}, early: later})
	}
	return trials
}

func fault(words ...string) play.Step {
	step, err := play.ParseFault(words...)
	if err != nil {
		panic(err) // The words are this file's own.
	}
	return step
}

// with returns the tour with a trial at a point. The zero trial changes nothing.
func (t tour) with(at point, tried trial) play.Case {
	c := newCase(t.subject, t.seed, nil)
	for i, group := range t.groups {
		if i == tried.early && i > 0 {
			group = group[1:]
		}
		if i == at.group {
			group = slices.Concat(group, tried.steps)
		}
		if len(group) > 0 {
			c.Steps = append(append(c.Steps, group...), play.Settle())
		}
	}
	// Every run ends by settling.
	c.Steps = c.Steps[:max(0, len(c.Steps)-1)]
	return c
}
