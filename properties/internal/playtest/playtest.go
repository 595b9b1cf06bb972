// Package playtest is a toy subject, for the tests of playing, shrinking and campaigns. Its commands are words,
// and its one invariant forbids some of them in a row.
package playtest

import (
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/properties/internal/generate"
	"github.com/squall/squall/properties/internal/invariant"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/scenario"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
)

// Subject implements subject.Subject. Its step is "say WORD", and it refuses "say no".
type Subject struct {
	// Forbidden maps a kind of breach to words that must not be said in that order, whatever comes between.
	Forbidden map[string][]string
	// OnSay, if set, is called with each word.
	OnSay func(r *play.Run, word string)
	// Polls makes it a play.Cycler.
	Polls bool
}

// New implements play.Subject.
func (s Subject) New() play.Instance {
	if s.Polls {
		return &poller{Instance: Instance{subject: s}}
	}
	return &Instance{subject: s}
}

// Offer implements play.Subject.
func (Subject) Offer() faults.Offer { return faults.Offer{Processes: []string{"toy"}} }

// Dialect implements subject.Subject.
func (Subject) Dialect() play.Dialect {
	parse := func(written scenario.Step) ([]play.Step, error) { return []play.Step{say(written.Words[1])}, nil }
	return play.Dialect{
		Namespace: "default", Manifests: &play.Manifests{},
		Commands: map[string]func(scenario.Step) ([]play.Step, error){"say": parse},
	}
}

// Generate says some of the words a to f.
func (Subject) Generate(d generate.Draw) []play.Step {
	w := &generate.Writer{Draw: d}
	w.Mix(nil, func() { w.Add(say(generate.OneOf(d, "a", "b", "c", "d", "e", "f"))) })
	return w.Steps
}

// Tours says a, b and c.
func (Subject) Tours(generate.Draw) [][]play.Step {
	return [][]play.Step{{say("a"), play.Settle(), say("b"), play.Settle(), say("c")}}
}

// Allows implements subject.Subject.
func (Subject) Allows(string) bool { return true }

// Invariants implements subject.Subject.
func (s Subject) Invariants() []judge.Invariant {
	return []judge.Invariant{{Name: "polite", Watch: s.watch}, invariant.SameEndState()}
}

func (s Subject) watch(_ *judge.History, check *judge.Check) func(sim.Event) {
	reached := map[string]int{}
	return func(e sim.Event) {
		step, _ := e.Fact.(judge.Step)
		word, said := strings.CutPrefix(step.Text, "say ")
		if !said {
			return
		}
		check.Held()
		for kind, words := range s.Forbidden {
			// A capital is a less simple way to say the same.
			if reached[kind] < len(words) && words[reached[kind]] == strings.ToLower(word) {
				reached[kind]++
				if reached[kind] == len(words) {
					check.Breach(kind, "", nil, "said %s", words)
				}
			}
		}
	}
}

// Case compiles the lines of a scenario.
func (s Subject) Case(t *testing.T, lines ...string) play.Case {
	t.Helper()
	var written []scenario.Step
	for _, line := range lines {
		written = append(written, scenario.Step{Words: strings.Fields(line)})
	}
	steps, err := s.Dialect().Compile(written)
	if err != nil {
		t.Fatal(err)
	}
	return play.Case{Subject: s, Seed: 1, Steps: steps}
}

// Lines returns steps as a scenario has them.
func Lines(steps []play.Step) (lines []string) {
	for _, step := range steps {
		lines = append(lines, step.String())
	}
	return lines
}

func say(word string) play.Step {
	step := play.Step{Words: []string{"say", word}, Do: func(r *play.Run) error {
		if word == "no" {
			return errors.New("it will not")
		}
		r.Instance.(interface{ hear(*play.Run, string) }).hear(r, word)
		return nil
	}}
	if lower := strings.ToLower(word); lower != word {
		step.Simpler = func() []play.Step { return []play.Step{say(lower)} }
	}
	return step
}

// Instance is the toy in one run. Its end shows whether it was restarted, so a reboot leaves a mark.
type Instance struct {
	subject   Subject
	Restarted bool
}

// Start implements play.Instance.
func (i *Instance) Start(_ *cluster.Cluster, j *judge.Judge) error {
	j.Add(i.subject.Invariants()...)
	return nil
}

func (i *Instance) hear(r *play.Run, word string) {
	if i.subject.OnSay != nil {
		i.subject.OnSay(r, word)
	}
}

// Restart implements faults.Subject.
func (i *Instance) Restart(time.Duration) { i.Restarted = true }

// Namespace implements play.Instance.
func (*Instance) Namespace() string { return "default" }

// QuietWindow implements play.Instance.
func (*Instance) QuietWindow() time.Duration { return time.Minute }

// Patience implements play.Instance.
func (*Instance) Patience() time.Duration { return 10 * time.Minute }

// Status implements play.Instance.
func (*Instance) Status() (string, []byte) { return "fine", []byte("{}") }

// Reached implements play.Instance.
func (*Instance) Reached() []string { return nil }

// End implements play.Instance.
func (i *Instance) End() map[string]judge.End {
	return map[string]judge.End{"toy": {Fields: map[string]string{"restarted": strconv.FormatBool(i.Restarted)}}}
}
