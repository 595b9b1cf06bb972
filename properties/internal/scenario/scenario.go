// Package scenario reads and writes scenario files, and reads commands as people paste them. It knows steps as
// words, and of their meaning only enough to tell them from output and from the commands of the host.
package scenario

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/squall/squall/sim/cluster"
	"github.com/squall/squall/sim/document"
)

const (
	// Version is the format that is written, and the newest that can be read.
	Version = 1
	// MaxSteps is the limit on a scenario.
	MaxSteps = 100_000
)

// Scenario is the content of a scenario file.
type Scenario struct {
	// Subject is empty for the default of whatever plays the file.
	Subject         Word
	Seed            *uint64
	Defects         []Word
	ExpectViolation Word
	// Juju is the version that the model acts as. Its defects are on if Defects is nil, and not if that is only empty.
	Juju Word
	// Kubernetes is the release that the server acts as, and MaxEvents the run's budget. Both are zero for the default.
	Kubernetes Word
	MaxEvents  int
	// Nodes is how many nodes the cluster starts with, or zero for the default.
	Nodes int
	// CharmCode has the charms' own code run.
	CharmCode bool
	// Trace is the digest of the run that the scenario was saved from, if it was.
	Trace string
	Steps []Step

	// The rest is never written.

	Form Form
	// Notes say what was passed over, or played as something else.
	Notes []Note
	// Variables holds each assignment of a shell's variable.
	Variables []Variable
}

// Form is how far steps were written for Squall. The further they are from that, the more is passed over with a
// warning and not refused.
type Form int

const (
	// Written is a scenario file.
	Written Form = iota
	// Listed is a scenario file that has juju commands, and none of the steps that only Squall has.
	Listed
	// Pasted is plain text.
	Pasted
)

// Note is a warning about a line.
type Note struct {
	Text string
	Place
	// ofHost says that it only names a command of the host.
	ofHost bool
}

// Variable is a name and a value that a shell would give it.
type Variable struct{ Name, Value string }

// Place is a line of a file.
type Place struct {
	File string
	Line int
}

// Wrap returns an error that names the place, unless err names a place of its own.
func (p Place) Wrap(err error) error {
	var located *document.Error
	if err == nil || errors.As(err, &located) && located.Line > 0 {
		return err
	}
	return &document.Error{File: p.File, Line: p.Line, Cause: err.Error()}
}

func (p Place) String() string { return p.File + ":" + strconv.Itoa(p.Line) }

// Word is a name and where it was written.
type Word struct {
	Text string
	Place
}

// Step is one command and where it was written.
type Step struct {
	Words []string
	Place
	// Form is that of the file, or at least Listed after a prompt.
	Form Form
	// Model is the value of JUJU_MODEL.
	Model string
	// Input is what kubectl -f - reads, or the bundle of a juju deploy, if the file itself holds that.
	Input *Input
	// Failed says that the output below it starts with an error.
	Failed bool
}

// Input is what a command reads: a text that starts at some line, or another file.
type Input struct {
	Text string
	Line int
	File string
}

// InPlace returns the text after as many empty lines as give each of its own the number that it has in the scenario.
func (in *Input) InPlace() []byte { return []byte(strings.Repeat("\n", max(in.Line-1, 0)) + in.Text) }

// Read reads a scenario file.
func Read(path string) (*Scenario, error) {
	data, err := document.ReadBytes(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse reads a scenario file's content, or commands as people paste them. name is used in messages. With an error
// it may return what it could read, in which to look for more.
func Parse(name string, data []byte) (*Scenario, error) {
	file, err := document.Parse(name, data)
	if !isWritten(file, err) && !isData(data) {
		text, textErr := document.Pasted(name, data)
		if textErr != nil {
			return nil, textErr
		}
		if r := readPasted(name, text); r != nil {
			s := &Scenario{}
			return s, s.take(r)
		}
	}
	if err != nil {
		return nil, err
	}
	return parse(file, data, readItems)
}

// ParseForController is [Parse] for a file whose steps are read by [Split].
func ParseForController(name string, data []byte) (*Scenario, error) {
	file, err := document.Parse(name, data)
	if err != nil {
		return nil, err
	}
	return parse(file, data, splitItems)
}

func parse(file *document.File, data []byte, readSteps func(string, []byte, []document.Node) *reader) (_ *Scenario, err error) {
	name := file.Name
	root := file.Root()
	if !root.Has("steps") {
		cause := `not a scenario: it needs "version: 1" and a list of steps, or lines with juju or kubectl commands`
		return nil, &document.Error{File: name, Line: root.Line(), Cause: cause}
	}
	if version := root.Get("version"); version.Required() != "" && version.Int() != Version {
		version.Errorf("this Squall reads scenarios of version %d, not %s", Version, version.Text())
		return nil, file.Err()
	}
	root.OnlyKeys("version", "subject", "seed", "juju", "defects", "kubernetes", "nodes", "max-events",
		"charm-code", "expect-violation", "trace", "steps")
	word := func(n document.Node) Word { return Word{Text: n.Text(), Place: Place{File: name, Line: n.Line()}} }
	s := &Scenario{ExpectViolation: word(root.Get("expect-violation")), Trace: root.Get("trace").Text()}
	s.CharmCode = root.Get("charm-code").Bool()
	if given := root.Get("subject"); !given.Missing() {
		s.Subject = word(given)
	}
	if given := root.Get("seed"); !given.Missing() {
		seed, err := strconv.ParseUint(given.Text(), 10, 64)
		s.Seed = &seed
		if err != nil {
			given.Errorf("seed must be a whole number from 0 to 2^64-1")
		}
	}
	if given := root.Get("kubernetes"); !given.Missing() {
		s.Kubernetes = word(given)
	}
	if given := root.Get("nodes"); !given.Missing() {
		s.Nodes, err = strconv.Atoi(given.Text())
		if err != nil {
			given.Errorf("nodes must be a whole number")
		} else if err = cluster.CheckNodes(s.Nodes); err != nil {
			given.Errorf("%v", err)
		}
	}
	if given := root.Get("max-events"); !given.Missing() {
		s.MaxEvents, err = strconv.Atoi(given.Text())
		if err != nil || s.MaxEvents < 1 {
			given.Errorf("max-events must be a whole number of at least 1")
		}
	}
	if given := root.Get("juju"); !given.Missing() {
		s.Juju = word(given)
	}
	if root.Has("defects") {
		s.Defects = []Word{}
	}
	for _, defect := range root.Get("defects").OneOrMore() {
		s.Defects = append(s.Defects, word(defect))
	}
	items := itemsOf(root.Get("steps"))
	if len(items) > MaxSteps {
		items[MaxSteps].Errorf("%v", errTooMany)
		return nil, file.Err()
	}
	r := readSteps(name, data, items)
	err = inLineOrder(file.Err(), s.take(r))
	if r.stopped {
		return nil, err
	}
	return s, err
}

// inLineOrder returns the problems of one file as one error.
func inLineOrder(errs ...error) error {
	var all []error
	for _, err := range errs {
		if joined, ok := err.(interface{ Unwrap() []error }); ok {
			all = append(all, joined.Unwrap()...)
		} else if err != nil {
			all = append(all, err)
		}
	}
	lineOf := func(err error) int {
		located, _ := errors.AsType[*document.Error](err)
		return cmp.Or(located, &document.Error{}).Line
	}
	slices.SortStableFunc(all, func(a, b error) int { return lineOf(a) - lineOf(b) })
	return errors.Join(all...)
}

// take takes over what a reader has found, and returns its problems.
func (s *Scenario) take(r *reader) error {
	s.Steps, s.Notes, s.Variables, s.Form = r.steps, r.notes, r.assigned, r.form
	slices.SortStableFunc(s.Notes, func(a, b Note) int { return a.Line - b.Line })
	return errors.Join(r.errs...)
}

// Marshal returns the scenario as a file.
func (s *Scenario) Marshal() []byte {
	out := struct {
		Version         int                 `yaml:"version"`
		Subject         string              `yaml:"subject,omitempty"`
		Seed            *uint64             `yaml:"seed,omitempty"`
		Juju            string              `yaml:"juju,omitempty"`
		Defects         *[]string           `yaml:"defects,omitempty,flow"`
		Kubernetes      string              `yaml:"kubernetes,omitempty"`
		Nodes           int                 `yaml:"nodes,omitempty"`
		MaxEvents       int                 `yaml:"max-events,omitempty"`
		CharmCode       bool                `yaml:"charm-code,omitempty"`
		ExpectViolation string              `yaml:"expect-violation,omitempty"`
		Trace           string              `yaml:"trace,omitempty"`
		Steps           []document.Verbatim `yaml:"steps"`
	}{
		Version: Version, Subject: s.Subject.Text, Seed: s.Seed, Kubernetes: s.Kubernetes.Text, MaxEvents: s.MaxEvents,
		ExpectViolation: s.ExpectViolation.Text, Trace: s.Trace, CharmCode: s.CharmCode, Nodes: s.Nodes, Juju: s.Juju.Text,
	}
	defects := []string{}
	for _, defect := range s.Defects {
		defects = append(defects, defect.Text)
	}
	if len(defects) > 0 || s.Juju.Text != "" {
		out.Defects = &defects
	}
	for _, step := range s.Steps {
		out.Steps = append(out.Steps, document.Verbatim(Join(step.Words)))
	}
	return document.Marshal(out)
}
