package scenario

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/sim/document"
)

// This file reads the steps of a scenario file.

var (
	literalBlock = regexp.MustCompile(`[:-] +\|[-+1-9]{0,2} *(?:#.*)?$`)
	givesJuju    = regexp.MustCompile(`(?:^|[\s/.;&|>$])juju(?:[_.-]\w+)? +[a-z-]`)
	givesOwnStep = regexp.MustCompile(`(?:^|&&|;)\s*(?:settle|expect|fault|wait)\b`)
)

// itemsOf returns the steps, which may be one block of text.
func itemsOf(steps document.Node) []document.Node {
	if !steps.IsList() && !steps.IsMap() && strings.Contains(steps.Text(), "\n") {
		return []document.Node{steps}
	}
	return steps.Items()
}

// textOf returns a step's text, or "" if it has recorded a problem.
func textOf(item document.Node) string {
	if item.IsMap() {
		item.Errorf(`a step must be one line of text: put it in quotes if it holds ": "`)
		return ""
	}
	text := item.Text()
	if strings.TrimSpace(text) == "" && !item.IsList() {
		item.Errorf("the step is empty")
	}
	return text
}

// readItems reads steps as a terminal's lines. data is the file that they are in.
func readItems(name string, data []byte, items []document.Node) *reader {
	var written []string
	var lines []line
	r := newReader(name, Written)
	for _, item := range items {
		text, first, step := textOf(item), item.Line(), 0
		r.at = first
		switch breaks := strings.Count(text, "\n"); {
		case len(lines)+breaks > maxLines:
			r.stop(errTooMany)
		case len(text) > (breaks+1)*maxCommand:
			r.stop(errTooLong)
		}
		if r.stopped {
			return r
		}
		if strings.Contains(text, "\n") {
			if written == nil {
				decoded, _ := document.Pasted(name, data) // It has been parsed.
				written = strings.Split(string(decoded), "\n")
			}
			// Only in a literal block is each line of the text one of the file.
			if first <= len(written) && literalBlock.MatchString(written[first-1]) {
				first, step = first+1, 1
			}
		}
		lines = append(lines, linesIn(text, first, step)...)
		lines[len(lines)-1].endsItem = true
	}
	r.hasJuju = slices.ContainsFunc(lines, func(l line) bool { return givesJuju.MatchString(l.text) })
	if r.hasJuju && !slices.ContainsFunc(lines, func(l line) bool { return givesOwnStep.MatchString(l.text) }) {
		r.form = Listed
	}
	r.accountFor(lines, r.readBlock(block{lines: lines}))
	hasText := slices.ContainsFunc(lines, func(l line) bool { return strings.TrimSpace(l.text) != "" })
	if hasText && len(r.steps)+len(r.notes)+len(r.errs) == 0 {
		r.fail(errors.New("no step does anything: there are only comments, or words of the shell's own"))
	}
	return r
}

// splitItems reads a controller's steps.
func splitItems(name string, _ []byte, items []document.Node) *reader {
	r := newReader(name, Written)
	for _, item := range items {
		r.at = item.Line()
		commands, err := Split(textOf(item))
		if err != nil {
			r.fail(err)
		}
		for _, words := range commands {
			r.take(Step{Words: words})
		}
		if r.stopped {
			break
		}
	}
	return r
}
