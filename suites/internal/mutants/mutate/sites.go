package mutate

import (
	"go/ast"
	"go/token"
	"go/types"
)

// alias is what rewritten files call the package switches, so that no name of theirs hides it.
const alias = "_switches"

// file is one source file while it is rewritten.
type file struct {
	editor
	program *Program
	path    string
	info    *types.Info
	// function is the top-level function or variable that is being walked.
	function string
	repeats  map[string]int
}

func (f *file) findSites(syntax *ast.File) {
	ast.PreorderStack(syntax, nil, func(node ast.Node, stack []ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			f.function = functionName(node)
		case *ast.GenDecl:
			return node.Tok == token.VAR
		case *ast.ValueSpec:
			if len(stack) == 2 { // The file and the declaration.
				f.function = node.Names[0].Name
			}
		case ast.Stmt:
			f.mutateStatement(node)
		case ast.Expr:
			f.mutateExpression(node, stack[len(stack)-1])
			// A type or a constant can hold no switch.
			return !f.info.Types[node].IsType() && f.info.Types[node].Value == nil
		}
		return true
	})
}

func (f *file) mutateStatement(statement ast.Stmt) {
	switch s := statement.(type) {
	case *ast.IfStmt:
		f.negate(s.Cond)
	case *ast.ForStmt:
		if s.Cond != nil {
			f.negate(s.Cond)
		}
	case *ast.SwitchStmt:
		if s.Tag == nil {
			f.negateCases(s)
		}
	case *ast.ExprStmt:
		f.dropStatement(s)
	case *ast.DeferStmt, *ast.GoStmt:
		f.skipWhenOn(f.add(Drop, s, excerpt(s)), s)
	case *ast.BlockStmt:
		f.swapNeighbours(s.List)
	case *ast.CaseClause:
		f.swapNeighbours(s.Body)
	case *ast.CommClause:
		f.swapNeighbours(s.Body)
	}
}

func (f *file) mutateExpression(expression ast.Expr, parent ast.Node) {
	switch e := expression.(type) {
	case *ast.CallExpr:
		f.dropError(e, parent)
	case *ast.BinaryExpr:
		f.moveBoundary(e)
	case *ast.BasicLit:
		f.flipLiteral(e, parent)
	}
}

// builtin returns the name of the built-in function that a node calls, if it does.
func (f *file) builtin(node ast.Node) string {
	call, ok := node.(*ast.CallExpr)
	if !ok || !f.info.Types[call.Fun].IsBuiltin() {
		return ""
	}
	return types.ExprString(ast.Unparen(call.Fun))
}
