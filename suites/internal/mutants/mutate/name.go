package mutate

import (
	"fmt"
	"go/ast"
	"go/printer"
	"go/token"
	"go/types"
	"strings"
)

// excerptLength keeps names readable, and a block's name the same when its later lines change.
const excerptLength = 60

// add records a mutant at a node, and returns its ID.
func (f *file) add(operator Operator, at ast.Node, text string) int {
	name := fmt.Sprintf("%s %s %s %s", f.path, f.function, operator, text)
	f.repeats[name]++
	if count := f.repeats[name]; count > 1 {
		name += fmt.Sprintf(" [%d]", count)
	}
	id := len(f.program.Mutants) + 1
	f.program.Mutants = append(f.program.Mutants, Mutant{
		ID: id, Name: name, Operator: operator, File: f.path, Line: f.positions.Line(at.Pos()),
	})
	return id
}

// excerpt returns the start of a node's text, on one line and with no comments.
func excerpt(node ast.Node) string {
	var printed strings.Builder
	// With no positions the printer ignores the source's line breaks. It cannot fail on parsed code.
	_ = printer.Fprint(&printed, token.NewFileSet(), node)
	var words []string
	for line := range strings.Lines(printed.String()) {
		// A declaration is printed with its doc comment.
		if !strings.HasPrefix(strings.TrimSpace(line), "//") {
			words = append(words, strings.Fields(line)...)
		}
	}
	text := []rune(strings.Join(words, " "))
	if len(text) > excerptLength {
		return string(text[:excerptLength]) + "..."
	}
	return string(text)
}

// functionName gives a method as Type.Method.
func functionName(decl *ast.FuncDecl) string {
	if decl.Recv == nil {
		return decl.Name.Name
	}
	receiver, _, _ := strings.Cut(types.ExprString(decl.Recv.List[0].Type), "[")
	return strings.TrimPrefix(receiver, "*") + "." + decl.Name.Name
}
