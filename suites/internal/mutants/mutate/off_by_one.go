package mutate

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
)

// comparisons gives the function of the package switches that stands in for an operator, and what it becomes.
var comparisons = map[token.Token]struct {
	function string
	becomes  token.Token
}{
	token.LSS: {"Less", token.LEQ},
	token.LEQ: {"AtMost", token.LSS},
	token.GTR: {"Greater", token.GEQ},
	token.GEQ: {"AtLeast", token.GTR},
}

func (f *file) moveBoundary(e *ast.BinaryExpr) {
	comparison, ok := comparisons[e.Op]
	if !ok || f.info.Types[e].Value != nil {
		return
	}
	id := f.add(OffByOne, e, fmt.Sprintf("%s to %s in %s", e.Op, comparison.becomes, excerpt(e)))
	// Comparing with true keeps the result untyped, as the original's was.
	f.wrap(e, fmt.Sprintf("(%s.%s(%d, ", alias, comparison.function, id), ") == true)")
	f.replace(e.OpPos, e.OpPos+token.Pos(len(e.Op.String())), ",")
}

// flipLiteral exchanges 0 and 1. It leaves named types alone, since durations and enumerations are not counts.
func (f *file) flipLiteral(literal *ast.BasicLit, parent ast.Node) {
	becomes, isBit := map[string]string{"0": "1", "1": "0"}[literal.Value]
	basic, isBasic := f.info.TypeOf(literal).(*types.Basic)
	if !isBit || !isBasic || basic.Info()&types.IsInteger == 0 || basic.Info()&types.IsUntyped != 0 {
		return
	}
	switch parent := parent.(type) {
	case *ast.BinaryExpr:
		if _, ok := comparisons[parent.Op]; ok {
			return // The comparison has a mutant of its own.
		}
	case *ast.KeyValueExpr:
		if parent.Key == literal {
			return // An array's index must be constant.
		}
	case *ast.CallExpr:
		if f.builtin(parent) == "make" {
			return
		}
	}
	id := f.add(OffByOne, literal, fmt.Sprintf("%s to %s in %s", literal.Value, becomes, excerpt(parent)))
	f.wrap(literal, fmt.Sprintf("%s(%s.Flip(%d, ", basic.Name(), alias, id), "))")
}
