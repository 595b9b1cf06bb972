package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/properties/internal/fieldpath"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/story"
	"github.com/squall/squall/sim"
)

const (
	diffLength  = 6
	valueLength = 100
	logLength   = 10
)

// call is the request of an outside controller.
type call interface {
	Succeeded() bool
	Source() string
}

// tell returns the events that led to a violation, as text.
func (r *Recording) tell(v judge.Violation) string {
	reader, _ := r.Case.Subject.(story.Reader)
	ignorer, _ := r.Case.Subject.(story.Ignorer)
	told := story.Tell(story.Run{Events: r.upTo(v.Seq), History: r.history, Reader: reader}, v)
	var text strings.Builder
	p, width := &printer{w: &text}, 0
	for _, line := range told.Lines {
		width = max(width, len(line.By.Name))
	}
	for _, line := range told.Lines {
		p.printf("%9s  %-*s  %s%s\n", clock(line.At), width, line.By.Name, r.describeLine(line), r.sourceOf(line.Event))
		if c, ok := line.Fact.(sim.Change); ok && line.Text == "" {
			p.diff(c, told.Fields(c, r.masker(), ignorer))
		}
		for diffLine := range strings.Lines(r.textDiff(line.Event)) {
			p.printf("%13s%s\n", "", strings.TrimSuffix(diffLine, "\n"))
		}
	}
	return text.String()
}

func (r *Recording) describeLine(line story.Line) string {
	text := readable(r.text(line.Event))
	c, _ := line.Fact.(sim.Change)
	switch {
	case line.Text != "":
		return r.mask(line.Text)
	case c.Op == sim.Modified && c.BeginsDeletion():
		return strings.Replace(text, " modified", " marked for deletion", 1)
	case line.Times > 1:
		return fmt.Sprintf("%s (%d times so far)", text, line.Times)
	}
	if line.Again {
		text = strings.Replace(text, " added", " added again", 1)
	}
	if line.Outlives {
		text += ", and never deleted"
	}
	return text
}

// sourceOf returns the line of an outside controller that made a request, or the change that comes just before it in the trace.
func (r *Recording) sourceOf(e sim.Event) string {
	events := r.upTo(e.Seq + 1)
	next := events[len(events)-1]
	if _, isChange := e.Fact.(sim.Change); isChange && next.At == e.At && next.By == e.By {
		e = next
	}
	if c, ok := e.Fact.(call); ok && c.Source() != "" {
		return " (" + c.Source() + ")"
	}
	return ""
}

// log returns the last lines that an outside controller or a charm logged up to an event. A repeated one stands at its last time.
func (r *Recording) log(seq int) string {
	var distinct []sim.Event
	times := map[sim.Log]int{}
	for _, e := range slices.Backward(r.upTo(seq)) {
		line, ok := e.Fact.(sim.Log)
		if !ok || !line.Loose || (times[line] == 0 && len(distinct) == logLength) {
			continue
		}
		times[line]++
		if times[line] == 1 {
			distinct = append(distinct, e)
		}
	}
	var lines []string
	for _, e := range slices.Backward(distinct) {
		text := fmt.Sprintf("%9s  %s", clock(e.At), r.mask(e.Fact.String()))
		if line, _ := e.Fact.(sim.Log); times[line] > 1 {
			text += fmt.Sprintf(" (%d times so far)", times[line])
		}
		lines = append(lines, text)
	}
	return strings.Join(lines, "\n")
}

func (p *printer) diff(c sim.Change, changes []fieldpath.Change) {
	if len(changes) == 0 && c.Op == sim.Modified && !c.BeginsDeletion() {
		p.printf("%13sonly in fields that are ignored\n", "")
	}
	for _, change := range changes[:min(len(changes), diffLength)] {
		if c.Op == sim.Added {
			p.printf("%13s%s: %s\n", "", change.Path, abridge(change.New))
			continue
		}
		before, after := abridgeBoth(change.Old, change.New)
		p.printf("%13s%s: %s -> %s\n", "", change.Path, before, after)
	}
	if more := len(changes) - diffLength; more > 0 {
		p.printf("%13sand %s more\n", "", plural(more, "field"))
	}
}

// abridgeBoth cuts two long values so that the place where they part is still seen.
func abridgeBoth(before, after []byte) (string, string) {
	const lead = 20
	a, b := []rune(string(before)), []rune(string(after))
	shared := 0
	for shared < min(len(a), len(b)) && a[shared] == b[shared] {
		shared++
	}
	if max(len(a), len(b)) <= valueLength || shared <= 2*lead {
		return abridge(before), abridge(after)
	}
	return "..." + abridge([]byte(string(a[shared-lead:]))), "..." + abridge([]byte(string(b[shared-lead:])))
}

func abridge(value []byte) string {
	if len(value) == 0 {
		return fieldpath.Absent
	}
	return cut(string(value), valueLength)
}

func cut(text string, length int) string {
	if runes := []rune(text); len(runes) > length {
		return string(runes[:length]) + "..."
	}
	return text
}

// clock writes a virtual time as minutes and seconds.
func clock(at time.Duration) string {
	return fmt.Sprintf("%d:%06.3f", int(at/time.Minute), (at % time.Minute).Truncate(time.Millisecond).Seconds())
}
