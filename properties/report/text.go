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
	if f.Recording != nil && f.Recording.Digest == 0 {
		p.finding(f, fmt.Sprintf("In run %d, which could not be ended or shrunk", f.Run))
		return
	}
	p.finding(f, fmt.Sprintf("Shrunk from run %d (hit in %s)", f.Run, plural(f.Count, "run")))
}

func (p *printer) played(played *Played) {
	p.printf("%s: %s (seed %d)\n\n", played.Path, played.Verdict, played.Seed)
	if f := played.Expected; f != nil {
		p.printf("As expected, %s broke: %s\n\n", f.Invariant, f.Message)
	}
	for _, f := range played.Findings {
		p.finding(f, "")
	}
	p.printf("%s\n", played.Recording.Status)
}

// finding leaves the steps out if it is given no heading for them.
func (p *printer) finding(f *Finding, stepsHeading string) {
	p.printf("VIOLATION of %s", f.Invariant)
	if f.Application != "" {
		p.printf(" by %s", f.Application)
	}
	p.printf("\n  Promise: %s\n  Broken:  %s\n\n", f.Promise, f.Message)
	if stepsHeading != "" {
		p.printf("  %s:\n", stepsHeading)
		for _, step := range f.Steps {
			p.printf("    %s\n", step)
		}
		p.printf("\n")
	}
	p.section("What led to it:", f.Story)
	p.section("Where:", f.Stack)
	p.section("The controller's log:", f.Log)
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
	switch {
	case s.Subject != "":
		p.printf("Subject:      %s\n", s.Subject)
	case len(s.Defects) == 0:
		p.printf("Subject:      reference model, not a Juju release\n")
	default:
		p.printf("Subject:      the model with %s on; a verdict about it is not one about Juju itself\n", plural(len(s.Defects), "defect"))
	}
	for _, d := range s.Defects {
		p.printf("Defect:       %s: %s (%s)\n", d.Name, d.Outcome, d.Reason)
		p.printf("              %s\n", d.Reported)
	}
	p.printf("Applications: %s\n", orNone(s.Applications))
	p.printf("Faults:       %s\n", counts(s.Faults))
	if s.States != nil {
		p.printf("Commands:     %s\nStates:       %s\n", counts(s.Commands), s.States)
	}
	p.printf("Checked:      %s\n", describeChecked(s.Checked))
	for _, k := range s.Known {
		p.printf("Known:        %s\n", k)
	}

	runs := plural(s.Runs, "run")
	if s.Shard != "" {
		runs += " of shard " + s.Shard
	}
	if s.Interrupted {
		runs += " before the interrupt"
	}
	if s.Verdict == Pass {
		p.printf("PASS: %s, seed %d, digest %s\n", runs, s.Seed, s.Digest)
	} else {
		p.printf("FAIL: %s in %s, seed %d, digest %s\n", plural(len(s.Violations), "violation"), runs, s.Seed, s.Digest)
	}
}

func (s *States) String() string {
	about := ""
	if s.Estimated {
		about = "about "
	}
	if s.Recent == 0 {
		return fmt.Sprintf("%s%d distinct, and none new in the last tenth of the runs", about, s.Distinct)
	}
	return fmt.Sprintf("%s%d distinct, and still turning up: %[1]s%[3]d in the last tenth of the runs", about, s.Distinct, s.Recent)
}

func (k KnownHits) String() string {
	text := strings.Join(slices.DeleteFunc([]string{k.Invariant, k.Kind, k.Application}, func(part string) bool { return part == "" }), ", ")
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
