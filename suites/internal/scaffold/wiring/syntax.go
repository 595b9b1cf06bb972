package wiring

import (
	"go/ast"
	"go/token"
	"slices"
	"strconv"
)

// all returns the nodes of one type within a node, outer ones first.
func all[T ast.Node](within ast.Node) (found []T) {
	for n := range ast.Preorder(within) {
		if match, ok := n.(T); ok {
			found = append(found, match)
		}
	}
	return found
}

func holds[T ast.Node](within ast.Node, matches func(T) bool) bool {
	return slices.ContainsFunc(all[T](within), matches)
}

func contains[T ast.Node](within ast.Node, wanted T) bool {
	return holds(within, func(n T) bool { return ast.Node(n) == ast.Node(wanted) })
}

func isIdent(e ast.Expr, name string) bool {
	ident, ok := e.(*ast.Ident)
	return ok && ident.Name == name
}

// nameOf returns the last name in an expression such as a.b, or "".
func nameOf(e ast.Expr) string {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return e.Sel.Name
	}
	return ""
}

// callOf returns the call that a statement makes for its effect, with or without a look at its error, or nil.
func callOf(s ast.Stmt) *ast.CallExpr {
	var e ast.Expr
	switch s := s.(type) {
	case *ast.ExprStmt:
		e = s.X
	case *ast.IfStmt:
		return callOf(s.Init)
	case *ast.GoStmt:
		e = s.Call
	case *ast.AssignStmt:
		if len(s.Lhs) == 1 && (isIdent(s.Lhs[0], errName) || isIdent(s.Lhs[0], "_")) {
			e = s.Rhs[0]
		}
	}
	call, _ := e.(*ast.CallExpr)
	if call != nil && nameOf(call.Fun) == "Must" && len(call.Args) == 1 {
		return callOf(&ast.ExprStmt{X: call.Args[0]})
	}
	return call
}

// failureIn returns the x of a condition x != nil, if that is named like an error, or else nil.
func failureIn(condition ast.Expr) *ast.Ident {
	for _, comparison := range all[*ast.BinaryExpr](condition) {
		failure, ok := comparison.X.(*ast.Ident)
		if ok && comparison.Op == token.NEQ && isIdent(comparison.Y, "nil") && errorName.MatchString(failure.Name) {
			return failure
		}
	}
	return nil
}

func quoted(text string) ast.Expr {
	return &ast.BasicLit{Kind: token.STRING, Value: strconv.Quote(text)}
}

// unquoted returns the value of a string literal, or "".
func unquoted(e ast.Expr) string {
	literal, ok := e.(*ast.BasicLit)
	if !ok {
		return ""
	}
	text, _ := strconv.Unquote(literal.Value)
	return text
}

func call(function ast.Expr, args ...ast.Expr) *ast.CallExpr {
	return &ast.CallExpr{Fun: function, Args: args}
}

func assignment(left ast.Expr, operator token.Token, right ast.Expr) *ast.AssignStmt {
	return &ast.AssignStmt{Lhs: []ast.Expr{left}, Tok: operator, Rhs: []ast.Expr{right}}
}

func variable(spec *ast.ValueSpec) *ast.DeclStmt {
	return &ast.DeclStmt{Decl: &ast.GenDecl{Tok: token.VAR, Specs: []ast.Spec{spec}}}
}

// apart gives each name of a declaration one of its own, unless they share a value.
func apart(d *ast.GenDecl) (parts []*ast.GenDecl) {
	// A constant may take its value from its place in the group.
	if d.Tok == token.CONST && slices.ContainsFunc(d.Specs, dependsOnPlace) {
		return []*ast.GenDecl{d}
	}
	add := func(spec ast.Spec) {
		parts = append(parts, &ast.GenDecl{TokPos: spec.Pos(), Tok: d.Tok, Specs: []ast.Spec{spec}})
	}
	for _, spec := range d.Specs {
		names, isValue := spec.(*ast.ValueSpec)
		if !isValue || len(names.Values) > 0 {
			add(spec)
			continue
		}
		for _, name := range names.Names {
			add(&ast.ValueSpec{Names: []*ast.Ident{name}, Type: names.Type})
		}
	}
	return parts
}

func dependsOnPlace(spec ast.Spec) bool {
	return len(spec.(*ast.ValueSpec).Values) == 0 || holds(spec, func(n *ast.Ident) bool { return n.Name == "iota" })
}
