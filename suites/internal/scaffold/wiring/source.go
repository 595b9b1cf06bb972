package wiring

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/printer"
	"go/token"
	"go/types"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// source is one package, with its identifiers resolved.
type source struct {
	fileSet *token.FileSet
	files   []*ast.File
	pkg     *types.Package
	// objects leaves out fields and methods. defines holds the identifiers that declare one.
	objects map[*ast.Ident]types.Object
	defines map[*ast.Ident]bool
	root    string
}

// ManagerLine returns the line on which a Go file makes a controller-runtime manager, or 0.
func ManagerLine(text []byte) int {
	for _, imported := range managerImport.FindAllSubmatch(text, -1) {
		name, function := cmp.Or(string(imported[1]), "controllerruntime"), "NewManager"
		if len(imported[2]) > 0 {
			name, function = cmp.Or(string(imported[1]), "manager"), "New"
		}
		if at := regexp.MustCompile(`\b` + name + `\.` + function + `\(`).FindIndex(text); at != nil {
			return 1 + bytes.Count(text[:at[0]], []byte("\n"))
		}
	}
	return 0
}

var managerImport = regexp.MustCompile(`(?:import )?(\w*) *"` + runtimePath + `(/pkg/manager)?"`)

func load(p Program) (*source, error) {
	// The manager runs on Linux, wherever it is written.
	target := build.Default
	target.GOOS = "linux"
	dir, err := target.ImportDir(p.Dir, 0)
	if err != nil {
		return nil, err
	}
	s := &source{
		fileSet: token.NewFileSet(), root: p.Root,
		objects: map[*ast.Ident]types.Object{}, defines: map[*ast.Ident]bool{},
	}
	for _, name := range dir.GoFiles {
		file, parseErr := parser.ParseFile(s.fileSet, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
		s.files, err = append(s.files, file), errors.Join(err, parseErr)
	}
	if err != nil {
		return nil, err
	}
	within, err := filepath.Rel(p.ModuleDir, p.Dir)
	if err != nil {
		return nil, err
	}
	info := &types.Info{Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}}
	config := types.Config{Importer: emptyPackages{p, s.files}, Error: func(error) {}}
	// Every use of an import is an error, since those are empty.
	s.pkg, _ = config.Check(path.Join(p.ModulePath, filepath.ToSlash(within)), s.fileSet, s.files, info)
	for _, file := range s.files {
		s.resolve(file, info)
	}
	return s, nil
}

func (s *source) resolve(file *ast.File, info *types.Info) {
	members := map[ast.Expr]bool{}
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			members[n.Sel] = true
		case *ast.KeyValueExpr:
			members[n.Key] = true
		case *ast.Ident:
			object := info.ObjectOf(n)
			// The checker passes over some parts of what has no known type.
			if scope := s.pkg.Scope().Innermost(n.Pos()); object == nil && !members[n] && scope != nil {
				_, object = scope.LookupParent(n.Name, n.Pos())
			}
			if object != nil && object.Pkg() == s.pkg && object.Parent() != nil {
				s.objects[n], s.defines[n] = object, info.Defs[n] != nil
			}
		}
		return true
	})
}

// emptyPackages gives each import its name, and nothing else.
type emptyPackages struct {
	program Program
	users   []*ast.File
}

var versionSuffix = regexp.MustCompile(`[/.]v\d+$`)

func (e emptyPackages) Import(importPath string) (*types.Package, error) {
	imported := types.NewPackage(importPath, e.nameOf(importPath))
	imported.MarkComplete()
	return imported, nil
}

func (e emptyPackages) nameOf(importPath string) string {
	if within, isOwn := strings.CutPrefix(importPath+"/", e.program.ModulePath+"/"); isOwn {
		own, _ := build.ImportDir(filepath.Join(e.program.ModuleDir, within), 0)
		if own.Name != "" {
			return own.Name
		}
	}
	last := path.Base(versionSuffix.ReplaceAllString(importPath, ""))
	guesses := []string{path.Base(importPath), last, strings.ReplaceAll(last, "-", "")}
	guesses = append(guesses, strings.Split(last, "-")...)
	return guesses[max(0, slices.IndexFunc(guesses, e.isQualifier))]
}

func (e emptyPackages) isQualifier(name string) bool {
	return slices.ContainsFunc(e.users, func(file *ast.File) bool {
		return holds(file, func(n *ast.SelectorExpr) bool { return isIdent(n.X, name) })
	})
}

func (s *source) place(at token.Pos) string {
	position := s.fileSet.Position(at)
	name, _ := filepath.Rel(s.root, position.Filename)
	return fmt.Sprintf("%s:%d", filepath.ToSlash(name), position.Line)
}

// text drops the empty lines that are left where comments and statements were.
func (s *source) text(n ast.Node) string {
	var text strings.Builder
	_ = printer.Fprint(&text, s.fileSet, n) // It fails only on what is no node.
	if strings.Contains(text.String(), "`") {
		return text.String()
	}
	return emptyLines.ReplaceAllString(text.String(), "\n")
}

var emptyLines = regexp.MustCompile(`\n\s*\n`)

// member returns the package and the name of what an expression such as flag.Parse names, or nothing.
func (s *source) member(e ast.Expr) (importPath, name string) {
	selector, ok := ast.Unparen(e).(*ast.SelectorExpr)
	if !ok {
		return "", ""
	}
	imported, ok := s.objectOf(selector.X).(*types.PkgName)
	if !ok {
		return "", ""
	}
	return imported.Imported().Path(), selector.Sel.Name
}

// qualified returns a new expression that names a member of a package.
func (s *source) qualified(importPath, packageName, name string) *ast.SelectorExpr {
	qualifier := ast.NewIdent(packageName)
	s.objects[qualifier] = types.NewPkgName(token.NoPos, s.pkg, packageName, types.NewPackage(importPath, packageName))
	return &ast.SelectorExpr{X: qualifier, Sel: ast.NewIdent(name)}
}

// objectOf is nil for anything but an identifier.
func (s *source) objectOf(e ast.Expr) types.Object {
	ident, _ := ast.Unparen(e).(*ast.Ident)
	return s.objects[ident]
}

// rootOf returns the variable or the package that an expression such as a.b[c].d() begins with, or nil.
func (s *source) rootOf(e ast.Expr) types.Object {
	switch e := ast.Unparen(e).(type) {
	case *ast.SelectorExpr:
		return s.rootOf(e.X)
	case *ast.IndexExpr:
		return s.rootOf(e.X)
	case *ast.StarExpr:
		return s.rootOf(e.X)
	case *ast.CallExpr:
		return s.rootOf(e.Fun)
	}
	return s.objectOf(e)
}

// mentioned returns the objects in a node, in their order.
func (s *source) mentioned(n ast.Node) (objects []types.Object) {
	for _, ident := range all[*ast.Ident](n) {
		if s.objects[ident] != nil {
			objects = append(objects, s.objects[ident])
		}
	}
	return objects
}

func (s *source) isTopLevel(o types.Object) bool { return o != nil && o.Parent() == s.pkg.Scope() }

func (s *source) functions() (functions []*ast.FuncDecl) {
	for _, file := range s.files {
		functions = append(functions, all[*ast.FuncDecl](file)...)
	}
	return slices.DeleteFunc(functions, func(f *ast.FuncDecl) bool { return f.Body == nil })
}
