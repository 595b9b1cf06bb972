package report

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/squall/squall/properties/internal/scenario"
)

// printer keeps the first error, so that its callers need not check each line.
type printer struct {
	w   io.Writer
	err error
}

// printf drops control characters from users' text, which a terminal would obey.
func (p *printer) printf(format string, args ...any) {
	if p.err == nil {
		_, p.err = io.WriteString(p.w, Printable(fmt.Sprintf(format, args...)))
	}
}

// Printable replaces the characters that would drive a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// WriteText writes the summary for people. Warnings are left to the caller, since they belong on standard error.
func (s *Summary) WriteText(w io.Writer) error {
	p := &printer{w: w}
	if len(s.Scenarios) == 0 {
		for _, f := range s.Violations {
			p.shrunk(f)
		}
	}
	for _, played := range s.Scenarios {
		p.played(played)
	}
	if s.Impacts != nil {
		p.impacts(s.Impacts)
	}
	p.totals(s)
	return p.err
}

// WriteText writes a finding of a search for people.
func (f *Finding) WriteText(w io.Writer) error {
	p := &printer{w: w}
	p.shrunk(f)
	return p.err
}

// WriteStory writes a finding less its steps.
func (f *Finding) WriteStory(w io.Writer) error {
	p := &printer{w: w}
	p.finding(f, "")
	return p.err
}

func (p *printer) shrunk(f *Finding) {
	switch hits := plural(f.Count, "run"); {
	case f.ID == "":
		p.finding(f, "The steps")
	case f.Unshrunk && f.Recording != nil && f.Recording.Digest == 0:
		p.finding(f, fmt.Sprintf("In run %d, which could not be ended or shrunk", f.Run))
	case f.Unshrunk:
		p.finding(f, fmt.Sprintf("From run %d (hit in %s), not fully shrunk", f.Run, hits))
	default:
		p.finding(f, fmt.Sprintf("Shrunk from run %d (hit in %s)", f.Run, hits))
	}
}

func (p *printer) played(played *Played) {
	p.printf("%s: %s (seed %d)\n\n", played.Path, played.Verdict, played.Seed)
	if f := played.Expected; f != nil {
		p.printf("As expected, %s broke: %s\n\n", f.Invariant, f.Message)
	}
	for _, f := range played.Known {
		p.printf("As is known, %s broke: %s\n\n", f.Invariant, f.Message)
	}
	if played.Reason != "" {
		p.printf("Nothing was checked: %s\n\n", played.Reason)
	}
	for _, f := range played.Findings {
		p.finding(f, "")
	}
	if played.Recording.Digest == 0 {
		p.printf("The run did not reach its end.\n")
	}
	p.printf("%s\n", played.Recording.Status)
}

// finding leaves the steps out if it is given no heading for them.
func (p *printer) finding(f *Finding, stepsHeading string) {
	p.printf("VIOLATION of %s", f.Invariant)
	if f.Application != "" {
		p.printf(" by %s", f.Application)
	}
	p.printf("\n  Promise: %s\n  Broken:  %s\n", f.Promise, f.Message)
	if f.Tolerated {
		p.printf("  Cause:   %s, so it fails nothing\n", f.Cause)
	} else if f.Cause != "" {
		p.printf("  Cause:   %s\n", f.Cause)
	}
	if len(f.FixedIn) > 0 {
		p.printf("  Defect:  %s\n", f.describeDefects())
	}
	if f.Input != "" {
		p.printf("  Input:   %s\n", f.Input)
	}
	if len(f.Needs) > 0 {
		p.printf("  Needs:   %s\n", strings.Join(f.Needs, "; "))
	}
	p.printf("\n")
	if stepsHeading != "" {
		p.printf("  %s:\n", stepsHeading)
		for i, step := range f.Steps {
			if slices.Contains(f.Added, i) {
				step += "  # added"
			} else if slices.Contains(f.Refused, i) {
				step += "  # refused"
			}
			p.printf("    %s\n", step)
		}
		p.printf("\n")
	}
	p.section("What led to it:", f.Story)
	p.section("Where:", f.Stack)
	p.section("What should be there (-), and what is (+):", f.Diff)
	if f.Cause == "" {
		p.section("The controller's log:", f.Log)
	} else {
		p.section("The charm's log:", f.Log)
	}
	p.section("This does not replay exactly:", f.Inexact)
	if f.Replay != "" {
		p.printf("  Replay: %s\n\n", f.Replay)
	}
}

func (p *printer) section(heading, text string) {
	if text != "" {
		p.printf("  %s\n    %s\n\n", heading, strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n    "))
	}
}

func (p *printer) totals(s *Summary) {
	if s.isUnstarted() {
		p.printf("%s\n", s.Headline())
		return
	}
	p.printf("Subject:      %s\n", s.describeSubject())
	p.coverage(s)
	if s.Verdict == Violation && len(s.MissingShards) > 0 {
		p.printf("Incomplete:   %s\n", missingReason(s.MissingShards))
	}
	p.printf("%s\n", s.Headline())
}

// WriteCoverage writes what the runs did and checked, with no verdict.
//
// Deprecated: it is exported only for Squall's own use.
func (s *Summary) WriteCoverage(w io.Writer) error {
	p := &printer{w: w}
	p.coverage(s)
	return p.err
}

func (p *printer) coverage(s *Summary) {
	p.releases(s.Releases)
	for _, d := range s.Defects {
		p.printf("Defect:       %s: %s (%s)\n", d.Name, d.Outcome, d.Reason)
		p.printf("              %s\n", d.Reported)
		if d.Outcome == Hit {
			p.printf("              %s\n", d.Advice())
		}
	}
	p.printf("Applications: %s\n", orNone(s.Applications))
	p.printf("Faults:       %s\n", counts(s.Faults))
	if s.States != nil {
		p.printf("Commands:     %s\nStates:       %s\n", counts(s.Commands), s.describeStates())
	}
	p.fields(s.Fields)
	if s.Sweep != nil {
		p.printf("Sweep:        %s\n", s.describeSweep())
	}
	p.waits(s)
	p.printf("Checked:      %s\n", s.describeChecked())
	for _, k := range s.Known {
		p.printf("Known:        %s\n", k)
	}
	p.notModelled(s.NotModelled)
}

// notModelled gives only the first few, since all are among the warnings.
func (p *printer) notModelled(items []string) {
	const most = 5
	for _, item := range items[:min(most, len(items))] {
		p.printf("Not modelled: %s\n", item)
	}
	if len(items) > most {
		p.printf("Not modelled: %d more, in the warnings\n", len(items)-most)
	}
}

func (s *States) about() string {
	if s.Estimated {
		return "about "
	}
	return ""
}

func (s *States) count() string { return fmt.Sprintf("%s%d distinct", s.about(), s.Distinct) }

func (s *States) String() string {
	if s.Recent == 0 {
		return s.count() + ", and none new in the last tenth of the runs"
	}
	return fmt.Sprintf("%s, and still turning up: %s%d in the last tenth of the runs", s.count(), s.about(), s.Recent)
}

func (k KnownHits) String() string {
	text := strings.Join(slices.DeleteFunc([]string{k.Invariant, k.Kind, k.Application}, func(part string) bool { return part == "" }), ", ")
	if k.Fault != "" {
		text += ", after " + k.Fault
	}
	if k.Reason != "" {
		text += " (" + k.Reason + ")"
	}
	if k.Count == 0 {
		return text + ": not seen"
	}
	return fmt.Sprintf("%s: hit in %s, first in run %d: %s", text, plural(k.Count, "run"), k.Run, k.Example)
}

func counts(byName map[string]int) string {
	var items []string
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		items = append(items, fmt.Sprintf("%s %d", name, byName[name]))
	}
	return orNone(items)
}

func orNone(items []string) string {
	const most = 40
	switch {
	case len(items) == 0:
		return "none"
	case len(items) > most:
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// CommandLine returns a line that a shell reads as these words.
func CommandLine(words ...string) string { return scenario.Join(words) }
