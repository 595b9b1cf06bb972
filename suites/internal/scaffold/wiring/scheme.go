package wiring

import (
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"
)

const (
	schemePath   = "k8s.io/apimachinery/pkg/runtime"
	builtInsPath = "k8s.io/client-go/kubernetes/scheme"
)

// scheme is how a program builds its scheme.
type scheme struct {
	// variable is nil if the program keeps it in none. name stands for it in the test.
	variable types.Object
	name     *ast.Ident
	// base is nil for a scheme that begins empty, or with client-go's types.
	base ast.Expr
	// adders are functions such as AddToScheme.
	adders []ast.Expr
}

func (r *reader) findScheme() {
	s := &r.scheme
	s.name, s.base = ast.NewIdent("scheme"), r.schemeOption()
	if s.variable = r.objectOf(s.base); s.variable != nil {
		s.name.Name, s.base = s.variable.Name(), r.valueOf(s.variable)
	}
	source := s.base
	if c, isCall := source.(*ast.CallExpr); isCall {
		source = c.Fun
	}
	if from, _ := r.member(source); from == schemePath || from == builtInsPath {
		s.base = nil
	}
	if s.base != nil && !r.standsAlone(s.base) {
		r.note(s.base.Pos(), "the scheme is built from local variables, so the test's has only the project's own types")
		s.base = nil
	}
	r.statements = r.edit(r.statements, func(statement ast.Stmt) []ast.Stmt {
		if isLeaf(statement) && (r.takeAdders(statement) || r.setsScheme(statement)) {
			return nil
		}
		return []ast.Stmt{statement}
	})
	if s.base == nil && len(s.adders) == 0 {
		for _, api := range r.program.APIs {
			s.adders = append(s.adders, r.qualified(api, apiName(api), "AddToScheme"))
		}
	}
}

// apiName is that of the package, which is its version, after the folder that it is in.
func apiName(importPath string) string {
	return strings.NewReplacer("-", "", ".", "").Replace(path.Base(path.Dir(importPath)) + path.Base(importPath))
}

// schemeOption returns the scheme that the manager is given, or nil.
func (r *reader) schemeOption() ast.Expr {
	options := r.objectOf(r.manager.options)
	for _, f := range r.functions() {
		for _, literal := range all[*ast.CompositeLit](f) {
			for _, e := range literal.Elts {
				field, ok := e.(*ast.KeyValueExpr)
				if ok && isIdent(field.Key, "Scheme") && r.optionsIn(literal) == "manager" {
					return field.Value
				}
			}
		}
		for _, s := range all[*ast.AssignStmt](f) {
			if options != nil && r.rootOf(s.Lhs[0]) == options && nameOf(s.Lhs[0]) == "Scheme" {
				return s.Rhs[0]
			}
		}
	}
	// The options are made elsewhere, of the scheme that types are added to.
	for _, f := range r.functions() {
		for _, c := range all[*ast.CallExpr](f) {
			if nameOf(c.Fun) == "AddToScheme" && len(c.Args) == 1 && r.isTopLevel(r.objectOf(c.Args[0])) {
				return c.Args[0]
			}
		}
	}
	return nil
}

// standsAlone reports whether an expression uses no local variable.
func (r *reader) standsAlone(e ast.Expr) bool {
	return !slices.ContainsFunc(r.mentioned(e), func(o types.Object) bool {
		_, isVariable := o.(*types.Var)
		return isVariable && !r.isTopLevel(o)
	})
}

func (r *reader) setsScheme(s ast.Stmt) bool {
	return r.scheme.variable != nil && slices.Contains(r.written(s), r.scheme.variable)
}

// takeAdders reports whether a statement adds types to the scheme, and notes how.
func (r *reader) takeAdders(s ast.Stmt) (took bool) {
	for _, c := range all[*ast.CallExpr](s) {
		if len(c.Args) != 1 || !r.standsAlone(c.Fun) {
			continue
		}
		name := nameOf(c.Fun)
		isForEffect := c == callOf(s) && r.isScheme(c.Args[0])
		if !isForEffect && name != "AddToScheme" && (name != "Install" || !r.isScheme(c.Args[0])) {
			continue
		}
		took = true
		bare, isBare := s.(*ast.ExprStmt)
		r.addAdder(c.Fun, isBare && bare.X == c && name != "AddToScheme")
	}
	return took
}

func (r *reader) isScheme(e ast.Expr) bool {
	if c, isCall := e.(*ast.CallExpr); isCall {
		return r.methodOf(r.manager.variable, c) == "GetScheme"
	}
	return r.scheme.variable != nil && r.objectOf(e) == r.scheme.variable
}

func (r *reader) addAdder(function ast.Expr, mayReturnNothing bool) {
	if imported, ok := r.rootOf(function).(*types.PkgName); ok {
		from := imported.Imported().Path()
		if from == builtInsPath && r.scheme.base == nil {
			return
		}
		if !r.isOwn(from) && !strings.HasPrefix(from, "k8s.io/") {
			r.result.OthersAPIs = append(r.result.OthersAPIs, Note{r.place(function.Pos()), from})
		}
	}
	if mayReturnNothing {
		s := ast.NewIdent("s")
		parameter := &ast.Field{Names: []*ast.Ident{s}, Type: &ast.StarExpr{X: r.qualified(schemePath, "runtime", "Scheme")}}
		function = &ast.FuncLit{
			Type: &ast.FuncType{
				Params:  &ast.FieldList{List: []*ast.Field{parameter}},
				Results: &ast.FieldList{List: []*ast.Field{{Type: ast.NewIdent("error")}}},
			},
			Body: &ast.BlockStmt{List: []ast.Stmt{&ast.ExprStmt{X: call(function, s)}, r.returning(token.NoPos, ast.NewIdent("nil"))}},
		}
	}
	r.scheme.adders = append(r.scheme.adders, function)
}

func (r *reader) isOwn(importPath string) bool {
	return strings.HasPrefix(importPath+"/", r.program.ModulePath+"/")
}
