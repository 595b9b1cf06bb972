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
	// lines counts those printed, and told holds the defects that have been described beside a finding.
	lines int
	told  []string
}

// printf drops control characters from users' text, which a terminal would obey.
func (p *printer) printf(format string, args ...any) {
	if p.err == nil {
		text := Printable(fmt.Sprintf(format, args...))
		p.lines += strings.Count(text, "\n")
		_, p.err = io.WriteString(p.w, text)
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
		for _, g := range s.groups() {
			p.shrunk(g[0])
			p.otherTriggers(g)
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
	for _, g := range played.groups() {
		p.finding(g[0], "")
		p.consequences(g)
	}
	if played.Recording.Digest == 0 {
		p.printf("The run did not reach its end.\n")
	}
	p.printf("%s\n", played.Recording.Status)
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
	p.list(s)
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
		if slices.Contains(p.told, d.Name) {
			continue
		}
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
