package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/squall/squall/properties/internal/ignored"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/scenario"
	"github.com/squall/squall/properties/internal/subject"
	"github.com/squall/squall/sim/cluster"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/secret"
)

// longTrace is the number of events from which it is better to play a failure twice than to keep every pass.
const longTrace = 10_000

// Scenario is a scenario file, read for one subject.
type Scenario struct {
	Written *scenario.Scenario
	Subject subject.Subject
	Steps   []play.Step
}

// Load reads a scenario file's content, for the subject that it names or else the first. checkDefect vets each
// defect's name. The error names the file and the line of every problem.
func Load(path string, data []byte, checkDefect func(name string) error, subjects ...subject.Subject) (*Scenario, error) {
	parse := scenario.Parse
	if subjects[0].Dialect().Manifests.ForController {
		parse = scenario.ParseForController
	}
	written, err := parse(path, data)
	if written == nil {
		return nil, err
	}
	s, subjectErr := choose(written.Subject.Text, subjects)
	if subjectErr != nil {
		return nil, errors.Join(err, written.Subject.Wrap(subjectErr))
	}
	errs := []error{err}
	for _, defect := range written.Defects {
		errs = append(errs, defect.Wrap(checkDefect(defect.Text)))
	}
	if release := written.Kubernetes; release.Text != "" {
		errs = append(errs, release.Wrap(cluster.CheckRelease(release.Text)))
	}
	expected, known := written.ExpectViolation, subject.InvariantNames(s)
	if expected.Text != "" && !slices.Contains(known, expected.Text) {
		errs = append(errs, expected.Wrap(errors.New(document.Unknown("invariant", expected.Text, known))))
	}
	if coder, ok := s.(interface{ UseCharmCode() }); ok && written.CharmCode {
		coder.UseCharmCode()
	} else if written.CharmCode {
		errs = append(errs, &document.Error{File: path, Cause: "charm-code is for the model of Juju, and this scenario has another subject"})
	}
	dialect := s.Dialect()
	steps, err := dialect.Compile(toCompile(dialect, written))
	if err := errors.Join(append(errs, err)...); err != nil {
		return nil, err
	}
	if isIdle(written, steps) {
		return nil, idleError(path, dialect.Manifests.Ignored)
	}
	if dialect.After != nil {
		if err := dialect.After(written, steps); err != nil {
			return nil, err
		}
	}
	return &Scenario{Written: written, Subject: s, Steps: steps}, nil
}

// toCompile returns the steps to compile, once the dialect has been told all else that the file holds.
func toCompile(dialect play.Dialect, written *scenario.Scenario) []scenario.Step {
	for _, note := range written.Notes {
		dialect.Manifests.Ignored.AddEach(note.String(), note.Text)
	}
	// A secret keeps its stand-in under whichever name a variable passes it on.
	for _, v := range written.Variables {
		dialect.Manifests.Masker.Secrets.Learn(secret.Named(v.Name), v.Value)
	}
	if dialect.Before == nil {
		return written.Steps
	}
	return dialect.Before(written)
}

// isIdle reports whether skipping has left no step that changes or checks anything.
func isIdle(written *scenario.Scenario, steps []play.Step) bool {
	skipped := len(steps) < len(written.Steps) || len(written.Notes) > 0 || written.Form == scenario.Pasted
	return skipped && !slices.ContainsFunc(steps, func(s play.Step) bool { return !s.Passive || s.Words[0] == "expect" })
}

func idleError(path string, notes *ignored.Notes) error {
	const shown = 5
	lines := []string{"no step does anything: the commands only look or wait, or are passed over"}
	if notes != nil {
		lines = append(lines, notes.Lines()...)
	}
	return &document.Error{File: path, Cause: strings.Join(lines[:min(len(lines), 1+shown)], "\n")}
}

// On returns the backend to play the scenario on: b, with what the file says of all that b leaves open.
func (s *Scenario) On(b play.Backend) play.Backend {
	b.Budget, b.Kubernetes = cmp.Or(b.Budget, s.Written.MaxEvents), cmp.Or(b.Kubernetes, s.Written.Kubernetes.Text)
	b.Nodes = cmp.Or(b.Nodes, s.Written.Nodes)
	return b
}

func choose(name string, subjects []subject.Subject) (subject.Subject, error) {
	if name == "" {
		return subjects[0], nil
	}
	var known []string
	for _, s := range subjects[1:] {
		if play.NameOf(s) == name {
			return s, nil
		}
		known = append(known, play.NameOf(s))
	}
	if len(known) == 0 {
		return nil, errors.New("a controller's scenario names no subject: play this with squall run")
	}
	return nil, errors.New(document.Unknown("subject", name, known))
}

// Replay says how to play the case of a scenario file.
type Replay struct {
	Backend play.Backend
	// Retries is how many more times to play a case that passes, where a run may go otherwise each time.
	Retries int
	// VerdictOnly lets a run that passes drop a long trace, which saves most of its memory.
	VerdictOnly bool
}

// Play plays a case to its end, whatever breaks on the way. path is for errors. If ctx ends after something
// has broken, the error comes with a result that holds only the steps and the violations.
func (r Replay) Play(ctx context.Context, path string, c play.Case) (*play.Result, error) {
	options := play.Options{Backend: r.Backend, Record: true, Blame: true}
	if r.VerdictOnly && !r.Backend.IsReal() {
		options.MaxEvents = longTrace
	}
	// broken is what a first run found, if it has to be played again for its trace.
	var broken []judge.Violation
	for {
		var sofar []judge.Violation
		options.OnViolation = func(v judge.Violation) { sofar = append(sofar, v) }
		result, err := play.Play(ctx, c, options)
		switch {
		case err != nil && ctx.Err() != nil && len(broken)+len(sofar) > 0:
			if broken == nil {
				broken = sofar
			}
			return unrecorded(c, broken...), fmt.Errorf("%s: %w", path, err)
		case err != nil:
			return nil, fmt.Errorf("%s: %w", path, err)
		case len(result.Violations) == 0 && r.Retries > 0:
			r.Retries--
		case len(result.Violations) > 0 && result.Events == nil && options.MaxEvents > 0:
			options.MaxEvents, broken = 0, result.Violations
		default:
			return result, nil
		}
	}
}
