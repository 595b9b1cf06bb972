package mutate

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// effects is what a statement can do to its neighbour.
type effects struct {
	// opaque is set by what may depend on or change anything: a call, a jump, a channel, or a write to an element or
	// through a pointer.
	opaque bool
	// uses holds the variables and fields that it reads or writes, less those that it declares. A field stands for
	// that field of every value.
	uses, writes []*types.Var
}

// pureBuiltins change nothing that was there before.
var pureBuiltins = []string{"len", "cap", "min", "max", "make", "new"}

// independent reports whether the order of two statements plainly cannot matter.
func independent(a, b effects) bool {
	if a.inert() || b.inert() {
		return true
	}
	return !a.opaque && !b.opaque && !a.changes(b) && !b.changes(a)
}

func (e effects) inert() bool { return !e.opaque && len(e.uses) == 0 }

func (e effects) changes(other effects) bool {
	return slices.ContainsFunc(e.writes, func(v *types.Var) bool { return slices.Contains(other.uses, v) })
}

func (f *file) effectsOf(s ast.Stmt) (e effects) {
	ast.PreorderStack(s, nil, func(node ast.Node, stack []ast.Node) bool {
		e.opaque = e.opaque || f.isOpaque(node)
		for _, target := range assigned(node) {
			f.noteWrite(&e, target)
		}
		if expression, ok := node.(ast.Expr); ok && !f.info.Types[expression].IsType() {
			f.noteUse(&e, expression, stack[len(stack)-1])
		}
		// Making a closure runs none of it.
		_, isClosure := node.(*ast.FuncLit)
		return !isClosure
	})
	e.uses = slices.DeleteFunc(e.uses, func(v *types.Var) bool { return declaredIn(s, v) })
	return e
}

func (f *file) isOpaque(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.ReturnStmt, *ast.BranchStmt, *ast.SendStmt:
		return true
	case *ast.UnaryExpr:
		return node.Op == token.ARROW
	case *ast.CallExpr:
		return !f.info.Types[node.Fun].IsType() && !slices.Contains(pureBuiltins, f.builtin(node))
	case *ast.RangeStmt:
		switch f.info.TypeOf(node.X).Underlying().(type) {
		case *types.Signature, *types.Chan, *types.Interface: // The last is a type parameter's.
			return true
		}
	}
	return false
}

func assigned(node ast.Node) []ast.Expr {
	switch node := node.(type) {
	case *ast.AssignStmt:
		return node.Lhs
	case *ast.IncDecStmt:
		return []ast.Expr{node.X}
	case *ast.RangeStmt:
		return slices.DeleteFunc([]ast.Expr{node.Key, node.Value}, func(e ast.Expr) bool { return e == nil })
	}
	return nil
}

func (f *file) noteWrite(e *effects, target ast.Expr) {
	switch target := ast.Unparen(target).(type) {
	case *ast.SelectorExpr:
		f.noteWrite(e, target.Sel)
	case *ast.Ident:
		if v, ok := f.info.Uses[target].(*types.Var); ok {
			e.writes = append(append(e.writes, v.Origin()), fieldsOf(v.Type())...)
		}
	default:
		e.opaque = true
	}
}

func (f *file) noteUse(e *effects, expression ast.Expr, parent ast.Node) {
	switch expression := expression.(type) {
	case *ast.Ident:
		v, ok := f.info.Uses[expression].(*types.Var)
		if !ok {
			return
		}
		e.uses = append(e.uses, v.Origin())
	case *ast.SelectorExpr, *ast.StarExpr, *ast.IndexExpr:
	default:
		return
	}
	// A struct that is used whole is used in every field.
	if _, selected := parent.(*ast.SelectorExpr); !selected {
		e.uses = append(e.uses, fieldsOf(f.info.TypeOf(expression))...)
	}
}

// fieldsOf returns the fields of a struct, and of the structs in it.
func fieldsOf(t types.Type) (fields []*types.Var) {
	if s, ok := t.Underlying().(*types.Struct); ok {
		for field := range s.Fields() {
			fields = append(append(fields, field.Origin()), fieldsOf(field.Type())...)
		}
	}
	return fields
}
