package scenario

import (
	"errors"
	"fmt"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxWork bounds what loops, functions and variables can make of a file. It is counted in bytes of text, and a
	// word and a statement count as some more.
	maxWork       = 128 << 20
	wordCost      = 32
	statementCost = 64
	// failureCost is for each byte of a command that could not be parsed, since its later lines are tried again.
	failureCost = 8
)

var (
	errTooMany = fmt.Errorf("the scenario is over the limit of %d steps", MaxSteps)
	errTooMuch = errors.New("with its loops and variables written out, the scenario is over the limit of 128 MiB")
)

// reader makes steps of a file's commands. It keeps what a shell would keep between them, and runs nothing.
type reader struct {
	file   string
	form   Form
	parser *syntax.Parser
	// hasJuju says that some line gives a juju command.
	hasJuju bool

	steps []Step
	notes []Note
	errs  []error
	// told holds the lines that have become a step, a note or an error.
	told map[int]bool
	// changes counts the steps that change something, and breaks the commands that leave a loop.
	changes, breaks int

	variables map[string]variable
	assigned  []Variable
	aliases   map[string][]string
	functions map[string]function
	// files holds what the commands have written, by name.
	files map[string]*Input
	// clusterDown says that Kubernetes has been stopped, and not yet started.
	clusterDown bool

	// at is the line that is being read.
	at          int
	work, depth int
	// stopped says that a limit has been passed, and nothing more is read.
	stopped bool
}

func newReader(file string, form Form) *reader {
	return &reader{
		file: file, form: form, parser: syntax.NewParser(), told: map[int]bool{}, variables: map[string]variable{},
		aliases: map[string][]string{}, functions: map[string]function{}, files: map[string]*Input{},
	}
}

func (r *reader) place() Place {
	r.told[r.at] = true
	return Place{File: r.file, Line: r.at}
}

func (r *reader) fail(err error) {
	if !r.stopped {
		r.errs = append(r.errs, r.place().Wrap(err))
	}
	r.stopped = r.stopped || len(r.errs) >= MaxSteps
}

func (r *reader) stop(err error) {
	r.fail(err)
	r.stopped = true
}

// spend counts some work, and reports whether the reading goes on.
func (r *reader) spend(work int) bool {
	r.work += work
	if r.work > maxWork {
		r.stop(errTooMuch)
	}
	return !r.stopped
}

func (r *reader) note(format string, args ...any) {
	r.notes = append(r.notes, Note{Place: r.place(), Text: fmt.Sprintf(format, args...)})
}

func (r *reader) take(step Step) {
	step.Place = r.place()
	step.Form = max(step.Form, r.form)
	if changeIn(step.Words) != "" {
		r.changes++
	}
	r.steps = append(r.steps, step)
	if len(r.steps) > MaxSteps {
		r.stop(errTooMany)
	}
}

// takeFor takes one of Squall's own steps in place of what was written, and says so.
func (r *reader) takeFor(what string, words ...string) {
	r.note("%s is played as %q", what, Join(words))
	r.take(Step{Words: words})
}

// mark is how far the reading had come at some point.
type mark struct{ steps, notes, errs, changes, breaks int }

func (r *reader) mark() mark {
	return mark{len(r.steps), len(r.notes), len(r.errs), r.changes, r.breaks}
}

// rewind drops the steps and notes since a mark.
func (r *reader) rewind(to mark) {
	r.steps, r.notes, r.changes = r.steps[:to.steps], r.notes[:to.notes], to.changes
}
