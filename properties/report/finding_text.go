package report

import (
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/properties/internal/judge"
)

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

func (p *printer) shrunk(f *Finding) { p.finding(f, f.origin()) }

// origin says where a finding's steps come from.
func (f *Finding) origin() string {
	switch hits := plural(f.Count, "run"); {
	case f.ID == "":
		return "The steps"
	case f.Unshrunk && f.Recording != nil && f.Recording.Digest == 0:
		return fmt.Sprintf("In run %d, which could not be ended or shrunk", f.Run)
	case f.Unshrunk:
		return fmt.Sprintf("From run %d (hit in %s), not fully shrunk", f.Run, hits)
	default:
		return fmt.Sprintf("Shrunk from run %d (hit in %s)", f.Run, hits)
	}
}

// finding leaves the steps out if it is given no heading for them.
func (p *printer) finding(f *Finding, stepsHeading string) {
	p.printf("VIOLATION of %s\n", f.title())
	p.item("Promise:", f.Promise)
	p.item("Broken:", f.Message)
	p.item("Also:", f.Also...)
	p.item("Cause:", f.describeCause())
	p.defects(f)
	p.item("Input:", f.Input)
	p.item("Needs:", strings.Join(f.Needs, "; "))
	p.printf("\n")
	if stepsHeading != "" {
		p.printf("  %s:\n", stepsHeading)
		p.steps(f, "    ")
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

// item prints the lines that are not empty under one label.
func (p *printer) item(label string, lines ...string) {
	for _, line := range lines {
		if line != "" {
			p.printf("  %-8s %s\n", label, line)
			label = ""
		}
	}
}

func (f *Finding) describeCause() string {
	switch {
	case f.Tolerated:
		return f.Cause + ", so it fails nothing"
	case f.Cause == judge.CauseCharm && len(f.Defects) > 0:
		return f.Cause + ", together with the defect"
	}
	return f.Cause
}

// defects names those that a finding was traced to, each with its report and its fix.
func (p *printer) defects(f *Finding) {
	for _, name := range slices.Sorted(maps.Keys(f.FixedIn)) {
		p.item("Defect:", name+": "+advice(f.FixedIn[name]), f.Mechanism[name])
		if f.Reported[name] != "" {
			p.item("Report:", f.Reported[name])
			p.told = append(p.told, name)
		}
	}
}

// packedFile matches a file that a step holds, such as a resource.
var packedFile = regexp.MustCompile(`(base64[,=][A-Za-z0-9+/]{16})[A-Za-z0-9+/]{64,}=*`)

// readable cuts the files out of a step. The JSON and the run folder have them whole.
func readable(step string) string { return packedFile.ReplaceAllString(step, "$1...") }

func (p *printer) steps(f *Finding, indent string) {
	for i, step := range f.Steps {
		step = readable(step)
		if slices.Contains(f.Added, i) {
			step += "  # added"
		} else if slices.Contains(f.Refused, i) {
			step += "  # refused"
		}
		p.printf("%s%s\n", indent, step)
	}
}
