package scenario

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/sim/document"
)

// This file reads plain text: a terminal's transcript, a shell script, or a report in Markdown.

const (
	maxLines = 500_000
	// startLength is how much of a file may come before what shows its sort.
	startLength = 256 << 10
)

var (
	// dataStart matches a line that shows a file to be a scenario, a bundle, a charm's, a manifest or Terraform's.
	dataStart = regexp.MustCompile(`^(?:(?:apiVersion|kind|bundle|applications|services|containers|options|summary):(?:\s|$)|` +
		`version: *["']?\d+["']?\s*(?:#|$)|(?:resource|terraform|module|provider|variable) .*\{)`)
)

// Is reports whether a file's content is a scenario, or a list of commands as people paste it. Commands that only
// look, such as the one above a saved juju status, make no list.
func Is(name string, data []byte) bool {
	// A large file of another sort is told without the cost of decoding it.
	if isData(data) && !bytes.Contains(data, []byte("steps")) {
		return false
	}
	text, err := document.Pasted(name, data)
	if err != nil {
		return false
	}
	if isData(text) && (bytes.HasPrefix(text, []byte("steps:")) || bytes.Contains(text, []byte("\nsteps:"))) {
		return true
	}
	if bytes.Contains(text, []byte("steps")) && isWritten(document.Parse(name, data)) {
		return true
	}
	r := readPasted(name, text)
	return r != nil && r.changes+len(r.errs) > 0
}

// Deploys reports whether a file's content is pasted commands with a juju deploy. A status in it is only output.
func Deploys(name string, data []byte) bool {
	text, err := document.Pasted(name, data)
	return err == nil && readPasted(name, text).deploys()
}

func (r *reader) deploys() bool {
	return r != nil && slices.ContainsFunc(r.steps, func(s Step) bool { return changeIn(s.Words) == "juju deploy" })
}

// isWritten reports whether what came of parsing a file is a scenario, however wrong.
func isWritten(file *document.File, err error) bool {
	if err != nil || len(file.Documents) == 0 {
		return false
	}
	root := file.Documents[0]
	return root.At("steps").IsList() || (root.Has("steps") && root.TextAt("version") == "1")
}

// isData reports whether a text starts as one of the other inputs does. Those may hold commands too.
func isData(text []byte) bool {
	r := newReader("", Pasted)
	for raw := range bytes.Lines(text[:min(len(text), startLength)]) {
		l := head(string(raw))
		if l[0] == ' ' || l[0] == '\t' || l[0] == '\n' {
			continue
		}
		if dataStart.MatchString(l) {
			return true
		}
		command, typed := r.cutPrompt(strings.TrimSpace(l))
		if typed || strings.HasPrefix(l, "#!") || fence.MatchString(l) || r.isCommand(command) {
			return false
		}
	}
	return false
}

// readPasted returns nil if the text has no commands.
func readPasted(name string, text []byte) *reader {
	if (!bytes.Contains(text, []byte("juju")) && !bytes.Contains(text, []byte("kubectl"))) || isData(text) {
		return nil
	}
	r := newReader(name, Pasted)
	if bytes.Count(text, []byte("\n")) > maxLines {
		r.at = maxLines + 1
		r.stop(errors.New("the text is over the limit of 500,000 lines"))
		return r
	}
	lines := linesIn(string(text), 1, 1)
	r.readText(lines, false)
	if r.changes+len(r.errs) > 0 {
		return r
	}
	// A report may tell its steps in sentences.
	told := newReader(name, Pasted)
	told.readText(lines, true)
	if told.deploys() {
		return told
	}
	if len(r.steps)+len(r.notes) == 0 {
		return nil
	}
	return r
}

// linesIn numbers a text's lines from first, in steps of 1 or 0.
func linesIn(text string, first, step int) (lines []line) {
	for l := range strings.SplitSeq(text, "\n") {
		lines = append(lines, line{text: l, number: first + step*len(lines)})
	}
	return lines
}

// readText reads each of Markdown's code blocks by itself, since one may have prompts and the next none.
func (r *reader) readText(lines []line, takesMentions bool) {
	isFence := func(l line) bool { return strings.ContainsAny(head(l.text), "`~") && fence.MatchString(head(l.text)) }
	hasFences := !isScript(lines) && slices.ContainsFunc(lines, isFence)
	r.hasJuju = true
	var skipped []line
	for rest, inside := lines, false; len(rest) > 0; inside = !inside {
		end := len(rest)
		if next := slices.IndexFunc(rest, isFence); hasFences && next >= 0 {
			end = next
		}
		b := block{lines: rest[:end], isScript: isScript(rest[:end]), isProse: hasFences && !inside, takesMentions: takesMentions}
		skipped, rest = append(skipped, r.readBlock(b)...), rest[min(end+1, len(rest)):]
	}
	r.accountFor(lines, skipped)
}

func isScript(lines []line) bool { return len(lines) > 0 && strings.HasPrefix(lines[0].text, "#!") }
