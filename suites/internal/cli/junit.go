package cli

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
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
	Skipped *junitNote `xml:"skipped"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func (s *junitSuite) add(c junitCase) {
	c.Class = "squall"
	if s.Cases, s.Tests = append(s.Cases, c), s.Tests+1; c.Failure != nil {
		s.Failures++
	} else if c.Skipped != nil {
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
	s := &junitSuite{Name: "squall", Output: fmt.Sprintf("%d runs, seed %d, digest %s", summary.Runs, summary.Seed, summary.Digest)}
	for _, played := range summary.Scenarios {
		s.add(junitCase{Name: played.Path, Failure: failureOf(played.Findings...)})
	}
	if len(summary.Scenarios) == 0 {
		for _, name := range append(names("invariants"), "event-budget") {
			s.add(junitCase{Name: name, Failure: failureOf(slices.DeleteFunc(slices.Clone(summary.Violations), func(f *report.Finding) bool { return f.Invariant != name })...)})
		}
	}
	for _, k := range summary.Known {
		s.add(junitCase{Name: "known: " + cmp.Or(k.Reason, k.Invariant+" "+k.Kind), Skipped: &junitNote{Message: k.String()}})
	}
	for _, shard := range summary.MissingShards {
		s.add(junitCase{Name: fmt.Sprint("shard ", shard), Failure: &junitNote{Message: "the shard is missing"}})
	}
	return s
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
