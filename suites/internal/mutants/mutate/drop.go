package mutate

import (
	"fmt"
	"go/ast"
	"go/types"
)

// dropStatement uses a closure, because the statement may be in the header of an if, a for or a switch.
func (f *file) dropStatement(s *ast.ExprStmt) {
	call, ok := ast.Unparen(s.X).(*ast.CallExpr)
	// A function may need its panic in place of a return.
	if !ok || f.builtin(call) == "panic" || f.recovers(call) {
		return
	}
	f.wrap(s, fmt.Sprintf("%s.Call(%d, func() { ", alias, f.add(Drop, s, excerpt(s))), " })")
}

// dropError makes a call whose only result is an error give nil.
func (f *file) dropError(call *ast.CallExpr, parent ast.Node) {
	switch parent.(type) {
	case *ast.ExprStmt, *ast.DeferStmt, *ast.GoStmt:
		return // It is dropped as a statement.
	}
	givesError := types.Identical(f.info.TypeOf(call), types.Universe.Lookup("error").Type())
	if !givesError || f.info.Types[call.Fun].IsType() || f.recovers(call) {
		return
	}
	f.wrap(call, fmt.Sprintf(" %s.Try(%d, func() error { return ", alias, f.add(Drop, call, excerpt(call))), " })")
}

// recovers reports whether a call has recover in it, which would do nothing inside a closure.
func (f *file) recovers(call *ast.CallExpr) (found bool) {
	ast.Inspect(call, func(node ast.Node) bool {
		found = found || f.builtin(node) == "recover"
		_, isClosure := node.(*ast.FuncLit)
		return !isClosure
	})
	return found
}

func (f *file) skipWhenOn(id int, s ast.Stmt) {
	f.wrap(s, fmt.Sprintf("if !%s.On(%d) { ", alias, id), " }")
}
