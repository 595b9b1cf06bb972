package document

import (
	"bytes"
	"fmt"
	"regexp"

	"go.yaml.in/yaml/v3"
)

const (
	maxBytes = 16 << 20
	maxDepth = 200
	// maxValues bounds the memory that parsing takes, which is some hundred times the size of a short value.
	maxValues  = 500_000
	tooMany    = "over the limit of 500,000 keys and values in one file (a scenario may have 100,000 steps, and a model 5,000 applications)"
	tooAliased = "YAML aliases expand past the limit of 16 MiB, or of 500,000 keys and values"
	tooDeep    = "nesting is deeper than the limit of 200"
	tooLarge   = "the file is over the limit of 16 MiB"
)

var blockHeader = regexp.MustCompile(`(^|[:-] +)[|>][-+1-9]{0,2} *(#.*)?\n?$`)

// checkDensity counts a text's values roughly, before the parser spends memory on them.
func checkDensity(name string, text []byte) error {
	if len(text) < maxValues {
		return nil
	}
	values, number, block := 0, 0, -1
	for line := range bytes.Lines(text) {
		content := bytes.TrimLeft(line, " ")
		indent := len(line) - len(content)
		if number++; len(content) <= 1 || content[0] == '#' || (block >= 0 && indent > block) {
			continue
		}
		if block = -1; bytes.ContainsAny(content, "|>") && len(content) < 1000 && blockHeader.Match(content) {
			block = indent
		}
		if values += valuesIn(content); values > maxValues {
			return &Error{File: name, Line: number, Cause: tooMany}
		}
	}
	return nil
}

func valuesIn(line []byte) (values int) {
	quoted := false
	for i := 0; i < len(line); i++ {
		endsWord := i+1 == len(line) || line[i+1] == ' ' || line[i+1] == '\n'
		switch c := line[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted && (i == 0 || bytes.IndexByte([]byte(" :,[{"), line[i-1]) >= 0)
		case quoted:
		case (c == ':' || c == '?') && endsWord:
			values += 2
		case c == ',' || c == '[' || c == '{' || c == ':' || (c == '-' && endsWord):
			values++
		}
	}
	return values
}

// meter measures documents as they would be with every alias written out, without writing them out.
type meter struct {
	file    string
	anchors map[*yaml.Node]extent
	total   extent
}

type extent struct{ bytes, values, depth int }

func newMeter(file string) *meter { return &meter{file: file, anchors: map[*yaml.Node]extent{}} }

func (m *meter) check(document *yaml.Node) error {
	size, err := m.measure(document.Content[0], 0)
	m.total.bytes, m.total.values = m.total.bytes+size.bytes, m.total.values+size.values
	return err
}

func (m *meter) measure(n *yaml.Node, depth int) (extent, error) {
	size := extent{bytes: len(n.Value) + 1, values: 1}
	if n.Kind == yaml.AliasNode {
		var known bool
		if size, known = m.anchors[n.Alias]; !known {
			return size, &Error{File: m.file, Line: n.Line, Cause: fmt.Sprintf("the alias *%s is inside its own anchor", n.Value)}
		}
	}
	if depth+size.depth > maxDepth {
		return size, &Error{File: m.file, Line: n.Line, Cause: tooDeep}
	}
	for _, child := range n.Content {
		inner, err := m.measure(child, depth+1)
		if err != nil {
			return size, err
		}
		size = extent{bytes: size.bytes + inner.bytes, values: size.values + inner.values, depth: max(size.depth, inner.depth+1)}
		switch tooBig := m.total.bytes+size.bytes > maxBytes || m.total.values+size.values > maxValues; {
		case tooBig && len(m.anchors) > 0:
			return size, &Error{File: m.file, Line: child.Line, Cause: tooAliased}
		case tooBig:
			return size, &Error{File: m.file, Line: child.Line, Cause: tooMany}
		}
	}
	if n.Anchor != "" {
		m.anchors[n] = size
	}
	return size, nil
}
