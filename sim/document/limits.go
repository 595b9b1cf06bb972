package document

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

const (
	maxBytes = 16 << 20
	maxDepth = 200
	tooDeep  = "nesting is deeper than the limit of 200"
	tooLarge = "the file is over the limit of 16 MiB"
)

// meter measures documents as they would be with every alias written out, without writing them out.
type meter struct {
	file    string
	anchors map[*yaml.Node]extent
	total   int
}

type extent struct{ bytes, depth int }

func newMeter(file string) *meter { return &meter{file: file, anchors: map[*yaml.Node]extent{}} }

func (m *meter) check(document *yaml.Node) error {
	size, err := m.measure(document.Content[0], 0)
	m.total += size.bytes
	return err
}

func (m *meter) measure(n *yaml.Node, depth int) (extent, error) {
	size := extent{bytes: len(n.Value) + 1}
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
		size = extent{bytes: size.bytes + inner.bytes, depth: max(size.depth, inner.depth+1)}
		if m.total+size.bytes > maxBytes {
			return size, &Error{File: m.file, Line: child.Line, Cause: "YAML aliases expand past the limit of 16 MiB"}
		}
	}
	if n.Anchor != "" {
		m.anchors[n] = size
	}
	return size, nil
}
