// Package scenario reads and writes scenario files. It knows steps as words, not what they mean.
package scenario

import (
	"errors"
	"strconv"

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
}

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
}

// Read reads a scenario file.
func Read(path string) (*Scenario, error) {
	data, err := document.ReadBytes(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse reads a scenario file's content. name is used in messages. With an error it may return what it could read, in which to look for more.
func Parse(name string, data []byte) (*Scenario, error) {
	if isPasted(name, data) {
		return parsePasted(name, data)
	}
	file, err := document.Parse(name, data)
	if err != nil {
		return nil, err
	}
	root := file.Root()
	if !root.Has("steps") {
		return nil, &document.Error{File: name, Line: root.Line(), Cause: `not a scenario: it needs "version: 1" and a list of steps`}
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
	for _, item := range root.Get("steps").Items() {
		s.readStep(item, Place{File: name, Line: item.Line()})
		if len(s.Steps) > MaxSteps {
			item.Errorf("the scenario is over the limit of %d steps", MaxSteps)
			return nil, file.Err()
		}
	}
	return s, file.Err()
}

func (s *Scenario) readStep(item document.Node, at Place) {
	if item.IsMap() {
		item.Errorf(`a step must be one line of text: put it in quotes if it holds ": "`)
		return
	}
	commands, err := Split(item.Text())
	if err != nil {
		item.Errorf("%v", err)
	} else if len(commands) == 0 && !item.IsList() {
		item.Errorf("the step is empty")
	}
	for _, words := range commands {
		s.Steps = append(s.Steps, Step{Words: words, Place: at})
	}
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
