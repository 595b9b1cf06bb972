package mutate

import (
	"fmt"
	"go/ast"
)

func (f *file) negate(condition ast.Expr) {
	id := f.add(Negate, condition, excerpt(condition))
	f.wrap(condition, fmt.Sprintf(" %s.Negate(%d, ", alias, id), ")")
}

func (f *file) negateCases(tagless *ast.SwitchStmt) {
	for _, clause := range tagless.Body.List {
		for _, condition := range clause.(*ast.CaseClause).List {
			f.negate(condition)
		}
	}
}
