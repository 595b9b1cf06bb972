package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/squall/squall/properties/internal/play"
)

// junitFile is saved with the results of a controller's test, whose own output is go test's.
const junitFile = "junit.xml"

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
	Output   string      `xml:"system-out,omitempty"`

	class string
}

type junitCase struct {
	Name    string     `xml:"name,attr"`
	Class   string     `xml:"classname,attr"`
	Failure *junitNote `xml:"failure"`
	Error   *junitNote `xml:"error"`
	Skipped *junitNote `xml:"skipped"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func (s *junitSuite) add(c junitCase) {
	c.Class = s.class
	s.Cases, s.Tests = append(s.Cases, c), s.Tests+1
	switch {
	case c.Failure != nil:
		s.Failures++
	case c.Error != nil:
		s.Errors++
	case c.Skipped != nil:
		s.Skipped++
	}
}

func (s *junitSuite) write(w io.Writer) error {
	data, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   *junitSuite
	}{Suite: s}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	}
	return err
}

func failureOf(findings ...*Finding) *junitNote {
	findings = slices.DeleteFunc(slices.Clone(findings), func(f *Finding) bool { return f.Tolerated })
	if len(findings) == 0 {
		return nil
	}
	var text strings.Builder
	for _, f := range findings {
		_ = f.WriteText(&text) // A strings.Builder does not fail.
	}
	return &junitNote{Message: findings[0].Message, Text: text.String()}
}

// WriteJUnit writes a test case for each scenario or, for a search, for each invariant. Those that are named here have
// one even if no run met them, so that the cases are the same each night. A controller's summary knows its own.
func (s *Summary) WriteJUnit(w io.Writer, invariants ...string) error {
	return junitOf(s, invariants).write(w)
}

func junitOf(summary *Summary, invariants []string) *junitSuite {
	s := &junitSuite{Name: "squall", Output: summary.Headline(), class: "squall"}
	if test := summary.Test; test != nil {
		s.Name, s.class, invariants = test.Name, "squall."+test.Name, test.Invariants
	}
	for _, item := range summary.NotModelled {
		s.Output += "\nNot modelled: " + item
	}
	for _, played := range summary.Scenarios {
		s.add(junitCase{Name: played.Path, Failure: failureOf(played.Findings...), Error: inconclusive(played.Reason)})
	}
	if len(summary.Scenarios) == 0 {
		s.addInvariants(summary, invariants)
	}
	for _, k := range summary.Known {
		s.add(junitCase{Name: "known: " + cmp.Or(k.Reason, k.Invariant+" "+k.Kind), Skipped: &junitNote{Message: k.String()}})
	}
	for _, f := range summary.Violations {
		if f.Tolerated {
			s.add(junitCase{Name: "caused by Juju: " + f.Invariant + " " + f.Kind, Skipped: &junitNote{Message: f.Message}})
		}
	}
	for _, shard := range summary.MissingShards {
		s.add(junitCase{Name: fmt.Sprint("shard ", shard), Failure: &junitNote{Message: "the shard is missing"}})
	}
	return s
}

// inconclusive returns nil if there is no reason.
func inconclusive(reason string) *junitNote {
	if reason == "" {
		return nil
	}
	return &junitNote{Message: "inconclusive: " + reason}
}

func (s *junitSuite) addInvariants(summary *Summary, invariants []string) {
	budget := play.EventBudget.Name
	all, broken := append(slices.Clip(invariants), budget), map[string][]*Finding{}
	for _, f := range summary.Violations {
		broken[f.Invariant] = append(broken[f.Invariant], f)
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(summary.Checked)), slices.Sorted(maps.Keys(broken))) {
		if !slices.Contains(all, name) {
			all = append(all, name)
		}
	}
	for _, name := range all {
		c := junitCase{Name: name, Failure: failureOf(broken[name]...)}
		// Every run is held to its budget. A campaign of an earlier version has no counts.
		judged := summary.Runs > 0 && (name == budget || len(summary.Checked) == 0 || summary.Checked[name].Judged > 0)
		if c.Failure == nil && !judged {
			c.Skipped = &junitNote{Message: "it judged no case"}
		}
		s.add(c)
	}
	if summary.Verdict == Inconclusive {
		s.add(junitCase{Name: "verdict", Error: inconclusive(summary.Reason)})
	}
}

// JUnitCase is a test case that fails with a message or with findings, and else passes.
//
// Deprecated: it is exported only for Squall's own use.
type JUnitCase struct {
	Name, Failure string
	Findings      []*Finding
}

// WriteJUnitCases writes one test suite.
//
// Deprecated: it is exported only for Squall's own use.
func WriteJUnitCases(w io.Writer, name string, cases []JUnitCase) error {
	s := &junitSuite{Name: name, class: "squall"}
	for _, c := range cases {
		failure := failureOf(c.Findings...)
		if c.Failure != "" {
			failure = &junitNote{Message: c.Failure}
		}
		s.add(junitCase{Name: c.Name, Failure: failure})
	}
	return s.write(w)
}
