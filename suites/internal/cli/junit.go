package cli

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/squall/squall/properties/report"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
	Output   string      `xml:"system-out,omitempty"`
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
	c.Class = "squall"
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

func failureOf(findings ...*report.Finding) *junitNote {
	findings = slices.DeleteFunc(slices.Clone(findings), func(f *report.Finding) bool { return f.Tolerated })
	if len(findings) == 0 {
		return nil
	}
	var text strings.Builder
	for _, f := range findings {
		_ = f.WriteText(&text) // A strings.Builder does not fail.
	}
	return &junitNote{Message: findings[0].Message, Text: text.String()}
}

// junitOf has a case for each scenario or, for a search, for each invariant, so that their names are the same each night.
func junitOf(summary *report.Summary) *junitSuite {
	s := &junitSuite{Name: "squall", Output: summary.Headline()}
	for _, item := range summary.NotModelled {
		s.Output += "\nNot modelled: " + item
	}
	for _, played := range summary.Scenarios {
		s.add(junitCase{Name: played.Path, Failure: failureOf(played.Findings...), Error: inconclusive(played.Reason)})
	}
	if len(summary.Scenarios) == 0 {
		s.addInvariants(summary)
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

func (s *junitSuite) addInvariants(summary *report.Summary) {
	const budget = "event-budget"
	all, broken := append(names("invariants"), budget), map[string][]*report.Finding{}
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
	if summary.Verdict == report.Inconclusive {
		s.add(junitCase{Name: "verdict", Error: inconclusive(summary.Reason)})
	}
}

func junitOfBugs(hunted []*bug) *junitSuite {
	s := &junitSuite{Name: "squall bugs"}
	for _, b := range hunted {
		c := junitCase{Name: b.Defect}
		if !b.Found {
			c.Failure = &junitNote{Message: fmt.Sprintf("not found in %d runs", b.Runs)}
		} else if !b.Fixed {
			c.Failure = failureOf(b.finding)
		}
		s.add(c)
	}
	return s
}
