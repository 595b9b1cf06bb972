package wiring

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"
)

// PropertiesPath is that of the package which the written code calls, always under its own name.
const PropertiesPath = "github.com/squall/squall/properties"

// writer names and prints what has been kept.
type writer struct {
	*slice
	// before and after are the statements on each side of the making of the manager.
	before, after []ast.Stmt
	copied        []ast.Decl
	// taken holds the names that are declared anywhere in the code.
	taken map[string]bool
	// aliases holds the uses of a variable that has become a parameter.
	aliases map[*ast.Ident]*ast.Ident
}

func (r *reader) write(kept *slice) {
	w := &writer{slice: kept, taken: map[string]bool{"t": true, r.manager.variable.Name(): true}}
	w.aliases = map[*ast.Ident]*ast.Ident{}
	at := slices.IndexFunc(r.statements, func(s ast.Stmt) bool { return contains(s, r.manager.made) })
	w.before, w.after = w.prune(r.statements[:max(at, 0)]), w.prune(r.statements[max(at, 0):])
	w.copied = slices.DeleteFunc(slices.Clone(kept.topLevel), func(d ast.Decl) bool { return !kept.declared[d] })
	w.blankUnread()
	w.name()
	r.result.Field = w.field()
	r.result.Scheme = w.schemeText()
	for _, d := range w.copied {
		r.result.Declarations = append(r.result.Declarations, fmt.Sprintf("// From %s.\n%s", r.place(d.Pos()), r.text(d)))
	}
	for _, n := range w.nodes() {
		for inner := range ast.Preorder(n) {
			if doubt := r.doubts[inner]; doubt != "" {
				r.note(inner.Pos(), "%s", doubt)
			}
		}
		r.result.HasWebhooks = r.result.HasWebhooks || strings.Contains(strings.ToLower(r.text(n)), "hook")
	}
}

func (w *writer) prune(list []ast.Stmt) (kept []ast.Stmt) {
	for _, s := range list {
		if !w.kept[s] {
			continue
		}
		switch s := s.(type) {
		case *ast.BlockStmt:
			s.List = w.prune(s.List)
		case *ast.IfStmt:
			s.Body.List = w.prune(s.Body.List)
			if len(w.prune([]ast.Stmt{s.Else})) == 0 {
				s.Else = nil
			}
		}
		kept = append(kept, s)
	}
	return kept
}

// nodes returns all the syntax that is printed.
func (w *writer) nodes() (nodes []ast.Node) {
	for _, s := range slices.Concat(w.before, w.after) {
		nodes = append(nodes, s)
	}
	for _, d := range w.copied {
		nodes = append(nodes, d)
	}
	for _, e := range append(slices.Clone(w.scheme.adders), w.scheme.base) {
		nodes = append(nodes, e)
	}
	if w.makesManager {
		nodes = append(nodes, w.manager.options)
	}
	return slices.DeleteFunc(nodes, func(n ast.Node) bool { return n == nil })
}

func (w *writer) identifiers() (found []*ast.Ident) {
	for _, n := range w.nodes() {
		found = append(found, all[*ast.Ident](n)...)
	}
	return found
}

// blankUnread keeps the compiler from refusing a variable that only something left out has read.
func (w *writer) blankUnread() {
	var sets []*ast.AssignStmt
	targets := map[ast.Expr]bool{}
	for _, n := range w.nodes() {
		sets = append(sets, all[*ast.AssignStmt](n)...)
	}
	for _, set := range sets {
		for _, target := range set.Lhs {
			targets[target] = set.Tok == token.DEFINE || set.Tok == token.ASSIGN
		}
	}
	read := map[types.Object]bool{}
	for _, name := range w.identifiers() {
		read[w.objects[name]] = read[w.objects[name]] || (!w.defines[name] && !targets[name])
	}
	for _, name := range w.identifiers() {
		local, isVariable := w.objects[name].(*types.Var)
		if isVariable && local.Kind() == types.LocalVar && !read[local] {
			name.Name = "_"
		}
	}
	for _, set := range sets {
		declares := func(target ast.Expr) bool {
			name, isName := target.(*ast.Ident)
			return isName && name.Name != "_" && (w.defines[name] || w.objects[name] == nil)
		}
		if set.Tok == token.DEFINE && !slices.ContainsFunc(set.Lhs, declares) {
			set.Tok = token.ASSIGN
		}
	}
}

// name gives the packages, and what stands for Squall's own values, names that nothing else has.
func (w *writer) name() {
	if w.makesManager {
		w.becomeParameter(w.context)
		w.becomeParameter(w.config)
	}
	w.result.Imports = map[string]string{"testing": "testing", PropertiesPath: "properties"}
	w.taken["testing"], w.taken["properties"] = true, true
	for _, name := range w.identifiers() {
		if o := w.objects[name]; w.isImported(o) {
			name.Name = w.imported(w.pkg.Path(), w.pkg.Name()) + "." + o.Name()
		} else if imported, ok := o.(*types.PkgName); ok {
			name.Name = w.imported(imported.Imported().Path(), imported.Name())
		}
	}
	for _, file := range w.files {
		for _, spec := range file.Imports {
			// It may register something that the controller looks up.
			if from := unquoted(spec.Path); spec.Name != nil && spec.Name.Name == "_" && w.isOwn(from) {
				w.imported(from, "_")
			}
		}
	}
	w.scheme.name.Name = w.fresh(w.scheme.name.Name, w.declaredNames(false))
	w.context.Name = w.fresh(w.context.Name, w.declaredNames(true))
	w.config.Name = w.fresh(w.config.Name, w.declaredNames(true))
	for alias, parameter := range w.aliases {
		alias.Name = parameter.Name
	}
	if !w.makesManager {
		w.config.Name = w.manager.variable.Name() + ".GetConfig()"
	}
}

// becomeParameter drops a statement such as ctx := ctx, and gives the parameter that variable's name.
func (w *writer) becomeParameter(parameter *ast.Ident) {
	for _, list := range []*[]ast.Stmt{&w.before, &w.after} {
		for i, s := range *list {
			set, ok := s.(*ast.AssignStmt)
			if !ok || set.Tok != token.DEFINE || set.Rhs[0] != ast.Expr(parameter) {
				continue
			}
			for _, name := range w.identifiers() {
				if w.objects[name] == w.objectOf(set.Lhs[0]) {
					w.aliases[name] = parameter
				}
			}
			parameter.Name, *list = nameOf(set.Lhs[0]), slices.Delete(*list, i, i+1)
			return
		}
	}
}

// declaredNames leaves out a closure's parameters, and with onlySetup the copied functions.
func (w *writer) declaredNames(onlySetup bool) (names []string) {
	for _, name := range w.identifiers() {
		local, isVariable := w.objects[name].(*types.Var)
		isCopied := slices.ContainsFunc(w.copied, func(d ast.Decl) bool { return d.Pos() <= name.Pos() && name.Pos() < d.End() })
		isParameter := isVariable && local.Kind() == types.ParamVar && w.doubts[name] == ""
		if w.defines[name] && !isParameter && (!onlySetup || !isCopied || w.isTopLevel(w.objects[name])) {
			names = append(names, name.Name)
		}
	}
	return names
}

func (w *writer) fresh(wanted string, others []string) string {
	name := wanted
	for n := 2; w.taken[name] || slices.Contains(others, name); n++ {
		name = wanted + strconv.Itoa(n)
	}
	w.taken[name] = name != "_"
	return name
}

func (w *writer) imported(importPath, wanted string) string {
	if w.result.Imports[importPath] == "" {
		w.result.Imports[importPath] = w.fresh(wanted, nil)
	}
	return w.result.Imports[importPath]
}

func (w *writer) field() string {
	results, m, ctrl := "error", w.manager.variable.Name(), w.imported(runtimePath, "ctrl")
	if w.lacksErr() {
		results = "(err error)"
	}
	if !w.makesManager {
		return fmt.Sprintf("Setup: func(%s %s.Manager) %s {\n%sreturn nil\n}", m, ctrl, results, w.lines(slices.Concat(w.before, w.after)))
	}
	options := fmt.Sprintf("%s.Options{Scheme: %s}", ctrl, w.scheme.name.Name)
	if w.manager.options != nil {
		options = w.text(w.manager.options)
	}
	ctx, config := w.context.Name, w.config.Name
	return fmt.Sprintf("Start: func(%s %s.Context, %s *%s.Config) %s {\n",
		ctx, w.imported("context", "context"), config, w.imported(restPath, "rest"), results) +
		w.lines(w.before) +
		fmt.Sprintf("%s, err := %s.NewManager(%s, properties.ManagerOptions(%s, %s))\n", m, ctrl, config, ctx, options) +
		"if err != nil {\nreturn err\n}\n" +
		w.lines(w.after) +
		fmt.Sprintf("return %s.Start(%s)\n}", m, ctx)
}

// lacksErr reports whether the code uses an err whose declaration has been left out.
func (w *writer) lacksErr() bool {
	names := w.identifiers()
	return slices.ContainsFunc(names, func(use *ast.Ident) bool {
		isItsDeclaration := func(name *ast.Ident) bool { return w.defines[name] && w.objects[name] == w.objects[use] }
		return use.Name == errName && w.objects[use] != nil && !slices.ContainsFunc(names, isItsDeclaration)
	})
}

func (w *writer) lines(list []ast.Stmt) string {
	var text strings.Builder
	for _, s := range list {
		text.WriteString(w.text(s))
		if f, isFlag := w.flags[s]; isFlag && f.name != "" {
			text.WriteString(" // --" + strings.Join(strings.Fields(f.name), " "))
		}
		text.WriteString("\n")
	}
	return text.String()
}

// schemeText returns the Subject's Scheme. It is a variable if other code needs it too.
func (w *writer) schemeText() string {
	var adders []string
	for _, adder := range w.scheme.adders {
		adders = append(adders, w.text(adder))
	}
	list := strings.Join(adders, ", ")
	if len(list) > 70 {
		list = "\n" + strings.Join(adders, ",\n") + ",\n"
	}
	name, value := w.scheme.name.Name, "properties.Scheme("+list+")"
	if w.scheme.base != nil {
		value = w.text(w.scheme.base)
	}
	addsToBase := w.scheme.base != nil && len(adders) > 0
	if !addsToBase && !w.makesManager && !slices.Contains(w.identifiers(), w.scheme.name) {
		return value
	}
	w.result.Declarations = append(w.result.Declarations, "var "+name+" = "+value)
	if addsToBase {
		must, lines := w.imported("k8s.io/apimachinery/pkg/util/runtime", "utilruntime")+".Must", ""
		for _, adder := range adders {
			lines += fmt.Sprintf("%s(%s(%s))\n", must, adder, name)
		}
		w.result.Declarations = append(w.result.Declarations, "func init() {\n"+lines+"}")
	}
	return name
}
