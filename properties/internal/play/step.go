package play

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/squall/squall/properties/internal/scenario"
	"github.com/squall/squall/sim/document"
)

// Step is one step, ready to be taken. It holds nothing of any one run, so it can be taken in many.
type Step struct {
	// Words is the step in its canonical form.
	Words []string
	// Place is where it was written, if it was.
	Place scenario.Place
	// Do takes the step. An error is a refusal, after which the run goes on.
	Do func(r *Run) error
	// Passive steps only wait or look.
	Passive bool

	// The rest may be left unset.

	// IsEdit marks a change from a CRD, whose third word names the field. Its refusal needs no warning.
	IsEdit bool
	// Resolve returns the step with what it leaves to the seed filled in.
	Resolve func(r *Run) Step
	// Simpler returns steps that shrinking may try instead, simplest first.
	Simpler func() []Step
	// About names the applications that the step concerns.
	About []string
	// Files returns what must lie beside a scenario file for it to hold this step, by relative path.
	Files func() map[string][]byte
	// Code is set if the step brings in a charm's own.
	Code interface{ Hold() (release func()) }
}

// RunsCode reports whether any of the steps brings in a charm's own code.
func RunsCode(steps []Step) bool {
	return slices.ContainsFunc(steps, func(s Step) bool { return s.Code != nil })
}

// Hold keeps the interpreters of the steps' code warm until release is called.
func Hold(steps []Step) (release func()) {
	var releases []func()
	for _, step := range steps {
		if step.Code != nil {
			releases = append(releases, step.Code.Hold())
		}
	}
	return func() {
		for _, release := range releases {
			release()
		}
	}
}

func (s Step) String() string { return scenario.Join(s.Words) }

// Files returns what must lie beside a scenario file for it to hold these steps.
func Files(steps []Step) map[string][]byte {
	files := map[string][]byte{}
	for _, step := range steps {
		if step.Files != nil {
			maps.Copy(files, step.Files())
		}
	}
	return files
}

// Dialect is what a subject adds to the steps that all subjects share.
type Dialect struct {
	// Namespace is where objects are looked for.
	Namespace string
	Manifests *Manifests
	// Commands, Waits and Checks are keyed by a step's first word, or by its word after "wait" or "expect".
	Commands map[string]func(scenario.Step) ([]Step, error)
	// Faults are the subject's own, by name.
	Faults map[string]func(args []string) (Step, error)
	Waits  map[string]func(args []string) (Step, error)
	Checks map[string]func(args []string) (Check, error)

	// Before and After, if set, are given a whole scenario file. Before returns the steps to compile.
	Before func(s *scenario.Scenario) []scenario.Step
	After  func(s *scenario.Scenario, compiled []Step) error
}

// Compile makes written steps ready to be taken. It reports every step that is wrong.
func (d Dialect) Compile(written []scenario.Step) ([]Step, error) {
	var steps []Step
	var errs []error
	told := map[string]bool{}
	for _, w := range written {
		compiled, err := d.compile(w)
		if err != nil && w.Failed {
			d.Manifests.Ignored.AddEach(w.String(), "the command is passed over: Squall cannot take it, and its output shows that it failed")
			continue
		}
		if err == nil && len(steps) == 0 && len(compiled) > 0 && compiled[0].ExpectsRefusal() {
			err = errors.New("expect refused needs a step before it")
		}
		// A loop gives the same step in each round.
		err = w.Wrap(err)
		if err != nil && !told[err.Error()] {
			errs, told[err.Error()] = append(errs, err), true
		}
		for _, step := range compiled {
			step.Place = w.Place
			steps = append(steps, step)
		}
		if len(steps) > scenario.MaxSteps {
			return nil, w.Wrap(fmt.Errorf("with its bundles written out, the scenario is over the limit of %d steps", scenario.MaxSteps))
		}
	}
	return steps, errors.Join(errs...)
}

func (d Dialect) compile(w scenario.Step) ([]Step, error) {
	var step Step
	var err error
	switch first, args := w.Words[0], w.Words[1:]; first {
	case "fault":
		if len(args) > 0 && d.Faults[args[0]] != nil {
			step, err = d.Faults[args[0]](args[1:])
		} else {
			step, err = ParseFault(args...)
		}
	case "wait":
		step, err = d.parseWait(args)
	case "settle":
		step = Settle()
		if len(args) > 0 {
			err = errors.New("settle takes no arguments")
		}
	case "kubectl":
		return d.parseKubectl(w)
	case "expect":
		step, err = d.parseExpect(args)
	default:
		if command := d.Commands[first]; command != nil {
			return command(w)
		}
		err = errors.New(document.Unknown("step", first, append(slices.Sorted(maps.Keys(d.Commands)), "kubectl", "fault", "wait", "settle", "expect")))
	}
	if err != nil {
		return nil, err
	}
	return []Step{step}, nil
}
