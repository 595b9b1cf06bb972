package juju

import (
	"context"
	"slices"

	"github.com/squall/squall/model"
	"github.com/squall/squall/properties/internal/campaign"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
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

	subject play.Subject
	loaded  *campaign.Scenario
	// kubernetes and nodes, if set, take the place of what the file says.
	kubernetes string
	nodes      int

	warnings, notModelled []string
	set                   []string
}

// ReadScenario reads a scenario and all that its steps refer to. Of the inputs it takes the
// charms, the hints, the values, the release of Kubernetes, and what is said of charms' code.
// checkDefect vets each defect's name.
// The error names the file and the line of every problem.
func ReadScenario(path string, in Inputs, checkDefect func(name string) error) (*Scenario, error) {
	data, err := document.ReadBytes(path)
	if err != nil {
		return nil, err
	}
	return ParseScenario(path, data, in, checkDefect)
}

// ParseScenario is [ReadScenario] for a file's content. Its steps' paths are taken relative to path.
func ParseScenario(path string, data []byte, in Inputs, checkDefect func(name string) error) (*Scenario, error) {
	l, err := in.loader()
	if err != nil {
		return nil, err
	}
	loaded, err := l.scenario(path, data, checkDefect)
	if err != nil {
		return nil, err
	}
	if err := l.prepare(context.Background(), in); err != nil {
		return nil, err
	}
	written := loaded.Written
	s := &Scenario{
		Path: path, Seed: written.Seed, ExpectViolation: written.ExpectViolation.Text, Trace: written.Trace,
		subject: withRelease(loaded.Subject, model.Release{}), loaded: loaded, kubernetes: in.Kubernetes, nodes: in.Nodes,
	}
	s.set = l.library.Settings()
	s.warnings, s.notModelled = l.remarksOn(in, s.Subject() == "")
	for _, defect := range written.Defects {
		s.Defects = append(s.Defects, defect.Text)
	}
	return s, nil
}

// Subject is "manifests" if the scenario is played without the model of Juju. Otherwise it is empty.
func (s *Scenario) Subject() string { return play.NameOf(s.subject) }

// Wanted returns what the file says of Juju. The release that it is played with is the caller's choice.
func (s *Scenario) Wanted() Wanted { return wantedBy(s.Path, s.loaded) }

// Play plays the scenario to its end, whatever breaks on the way, and adds the result to a summary. Of the
// options it takes the release, the seed, the budget and the backend. An error means that Squall itself failed, or that ctx ended.
// A run that has broken something by then is added all the same, and returned with the error.
func (s *Scenario) Play(ctx context.Context, o Options, into *report.Summary) (*report.Played, error) {
	c := play.Case{Subject: withRelease(s.subject, o.Release), Seed: o.Seed, Steps: s.loaded.Steps}
	defer play.Hold(c.Steps)()
	backend := s.loaded.On(o.backend(s.kubernetes, s.nodes))
	result, err := campaign.Replay{Backend: backend, VerdictOnly: o.VerdictOnly}.Play(ctx, s.Path, c)
	expected, trace := s.ExpectViolation, s.Trace
	if err != nil {
		// A run that was cut short counts only for what it has broken against the scenario's word.
		if result != nil && expected != "" {
			result.Violations = slices.DeleteFunc(result.Violations, func(v judge.Violation) bool {
				return v.Invariant != play.Expectation.Name || v.Invariant == expected
			})
		}
		if result == nil || len(result.Violations) == 0 {
			return nil, err
		}
		expected, trace = "", ""
	}
	// A summary names a subject only if all of its scenarios have that one.
	if name := play.NameOf(s.subject); into.Runs == 0 || name == "" {
		into.Subject = name
	}
	ignored := o.ignoredRelease(backend.Kubernetes)
	into.Add(&report.Summary{Warnings: slices.Concat(s.warnings, ignored), NotModelled: slices.Concat(s.notModelled, ignored)})
	return into.AddScenario(s.Path, expected, trace, report.Record(c, result, backend.Ground()), result), err
}
