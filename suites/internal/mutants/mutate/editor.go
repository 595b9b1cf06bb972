package mutate

import (
	"cmp"
	"go/ast"
	"go/token"
	"slices"
)

// editor collects changes to a source text, by the positions in the original.
type editor struct {
	source    []byte
	positions *token.File
	edits     []edit
}

type edit struct {
	from, to int
	text     string
	// order sorts the edits at one offset: ends before starts, inner ends first, and outer starts first.
	order int
}

// wrap puts text around a node. An outer node must be wrapped before those in it.
func (e *editor) wrap(node ast.Node, before, after string) {
	e.replace(node.Pos(), node.Pos(), before)
	end := e.positions.Offset(node.End())
	e.edits = append(e.edits, edit{from: end, to: end, text: after, order: -len(e.edits)})
}

func (e *editor) replace(from, to token.Pos, text string) {
	e.edits = append(e.edits, edit{e.positions.Offset(from), e.positions.Offset(to), text, len(e.edits)})
}

// original returns a node's text with no edit.
func (e *editor) original(node ast.Node) string {
	return string(e.source[e.positions.Offset(node.Pos()):e.positions.Offset(node.End())])
}

func (e *editor) edited() (text []byte) {
	slices.SortFunc(e.edits, func(a, b edit) int { return cmp.Or(a.from-b.from, a.order-b.order) })
	done := 0
	for _, change := range e.edits {
		text = append(text, e.source[done:change.from]...)
		text = append(text, change.text...)
		done = change.to
	}
	return append(text, e.source[done:]...)
}
