package wiring

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// slice is the part of a program that its manager depends on.
type slice struct {
	*reader
	kept map[ast.Stmt]bool
	// needed holds the variables that kept statements use. derived holds the manager, and those made from it.
	needed, derived map[types.Object]bool
	// declared holds the declarations at the top level that the test copies.
	declared       map[ast.Decl]bool
	topLevel       []ast.Decl
	touchesManager bool
	// makesManager says that the test needs a manager of its own making.
	makesManager bool
}

// isLeaf is true of a statement that is kept or left out as a whole.
func isLeaf(s ast.Stmt) bool {
	switch s := s.(type) {
	case *ast.IfStmt:
		return s.Init != nil
	case *ast.BlockStmt:
		return false
	}
	return true
}

func branchesOf(s ast.Stmt) []ast.Stmt {
	choice, isChoice := s.(*ast.IfStmt)
	switch {
	case !isChoice:
		return s.(*ast.BlockStmt).List
	case choice.Else == nil:
		return []ast.Stmt{choice.Body}
	}
	return []ast.Stmt{choice.Body, choice.Else}
}

func leavesOf(list []ast.Stmt) (leaves []ast.Stmt) {
	for _, s := range list {
		if isLeaf(s) {
			leaves = append(leaves, s)
		} else {
			leaves = append(leaves, leavesOf(branchesOf(s))...)
		}
	}
	return leaves
}

func (r *reader) slice() *slice {
	s := &slice{
		reader: r, kept: map[ast.Stmt]bool{}, declared: map[ast.Decl]bool{}, topLevel: r.declarations(),
		needed: map[types.Object]bool{}, derived: map[types.Object]bool{r.manager.variable: true},
	}
	for _, e := range append(slices.Clone(r.scheme.adders), r.scheme.base) {
		s.need(e)
	}
	s.grow()
	s.makesManager = r.hasOptions() || slices.ContainsFunc(leavesOf(r.statements), func(leaf ast.Stmt) bool {
		_, isDeferred := leaf.(*ast.DeferStmt)
		return s.kept[leaf] && (isDeferred || contains(leaf, r.context))
	})
	if s.makesManager {
		s.need(r.manager.options)
		s.grow()
	}
	for _, leaf := range leavesOf(r.statements) {
		switch {
		case s.kept[leaf]:
		case !r.isScaffolding(leaf):
			s.noteIfEffect(leaf)
		case holds(leaf, r.isGivenManager):
			r.note(leaf.Pos(), "this is left out, since it also starts the manager or gives it a probe: copy any set-up in it")
		}
	}
	return s
}

func (s *slice) grow() {
	for size := -1; size != len(s.kept)+len(s.needed); {
		size = len(s.kept) + len(s.needed)
		s.visit(s.statements)
	}
}

// visit reports whether any of the statements is kept.
func (s *slice) visit(list []ast.Stmt) (some bool) {
	for i, statement := range list {
		switch {
		case i > 0 && s.checks(statement, list[i-1]):
			s.keep(statement)
		case !isLeaf(statement):
			if s.visit(branchesOf(statement)) {
				s.keepAround(statement)
			}
		case !s.kept[statement] && s.wants(statement):
			s.keep(statement)
		}
		some = some || s.kept[statement]
	}
	return some
}

// checks reports whether a statement returns the error of the kept one before it.
func (s *slice) checks(statement, before ast.Stmt) bool {
	check, ok := statement.(*ast.IfStmt)
	if !ok || isLeaf(check) || !s.kept[before] || failureIn(check.Cond) == nil || len(check.Body.List) != 1 {
		return false
	}
	_, returns := check.Body.List[0].(*ast.ReturnStmt)
	return returns && slices.Contains(s.changed(before), s.objects[failureIn(check.Cond)])
}

func (s *slice) keep(statement ast.Stmt) {
	for _, inner := range all[ast.Stmt](statement) {
		s.kept[inner] = true
	}
	s.need(statement)
}

func (s *slice) keepAround(statement ast.Stmt) {
	s.kept[statement] = true
	if choice, ok := statement.(*ast.IfStmt); ok {
		s.need(choice.Cond)
	}
}

func (s *slice) wants(leaf ast.Stmt) bool {
	if s.returns[leaf] || isLog(leaf) || s.isScaffolding(leaf) {
		return false
	}
	// It may stop the goroutines of something that is kept.
	if deferred, ok := leaf.(*ast.DeferStmt); ok && s.stopsNeeded(deferred) {
		return true
	}
	if slices.ContainsFunc(s.mentioned(leaf), func(o types.Object) bool { return s.derived[o] }) {
		s.touchesManager = true
		for _, o := range s.written(leaf) {
			s.derived[o] = !errorName.MatchString(o.Name())
		}
		return true
	}
	return s.setsGlobal(leaf) || slices.ContainsFunc(s.changed(leaf), func(o types.Object) bool { return s.needed[o] })
}

func (s *slice) stopsNeeded(deferred *ast.DeferStmt) bool {
	return holds(deferred, func(c *ast.CallExpr) bool {
		local, isVariable := s.rootOf(c.Fun).(*types.Var)
		return isVariable && s.needed[local] && !logMethod.MatchString(nameOf(c.Fun))
	})
}

// setsGlobal reports whether a statement sets what the project's other packages may read, or adds to the scheme.
func (s *slice) setsGlobal(leaf ast.Stmt) bool {
	isOwnPackage := func(e ast.Expr) bool {
		imported, ok := s.rootOf(e).(*types.PkgName)
		return ok && s.isOwn(imported.Imported().Path())
	}
	return holds(leaf, func(set *ast.AssignStmt) bool { return slices.ContainsFunc(set.Lhs, isOwnPackage) }) ||
		holds(leaf, func(c *ast.CallExpr) bool {
			from, name := s.member(c.Fun)
			isAdder := len(c.Args) == 1 && c.Args[0] == ast.Expr(s.scheme.name) && !s.standsAlone(c.Fun)
			return isAdder || (from == "os" && name == "Setenv")
		})
}

// need passes over err, which nearly every statement sets. Each keeps its own check.
func (s *slice) need(n ast.Node) {
	if n == nil {
		return
	}
	for _, o := range s.mentioned(n) {
		if o.Name() == errName || s.needed[o] {
			continue
		}
		s.needed[o] = true
		if s.isTopLevel(o) && !s.isImported(o) {
			s.declare(o)
		}
	}
}

// isImported is true of what the test can name in the program's package, and so need not copy.
func (r *reader) isImported(o types.Object) bool {
	return r.isTopLevel(o) && o.Exported() && r.pkg.Name() != "main"
}

// declare copies a declaration at the top level, and a type's methods.
func (s *slice) declare(o types.Object) {
	for _, d := range s.topLevel {
		f, isFunction := d.(*ast.FuncDecl)
		isMethod := isFunction && f.Recv != nil && slices.Contains(s.mentioned(f.Recv), o)
		isIt := holds(d, func(name *ast.Ident) bool { return s.defines[name] && s.objects[name] == o })
		if (isMethod || isIt) && !s.declared[d] {
			s.declared[d] = true
			s.rewriteWithin(d, false)
			s.need(d)
		}
	}
}

func (r *reader) declarations() (all []ast.Decl) {
	for _, file := range r.files {
		for _, d := range file.Decls {
			group, isGroup := d.(*ast.GenDecl)
			if !isGroup {
				all = append(all, d)
				continue
			}
			for _, part := range apart(group) {
				all = append(all, part)
			}
		}
	}
	return all
}

// written returns the objects that a statement declares, or assigns to as a whole.
func (r *reader) written(s ast.Stmt) (objects []types.Object) {
	for _, name := range all[*ast.Ident](s) {
		if r.defines[name] {
			objects = append(objects, r.objects[name])
		}
	}
	for _, set := range all[*ast.AssignStmt](s) {
		for _, target := range set.Lhs {
			objects = append(objects, r.objectOf(target))
		}
	}
	return slices.DeleteFunc(objects, func(o types.Object) bool { return o == nil })
}

// changed returns the objects that a statement may change in any way.
func (r *reader) changed(s ast.Stmt) []types.Object {
	objects := r.written(s)
	for n := range ast.Preorder(s) {
		switch n := n.(type) {
		case *ast.AssignStmt:
			for _, target := range n.Lhs {
				objects = append(objects, r.rootOf(target))
			}
		case *ast.IncDecStmt:
			objects = append(objects, r.rootOf(n.X))
		case *ast.UnaryExpr:
			if n.Op == token.AND {
				objects = append(objects, r.rootOf(n.X))
			}
		}
		if statement, ok := n.(ast.Stmt); ok && callOf(statement) != nil && !isLog(statement) {
			objects = append(objects, r.changedByCall(callOf(statement))...)
		}
	}
	return slices.DeleteFunc(objects, func(o types.Object) bool {
		_, isPackage := o.(*types.PkgName)
		return o == nil || isPackage
	})
}

// changedByCall returns a method's receiver, or the package's variables that one of its own functions assigns to.
func (r *reader) changedByCall(c *ast.CallExpr) (objects []types.Object) {
	if method, ok := c.Fun.(*ast.SelectorExpr); ok {
		return []types.Object{r.rootOf(method.X)}
	}
	for _, f := range r.functions() {
		if r.objects[f.Name] == nil || r.objects[f.Name] != r.objectOf(c.Fun) {
			continue
		}
		objects = r.written(f.Body)
		for _, address := range all[*ast.UnaryExpr](f.Body) {
			objects = append(objects, r.rootOf(address.X))
		}
	}
	return slices.DeleteFunc(objects, func(o types.Object) bool { return !r.isTopLevel(o) })
}

// noteIfEffect tells of a statement that is left out, if it may do something that the controller relies on.
func (s *slice) noteIfEffect(leaf ast.Stmt) {
	if isLog(leaf) || s.isExit(leaf) {
		return
	}
	for _, c := range all[*ast.CallExpr](leaf) {
		root := s.rootOf(c.Fun)
		_, isFunction := root.(*types.Func)
		imported, isImport := root.(*types.PkgName)
		isOwn := (isFunction && c == callOf(leaf)) || (isImport && s.isOwn(imported.Imported().Path()))
		isOthers := isImport && c == callOf(leaf) && !strings.HasPrefix(imported.Imported().Path(), runtimePath)
		_, isGoroutine := leaf.(*ast.GoStmt)
		if (isOwn || isOthers || isGoroutine) && c.Pos().IsValid() {
			s.note(c.Pos(), "the call of %s is left out, since nothing that the manager is given comes of it", s.brief(c.Fun))
			return
		}
	}
}

func (r *reader) brief(function ast.Expr) string {
	if _, isClosure := function.(*ast.FuncLit); isClosure {
		return "a closure"
	}
	line, _, _ := strings.Cut(r.text(function), "\n")
	return line
}
