package wiring

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

const (
	runtimePath = "sigs.k8s.io/controller-runtime"
	managerPath = runtimePath + "/pkg/manager"
	cachePath   = runtimePath + "/pkg/cache"
)

var (
	// ownOptions are those that Squall decides. They are about ports, certificates, logs and the lease.
	ownOptions = regexp.MustCompile(`^(Metrics.*|WebhookServer|Port|Host|CertDir|TLSOpts|.*BindAddress|.*EndpointName|` +
		`LeaderElection.*|LeaseDuration|RenewDeadline|RetryPeriod|Logger|GracefulShutdownTimeout|Scheme)$`)
	// goneOptions are those that controller-runtime no longer has.
	goneOptions = map[string][]string{
		"manager": {"Namespace", "SyncPeriod", "ClientDisableCacheFor", "ClientBuilder", "DryRunClient"},
		"cache":   {"Namespaces", "Namespace", "Resync", "SelectorsByObject", "DefaultSelector"},
	}
	// ownMethods are those of a manager that have no place in a test.
	ownMethods = regexp.MustCompile(`^(Start|AddHealthzCheck|AddReadyzCheck|AddMetrics(Server)?ExtraHandler)$`)
)

// manager is where a program makes its manager.
type manager struct {
	variable types.Object
	made     *ast.AssignStmt
	// options is nil if another function makes it.
	options ast.Expr
	// returnsError says that the function which makes it has that one result.
	returnsError bool
}

func (r *reader) isNewManager(c *ast.CallExpr) bool {
	from, name := r.member(c.Fun)
	return len(c.Args) == 2 && ((from == runtimePath && name == "NewManager") || (from == managerPath && name == "New"))
}

// findManager prefers a function that also starts the manager, though another may have made it.
func (r *reader) findManager() error {
	makers := map[string]bool{}
	for _, f := range r.functions() {
		makers[f.Name.Name] = holds(f, r.isNewManager)
	}
	var home *ast.FuncDecl
	for _, f := range r.functions() {
		for _, made := range all[*ast.AssignStmt](f) {
			c, isCall := made.Rhs[0].(*ast.CallExpr)
			found := manager{variable: r.objectOf(made.Lhs[0]), made: made}
			switch {
			case !isCall || found.variable == nil:
				continue
			case r.isNewManager(c):
				found.options = c.Args[1]
			case !makers[nameOf(c.Fun)] || !r.starts(f, found.variable):
				continue
			}
			if home == nil || (!r.starts(home, r.manager.variable) && r.starts(f, found.variable)) {
				home, r.manager = f, found
			} else if found.options != nil && r.starts(f, found.variable) {
				r.note(made.Pos(), "this second manager is left out")
			}
		}
	}
	if home == nil {
		return fmt.Errorf("%s: no variable is given the result of ctrl.NewManager", r.place(r.files[0].Pos()))
	}
	r.result.Place = r.place(r.manager.made.Pos())
	if r.manager.options == nil {
		r.note(r.manager.made.Pos(), "another function makes the manager: its options, and what it adds there, are left out")
	}
	if !r.starts(home, r.manager.variable) {
		r.note(r.manager.made.Pos(), "another function starts the manager: see that all is set up, and that only Squall starts it")
	}
	r.gatherStatements(home)
	return nil
}

func (r *reader) starts(f *ast.FuncDecl, m types.Object) bool {
	return holds(f, func(c *ast.CallExpr) bool { return r.methodOf(m, c) == "Start" })
}

func (r *reader) isManagerParameter(o types.Object) bool {
	isIt := func(parameter *ast.Field) bool {
		from, name := r.member(parameter.Type)
		return name == "Manager" && strings.HasPrefix(from, runtimePath) && slices.Contains(r.mentioned(parameter), o)
	}
	return slices.ContainsFunc(r.functions(), func(f *ast.FuncDecl) bool { return holds(f.Type, isIt) })
}

// methodOf returns the name of a call's method if the receiver is this variable, or else "".
func (r *reader) methodOf(receiver types.Object, c *ast.CallExpr) string {
	selector, ok := c.Fun.(*ast.SelectorExpr)
	if !ok || r.objectOf(selector.X) != receiver {
		return ""
	}
	return selector.Sel.Name
}

// gatherStatements goes into the closure that makes the manager, if one does, as with cobra.
func (r *reader) gatherStatements(home *ast.FuncDecl) {
	for _, f := range r.functions() {
		if f.Name.Name == "init" && f.Recv == nil && f != home {
			r.statements = append(r.statements, f.Body.List...)
		}
	}
	r.declareParameters(home.Recv)
	signature, body := home.Type, home.Body
	for _, closure := range all[*ast.FuncLit](home) {
		if contains(closure, r.manager.made) {
			r.declareParameters(signature.Params)
			isAround := func(s ast.Stmt) bool { return contains(s, closure) }
			r.statements = append(r.statements, slices.DeleteFunc(slices.Clone(body.List), isAround)...)
			signature, body = closure.Type, closure.Body
		}
	}
	r.declareParameters(signature.Params)
	r.statements = append(r.statements, body.List...)
	r.manager.returnsError = signature.Results.NumFields() == 1 && isIdent(signature.Results.List[0].Type, "error")
}

func (r *reader) declareParameters(parameters *ast.FieldList) {
	if parameters == nil {
		return
	}
	for _, parameter := range parameters.List {
		for _, name := range parameter.Names {
			r.statements = append(r.statements, r.declareParameter(name, parameter.Type))
		}
	}
}

func (r *reader) declareParameter(name *ast.Ident, of ast.Expr) ast.Stmt {
	var declared ast.Stmt = variable(&ast.ValueSpec{Names: []*ast.Ident{name}, Type: of})
	switch t := of.(type) {
	case *ast.StarExpr:
		if from, typeName := r.member(t.X); from == restPath && typeName == "Config" {
			return assignment(name, token.DEFINE, r.config)
		}
		declared = assignment(name, token.DEFINE, call(ast.NewIdent("new"), t.X))
	case *ast.Ellipsis:
		declared = variable(&ast.ValueSpec{Names: []*ast.Ident{name}, Type: &ast.ArrayType{Elt: t.Elt}})
	case *ast.SelectorExpr:
		if from, typeName := r.member(t); from == "context" && typeName == "Context" {
			return assignment(name, token.DEFINE, r.context)
		}
	}
	r.doubts[name] = name.Name + " comes from the caller, and is empty in the test: give it its value"
	return declared
}

// optionsIn returns "manager" or "cache" for a literal of those options, or else "".
func (r *reader) optionsIn(literal *ast.CompositeLit) string {
	from, name := r.member(literal.Type)
	if name != "Options" {
		return ""
	}
	return map[string]string{runtimePath: "manager", managerPath: "manager", cachePath: "cache"}[from]
}

// leavesOut reports whether an option is not carried over, and notes one that could matter.
func (r *reader) leavesOut(of string, option ast.Expr) bool {
	if slices.Contains(goneOptions[of], nameOf(option)) {
		r.note(option.Pos(), "the %s's option %s is left out: controller-runtime no longer has it", of, nameOf(option))
		return true
	}
	return of == "manager" && ownOptions.MatchString(nameOf(option))
}

func (r *reader) trimOptions(literal *ast.CompositeLit) {
	of := r.optionsIn(literal)
	literal.Elts = slices.DeleteFunc(literal.Elts, func(e ast.Expr) bool {
		field, ok := e.(*ast.KeyValueExpr)
		if !ok {
			return false
		}
		inner, isLiteral := field.Value.(*ast.CompositeLit)
		isEmpty := isLiteral && r.optionsIn(inner) != "" && len(inner.Elts) == 0
		return r.leavesOut(of, field.Key) || isEmpty
	})
	if of == "manager" {
		field := &ast.KeyValueExpr{Key: &ast.Ident{NamePos: literal.Lbrace, Name: "Scheme"}, Value: r.scheme.name}
		literal.Elts = slices.Insert(literal.Elts, 0, ast.Expr(field))
	}
}

// setsOwnOption reports whether a statement assigns to an option of the manager that is not carried over.
func (r *reader) setsOwnOption(s *ast.AssignStmt) bool {
	options := r.objectOf(r.manager.options)
	if options == nil || r.rootOf(s.Lhs[0]) != options {
		return false
	}
	return holds(s.Lhs[0], func(field *ast.SelectorExpr) bool {
		return r.objectOf(field.X) == options && r.leavesOut("manager", field.Sel)
	})
}

// isScaffolding reports whether a statement only makes or starts the manager, or gives it probes or certificates.
func (r *reader) isScaffolding(s ast.Stmt) bool {
	m := r.manager.variable
	return slices.Contains(r.written(s), m) || holds(s, func(c *ast.CallExpr) bool {
		method := r.methodOf(m, c)
		isCertificates := method == "Add" && len(c.Args) == 1 && strings.HasSuffix(strings.ToLower(nameOf(c.Args[0])), "certwatcher")
		return isCertificates || ownMethods.MatchString(method)
	})
}

func (r *reader) isGivenManager(c *ast.CallExpr) bool {
	return slices.ContainsFunc(c.Args, func(arg ast.Expr) bool { return r.objectOf(arg) == r.manager.variable })
}

// hasOptions reports whether the program gives its manager more than a scheme.
func (r *reader) hasOptions() bool {
	value := r.manager.options
	if value == nil {
		return false
	}
	if options := r.objectOf(value); options != nil {
		writers := slices.DeleteFunc(leavesOf(r.statements), func(s ast.Stmt) bool {
			return !slices.Contains(r.changed(s), options)
		})
		if len(writers) != 1 {
			return true
		}
		value = r.valueOf(options)
	}
	literal, isLiteral := value.(*ast.CompositeLit)
	return !isLiteral || len(literal.Elts) > 1
}

// valueOf returns the first value that a variable is given, or nil.
func (r *reader) valueOf(o types.Object) ast.Expr {
	for _, file := range r.files {
		for n := range ast.Preorder(file) {
			var names, values []ast.Expr
			switch n := n.(type) {
			case *ast.AssignStmt:
				names, values = n.Lhs, n.Rhs
			case *ast.ValueSpec:
				for _, name := range n.Names {
					names, values = append(names, name), n.Values
				}
			}
			i := slices.IndexFunc(names, func(name ast.Expr) bool { return r.objectOf(name) == o })
			if i >= 0 && len(names) == len(values) {
				return values[i]
			}
		}
	}
	return nil
}
