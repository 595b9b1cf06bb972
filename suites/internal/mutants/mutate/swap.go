package mutate

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
)

func (f *file) swapNeighbours(list []ast.Stmt) {
	for i := 1; i < len(list); i++ {
		first, second := list[i-1], list[i]
		if f.canSwap(first, second) && !independent(f.effectsOf(first), f.effectsOf(second)) {
			f.swap(first, second)
		}
	}
}

// swap skips one statement, and runs a copy of it on the other side of its neighbour. A declaration is the one to
// stay, so that its scope does not change. The copy needs no switches, because only one mutant is ever on.
func (f *file) swap(first, second ast.Stmt) {
	id := f.add(Swap, first, excerpt(first)+" <> "+excerpt(second))
	whenOn := func(s ast.Stmt) string { return fmt.Sprintf("if %s.On(%d) { %s }", alias, id, f.original(s)) }
	if len(f.declared(second)) == 0 {
		f.wrap(first, whenOn(second)+"; ", "")
		f.skipWhenOn(id, second)
	} else {
		f.skipWhenOn(id, first)
		f.wrap(second, "", "; "+whenOn(first))
	}
}

// canSwap reports whether the other order compiles, with each name standing for what it did.
func (f *file) canSwap(first, second ast.Stmt) bool {
	byFirst, bySecond := f.declared(first), f.declared(second)
	if len(byFirst) > 0 && len(bySecond) > 0 {
		return false
	}
	return f.movable(first) && f.movable(second) && !f.uses(second, byFirst) && !f.uses(first, bySecond)
}

func (f *file) movable(s ast.Stmt) bool {
	switch s.(type) {
	case *ast.CaseClause, *ast.CommClause, *ast.EmptyStmt:
		return false
	}
	for node := range ast.Preorder(s) {
		if _, ok := node.(*ast.LabeledStmt); ok {
			return false // A copy would define the label twice.
		}
	}
	return !f.terminates(s)
}

// declared returns the names that a statement adds to its block.
func (f *file) declared(s ast.Stmt) (names []string) {
	switch s.(type) {
	case *ast.AssignStmt, *ast.DeclStmt:
		ast.Inspect(s, func(node ast.Node) bool {
			if name, ok := node.(*ast.Ident); ok && name.Name != "_" && f.info.Defs[name] != nil {
				names = append(names, name.Name)
			}
			_, isClosure := node.(*ast.FuncLit)
			return !isClosure
		})
	}
	return names
}

// uses reports whether a statement takes one of these names from the scope around it.
func (f *file) uses(s ast.Stmt, names []string) bool {
	for node := range ast.Preorder(s) {
		name, ok := node.(*ast.Ident)
		if !ok || !slices.Contains(names, name.Name) {
			continue
		}
		// Fields and methods have no scope.
		if object := f.info.Uses[name]; object != nil && object.Parent() != nil && !declaredIn(s, object) {
			return true
		}
	}
	return false
}

func declaredIn(s ast.Stmt, object types.Object) bool {
	return s.Pos() <= object.Pos() && object.Pos() < s.End()
}

// terminates covers the terminating statements of the language's specification, and takes any jump for one.
func (f *file) terminates(statement ast.Stmt) bool {
	switch s := statement.(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
		return true
	case *ast.ExprStmt:
		return f.builtin(ast.Unparen(s.X)) == "panic"
	case *ast.ForStmt:
		return s.Cond == nil
	case *ast.IfStmt:
		return f.terminates(s.Body) && f.terminates(s.Else)
	case *ast.BlockStmt:
		return slices.ContainsFunc(s.List, f.terminates)
	case *ast.CaseClause:
		return slices.ContainsFunc(s.Body, f.terminates)
	case *ast.CommClause:
		return slices.ContainsFunc(s.Body, f.terminates)
	case *ast.SwitchStmt:
		return slices.ContainsFunc(s.Body.List, isDefault) && f.allTerminate(s.Body.List)
	case *ast.TypeSwitchStmt:
		return slices.ContainsFunc(s.Body.List, isDefault) && f.allTerminate(s.Body.List)
	case *ast.SelectStmt:
		return f.allTerminate(s.Body.List)
	}
	return false
}

func (f *file) allTerminate(clauses []ast.Stmt) bool {
	return !slices.ContainsFunc(clauses, func(clause ast.Stmt) bool { return !f.terminates(clause) })
}

func isDefault(clause ast.Stmt) bool { return clause.(*ast.CaseClause).List == nil }
