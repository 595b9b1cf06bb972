package printed

import (
	"bytes"
	"encoding/json"
	"errors"
	"iter"
	"regexp"
	"slices"

	"github.com/squall/squall/sim/document"
)

// margin is what a mail program, a Markdown quote or a CI log puts before each line.
var margin = regexp.MustCompile(`^(\d{4}-\d\d-\d\dT[\d:.]{8,20}Z( |$)| {0,3}(> ?)+)`)

// Text is [document.Pasted], without the margins of quotes and of CI logs.
func Text(name string, data []byte) ([]byte, error) {
	pasted, err := document.Pasted(name, data)
	if err != nil {
		return nil, err
	}
	if !bytes.ContainsAny(pasted, ">Z") {
		return pasted, nil
	}
	text := make([]byte, 0, len(pasted))
	for line := range bytes.Lines(pasted) {
		start := bytes.TrimSuffix(line[:min(len(line), 40)], []byte("\n"))
		if bytes.ContainsAny(start, ">Z") {
			line = line[len(margin.Find(start)):]
		}
		text = append(text, line...)
	}
	return text, nil
}

// Kind is the form of a [Part].
type Kind int

// The forms of a part.
const (
	// Prose is one line that is no part of a document.
	Prose Kind = iota
	YAML
	JSON
	// BrokenJSON is the start of an object, to the end of the line on which it breaks.
	BrokenJSON
)

// Part is a piece of a pasted text.
type Part struct {
	Kind Kind
	Line int
	Text []byte
}

// Parts splits a text into JSON objects that start a line, YAML mappings that have only these keys, and other lines.
func Parts(text []byte, keys []string) iter.Seq[Part] {
	return func(yield func(Part) bool) {
		for number := 1; len(text) > 0; {
			part, size := firstPart(text, keys)
			part.Line = number
			if !yield(part) {
				return
			}
			number += bytes.Count(text[:size], []byte("\n"))
			text = text[size:]
		}
	}
}

// firstPart also returns the part's size in the text.
func firstPart(text []byte, keys []string) (Part, int) {
	if start := bytes.TrimLeft(text, " \t`"); startsObject(start) {
		kind, found := object(start)
		return Part{Kind: kind, Text: found}, len(text) - len(start) + len(found)
	}
	line := firstLine(text)
	if !slices.Contains(keys, keyOf(line)) {
		return Part{Text: line}, len(line)
	}
	block, size := mapping(text, keys)
	return Part{Kind: YAML, Text: block}, size
}

// Parse parses a part that is not prose.
func (p Part) Parse(name string) (*document.File, error) {
	if p.Kind != BrokenJSON {
		return document.ParseFrom(name, p.Line, p.Text)
	}
	_, err := document.ParseFrom(name, p.Line, p.Text)
	if errors.Is(err, document.ErrLimit) {
		return nil, err
	}
	last := p.Line + bytes.Count(bytes.TrimRight(p.Text, "\n"), []byte("\n"))
	const cause = "the JSON is cut short or broken here: save the command's whole output to a file"
	return nil, &document.Error{File: name, Line: last, Cause: cause}
}

func firstLine(text []byte) []byte {
	if end := bytes.IndexByte(text, '\n'); end >= 0 {
		return text[:end+1]
	}
	return text
}

func startsObject(text []byte) bool {
	rest, opens := bytes.CutPrefix(text, []byte("{"))
	return opens && bytes.HasPrefix(bytes.TrimLeft(rest, " \t\n"), []byte(`"`))
}

// object returns the JSON object that a text starts with.
func object(text []byte) (Kind, []byte) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	var skipped struct{}
	err := decoder.Decode(&skipped)
	if err == nil {
		return JSON, text[:decoder.InputOffset()]
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		at := max(0, min(int(syntax.Offset), len(text))-1)
		return BrokenJSON, text[:at+len(firstLine(text[at:]))]
	}
	return BrokenJSON, text
}

// isElision reports whether a line stands for lines that were cut from the paste.
func isElision(line string) bool {
	return line == "..." || line == "[...]" || line == "(...)" || line == "…"
}

// keyOf returns the key of a line such as "key: value", or "".
func keyOf(line []byte) string {
	key, value, found := bytes.Cut(bytes.TrimSpace(line), []byte(":"))
	if !found || len(key) > 40 || (len(value) > 0 && value[0] != ' ') {
		return ""
	}
	return string(bytes.Trim(key, `"'`))
}

// mapping returns the YAML mapping that a text starts with, moved to the left edge, and its size in the text.
// A key that comes again starts another mapping.
func mapping(text []byte, keys []string) (block []byte, size int) {
	indent := text[:len(text)-len(bytes.TrimLeft(text, " \t"))]
	var seen []string
	inList := false // The last key had no value on its line, so a list may follow at the same indent.
	for line := range bytes.Lines(text) {
		inner, within := bytes.CutPrefix(line, indent)
		content := bytes.TrimSpace(line)
		switch key := keyOf(line); {
		case len(content) == 0, isElision(string(content)):
			inner = line[len(bytes.TrimRight(line, "\n")):]
		case !within:
			return block, size
		case inner[0] == ' ' || inner[0] == '\t' || inner[0] == '#':
		case inList && bytes.HasPrefix(inner, []byte("- ")):
		case slices.Contains(keys, key) && !slices.Contains(seen, key):
			seen, inList = append(seen, key), bytes.HasSuffix(content, []byte(":"))
		default:
			return block, size
		}
		block, size = append(block, inner...), size+len(line)
	}
	return block, size
}
