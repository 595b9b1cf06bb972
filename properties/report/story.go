package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/properties/internal/fieldpath"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
)

const (
	storyLength = 14
	diffLength  = 6
	valueLength = 100
	logLength   = 10
)

// story returns the few events that led to a finding: the steps, and what happened to the things involved.
func (f *Finding) story() []sim.Event {
	var story []sim.Event
	others := 0
	for _, e := range slices.Backward(f.Recording.upTo(f.Event)) {
		if step, ok := e.Fact.(judge.Step); ok {
			if (!step.Passive || e.Seq == f.Event) && len(story)-others < storyLength {
				story = append(story, e)
			}
		} else if others < storyLength && (e.Seq == f.Event || f.concerns(e, story)) {
			story = append(story, e)
			others++
		}
	}
	slices.Reverse(story)
	return story
}

// concerns reports whether an event belongs in the story, given the later ones that are in it.
func (f *Finding) concerns(e sim.Event, later []sim.Event) bool {
	text := e.Fact.String()
	switch fact := e.Fact.(type) {
	case sim.Strike:
		return !fact.Again || fact.Needs != ""
	case judge.Refused:
		return true
	case call:
		// A write that worked shows as its change.
		if fact.Succeeded() {
			return false
		}
	case clusterError:
		// These are many, and would crowd out the causes.
		if fact.IsTransient() {
			return false
		}
	case hook:
		return fact.IsNotable() && slices.ContainsFunc(f.involves, func(name string) bool { return strings.HasPrefix(text, name+" ") })
	case effect:
		same := func(other sim.Event) bool { return other.Fact.Type() == e.Fact.Type() }
		return count(later, same) < 3 && slices.ContainsFunc(f.involves, func(name string) bool { return strings.HasSuffix(text, " "+name) })
	case sim.Worker:
		return fact.Crash != "" && count(later, func(other sim.Event) bool { return other.Fact == e.Fact }) == 0
	case sim.Change:
		routine := fact.Op == sim.Modified && e.By.Role == sim.Cluster && !fact.BeginsDeletion()
		key := sim.KeyOf(fact.Object())
		repeats := count(later, func(other sim.Event) bool {
			c, ok := other.Fact.(sim.Change)
			return ok && fact.Op == sim.Modified && c.Op == sim.Modified && other.By == e.By && sim.KeyOf(c.New) == key
		})
		return !routine && repeats < 3 && slices.Contains(f.involves, key.String())
	}
	// A status changes many times over, and its last few tell enough.
	return slices.ContainsFunc(f.involves, func(name string) bool {
		about := func(text string) bool { return strings.HasPrefix(text, name+" ") || strings.HasPrefix(text, name+"* ") }
		return about(text) && count(later, func(other sim.Event) bool { return other.Fact.Type() == e.Fact.Type() && about(other.Fact.String()) }) < 3
	})
}

// clusterError is the error of one of the cluster's own controllers.
type clusterError interface{ IsTransient() bool }

// hook is the beginning or the end of a charm's.
type hook interface{ IsNotable() bool }

// effect is a change of something that a charm keeps.
type effect interface {
	Texts() (key, before, after string)
}

// call is the request of an outside controller.
type call interface {
	Succeeded() bool
	Source() string
}

// sourceOf returns the line of an outside controller that made a request, or the change that comes just before it in the trace.
func (f *Finding) sourceOf(e sim.Event) string {
	if events := f.Recording.upTo(e.Seq + 1); e.Fact.Type() == (sim.Change{}).Type() && events[len(events)-1].At == e.At && events[len(events)-1].By == e.By {
		e = events[len(events)-1]
	}
	if c, ok := e.Fact.(call); ok && c.Source() != "" {
		return " (" + c.Source() + ")"
	}
	return ""
}

// log returns the last lines that an outside controller or a charm logged before the finding.
func (f *Finding) log() string {
	var lines []string
	for _, e := range f.Recording.upTo(f.Event) {
		if line, ok := e.Fact.(sim.Log); ok && line.Loose {
			lines = append(lines, fmt.Sprintf("%9s  %s", clock(e.At), f.Recording.mask(line.String())))
		}
	}
	return strings.Join(lines[max(0, len(lines)-logLength):], "\n")
}

func count(events []sim.Event, matches func(sim.Event) bool) (n int) {
	for _, e := range events {
		if matches(e) {
			n++
		}
	}
	return n
}

// tell returns the story as text.
func (f *Finding) tell() string {
	var text strings.Builder
	p, story := &printer{w: &text}, f.story()
	width := 0
	for _, e := range story {
		width = max(width, len(e.By.Name))
	}
	for _, e := range story {
		p.printf("%9s  %-*s  %s%s\n", clock(e.At), width, e.By.Name, f.Recording.text(e), f.sourceOf(e))
		if c, ok := e.Fact.(sim.Change); ok && c.Op == sim.Modified {
			p.diff(fieldpath.DiffBy(f.Recording.masker(), c.Old, c.New))
		}
		for line := range strings.Lines(f.Recording.textDiff(e)) {
			p.printf("%13s%s\n", "", strings.TrimSuffix(line, "\n"))
		}
	}
	return text.String()
}

func (p *printer) diff(changes []fieldpath.Change) {
	// Metadata comes first in the alphabet, and says least.
	slices.SortStableFunc(changes, func(a, b fieldpath.Change) int {
		return strings.Count(a.Path[:min(len(a.Path), 9)], ".metadata") - strings.Count(b.Path[:min(len(b.Path), 9)], ".metadata")
	})
	for _, change := range changes[:min(len(changes), diffLength)] {
		p.printf("%13s%s: %s -> %s\n", "", change.Path, abridge(change.Old), abridge(change.New))
	}
	if more := len(changes) - diffLength; more > 0 {
		p.printf("%13sand %s more\n", "", plural(more, "field"))
	}
}

func abridge(value []byte) string {
	switch text := []rune(string(value)); {
	case len(text) == 0:
		return "(none)"
	case len(text) > valueLength:
		return string(text[:valueLength]) + "..."
	}
	return string(value)
}

// clock writes a virtual time as minutes and seconds.
func clock(at time.Duration) string {
	return fmt.Sprintf("%d:%06.3f", int(at/time.Minute), (at % time.Minute).Truncate(time.Millisecond).Seconds())
}
