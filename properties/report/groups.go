package report

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/properties/internal/play"
)

// group is the findings that have one cause. The first is told in full.
type group []*Finding

func groupBy(findings []*Finding, sameCause func(first, other *Finding) bool) (groups []group) {
	for _, f := range findings {
		joins := func(g group) bool {
			first := g[0]
			if first.Tolerated != f.Tolerated || !slices.Equal(first.Defects, f.Defects) || !maps.Equal(first.FixedIn, f.FixedIn) {
				return false
			}
			return len(f.Defects) > 0 || (first.Cause == f.Cause && sameCause(first, f))
		}
		if i := slices.IndexFunc(groups, joins); i >= 0 {
			groups[i] = append(groups[i], f)
		} else {
			groups = append(groups, group{f})
		}
	}
	return groups
}

// groups returns a search's findings by cause: the defects that they were traced to, or else what they say.
func (s *Summary) groups() []group {
	if len(s.Scenarios) == 0 {
		return groupBy(s.Violations, func(first, other *Finding) bool {
			return first.breach() == other.breach() && first.gist() == other.gist() && first.Stack == other.Stack
		})
	}
	var all []group
	for _, played := range s.Scenarios {
		all = append(all, played.groups()...)
	}
	return all
}

// groups takes what broke for one application, with no step in between, to follow from what broke first. A finding
// with a stack or a diff of its own has more to tell, and a failed expect is the user's own question.
func (p *Played) groups() []group {
	return groupBy(p.Findings, func(first, other *Finding) bool {
		return first.Application != "" && first.Application == other.Application && first.stepsBefore == other.stepsBefore &&
			other.Stack == "" && other.Diff == "" && other.Invariant != play.Expectation.Name
	})
}

var (
	namePart = regexp.MustCompile(`[\pL\pN]+`)
	digit    = regexp.MustCompile(`\d`)
)

// gist is the message, less its application's name and all that a run numbers or draws.
func (f *Finding) gist() string {
	own := namePart.FindAllString(f.Application[strings.LastIndex(f.Application, "/")+1:], -1)
	return strings.Join(slices.DeleteFunc(namePart.FindAllString(f.Message, -1), func(word string) bool {
		return slices.Contains(own, word) || digit.MatchString(word)
	}), " ")
}

func (f *Finding) title() string {
	if f.Application == "" {
		return f.Invariant
	}
	return f.Invariant + " by " + f.Application
}

// otherTriggers prints the rest of a search's group.
func (p *printer) otherTriggers(g group) {
	if len(g) == 1 {
		return
	}
	p.printf("  Other triggers:\n")
	for _, f := range g[1:] {
		p.printf("    %s: %s\n", f.origin(), f.title())
		if f.Message != g[0].Message {
			p.printf("      Broken: %s\n", f.Message)
		}
		if f.Input != g[0].Input && f.Input != "" {
			p.printf("      Input:  %s\n", f.Input)
		}
		if len(f.Needs) > 0 {
			p.printf("      Needs:  %s\n", strings.Join(f.Needs, "; "))
		}
		p.steps(f, "        ")
		if f.Inexact != "" {
			p.printf("      This does not replay exactly.\n")
		}
		if f.Replay != "" {
			p.printf("      Replay: %s\n", f.Replay)
		}
	}
	p.printf("\n")
}

// consequences prints the rest of a scenario's group.
func (p *printer) consequences(g group) {
	var text strings.Builder
	for _, f := range g[1:] {
		fmt.Fprintf(&text, "%s: %s\n", f.title(), f.Message)
	}
	p.section("What else broke:", text.String())
}

// A screenful needs no list, and a line of the list should not wrap more than once.
const (
	longOutput    = 50
	mostListed    = 30
	listedMessage = 110
)

// list ends a long output with a line for each cause.
func (p *printer) list(s *Summary) {
	if p.lines < longOutput {
		return
	}
	groups := s.groups()
	if len(groups) == 0 {
		return
	}
	paths := map[*Finding]string{}
	for _, played := range s.Scenarios {
		for _, f := range played.Findings {
			paths[f] = played.Path + ": "
		}
	}
	p.printf("\nFindings:\n")
	for i, g := range groups[:min(len(groups), mostListed)] {
		where := ""
		if len(s.Scenarios) > 1 {
			where = paths[g[0]]
		}
		message, _, _ := strings.Cut(g[0].Message, "\n")
		p.printf("%3d. %s%s%s: %s\n", i+1, where, g[0].title(), g.describe(), cut(message, listedMessage))
	}
	if more := len(groups) - mostListed; more > 0 {
		p.printf("     and %d more\n", more)
	}
	p.printf("\n")
}

// describe says in brackets what a line of the list stands for.
func (g group) describe() string {
	notes := slices.Clone(g[0].Defects)
	if len(g) > 1 {
		notes = append(notes, plural(len(g), "violation"))
	}
	if g[0].Tolerated {
		notes = append(notes, "fails nothing")
	}
	if len(notes) == 0 {
		return ""
	}
	return " (" + strings.Join(notes, ", ") + ")"
}
