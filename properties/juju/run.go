package juju

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/scenario"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/sim/document"
)

// Scenario is a scenario file, read and ready to be played.
type Scenario struct {
	Path string
	// Seed is nil if the file gives none.
	Seed *uint64
	// Defects are the names that the file gives.
	Defects []string
	// ExpectViolation names the invariant that must break for the scenario to pass, if any.
	ExpectViolation string
	// Trace is the digest of the run that the file was saved from, if any. Clear it to play something else on purpose.
	Trace string

	steps    []play.Step
	warnings []string
}

// ReadScenario reads a scenario and all that its steps refer to. Of the inputs it takes the
// charms, the hints and the values. checkDefect vets each defect's name. The error names the file and the line of every problem.
func ReadScenario(path string, in Inputs, checkDefect func(name string) error) (*Scenario, error) {
	data, err := document.ReadBytes(path)
	if err != nil {
		return nil, err
	}
	return ParseScenario(path, data, in, checkDefect)
}

// ParseScenario is [ReadScenario] for a file's content. Its steps' paths are taken relative to path.
func ParseScenario(path string, data []byte, in Inputs, checkDefect func(name string) error) (*Scenario, error) {
	l, err := newLoader(in)
	if err != nil {
		return nil, err
	}
	written, err := scenario.Parse(path, data)
	if written == nil {
		return nil, err
	}
	s := &Scenario{Path: path, Seed: written.Seed, ExpectViolation: written.ExpectViolation.Text, Trace: written.Trace}
	errs := []error{err}
	for _, defect := range written.Defects {
		s.Defects, errs = append(s.Defects, defect.Text), append(errs, defect.Wrap(checkDefect(defect.Text)))
	}
	known := []string{play.Expectation, play.EventBudget}
	for _, invariant := range Invariants() {
		known = append(known, invariant.Name)
	}
	if s.ExpectViolation != "" && !slices.Contains(known, s.ExpectViolation) {
		errs = append(errs, written.ExpectViolation.Wrap(errors.New(document.Unknown("invariant", s.ExpectViolation, known))))
	}
	s.steps, err = l.dialect().Compile(written.Steps)
	if err := errors.Join(append(errs, err)...); err != nil {
		return nil, err
	}
	s.warnings = slices.Concat(l.warnings, l.library.Unused())
	return s, nil
}

// Play plays the scenario to its end, whatever breaks on the way, and adds the result to a summary. Of the
// options it takes the release, the seed, the budget and the backend. An error means that Squall itself failed, or that ctx ended.
func (s *Scenario) Play(ctx context.Context, o Options, into *report.Summary) (*report.Played, error) {
	c := play.Case{Subject: subject(o.Release), Seed: o.Seed, Steps: s.steps}
	options := play.Options{Ground: o.ground(), Record: true}
	if o.VerdictOnly && o.Backend == nil {
		options.MaxEvents = longTrace
	}
	result, err := play.Play(ctx, c, options)
	if options.MaxEvents = 0; err == nil && result.Events == nil && len(result.Violations) > 0 {
		result, err = play.Play(ctx, c, options)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Path, err)
	}
	into.Warnings = append(into.Warnings, s.warnings...)
	return into.AddScenario(s.Path, s.ExpectViolation, s.Trace, report.Record(c, result, o.ground()), result), nil
}

// longTrace is the number of events from which it is better to play a failure twice than to keep every pass.
const longTrace = 10_000
