package wiring

import (
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/astutil"
)

const (
	restPath = "k8s.io/client-go/rest"
	errName  = "err"
)

var (
	errorName = regexp.MustCompile(`^(e|err.*|.*Err(or)?)$`)
	logMethod = regexp.MustCompile(`^((Info|Error|Warn|Warning|Debug|Print)(f|ln|S|w)?|SetLogger|InitFlags)$`)
	// certificates matches the packages that rotate a webhook's.
	certificates = regexp.MustCompile(`/(certs?|rotator)$`)
	fatal        = regexp.MustCompile(`^(Fatal|Exit)(f|ln|w)?$`)
)

// rewrite turns what a process does once, and to itself, into what a test can do for each start.
func (r *reader) rewrite() {
	body := &ast.BlockStmt{List: r.edit(r.statements, r.inSetup)}
	r.rewriteWithin(body, true)
	r.statements = r.joinFlags(body.List)
	if r.manager.options != nil {
		r.manager.options = r.manager.made.Rhs[0].(*ast.CallExpr).Args[1]
	}
}

// edit replaces each statement, and then those in the blocks of what it has become. It stays out of closures.
func (r *reader) edit(list []ast.Stmt, replace func(ast.Stmt) []ast.Stmt) (edited []ast.Stmt) {
	for _, s := range list {
		edited = append(edited, replace(s)...)
	}
	for _, s := range edited {
		ast.Inspect(s, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.BlockStmt:
				n.List = r.edit(n.List, replace)
			case *ast.CaseClause:
				n.Body = r.edit(n.Body, replace)
			case *ast.CommClause:
				n.Body = r.edit(n.Body, replace)
			case *ast.FuncLit:
			default:
				return true
			}
			return false
		})
	}
	return edited
}

// inSetup returns what a statement becomes in a function that returns an error.
func (r *reader) inSetup(s ast.Stmt) (replaced []ast.Stmt) {
	switch s := s.(type) {
	case *ast.DeclStmt:
		for _, part := range apart(s.Decl.(*ast.GenDecl)) {
			replaced = append(replaced, &ast.DeclStmt{Decl: part})
		}
		return replaced
	case *ast.AssignStmt:
		if r.setsOwnOption(s) {
			return nil
		}
	case *ast.ReturnStmt:
		if r.manager.returnsError && !r.returns[s] && len(s.Results) == 1 && holds(s, func(*ast.CallExpr) bool { return true }) {
			return []ast.Stmt{r.checked(s.Results[0])}
		}
	case *ast.IfStmt:
		if r.isWebhookSwitch(s) {
			return r.edit(s.Body.List, r.inSetup)
		}
		r.returnFailure(s)
	}
	if _, isReturn := s.(*ast.ReturnStmt); r.isExit(s) && (!isReturn || !r.manager.returnsError) {
		return []ast.Stmt{r.returning(s.Pos(), call(r.qualified("errors", "errors", "New"), quoted(r.exitText(s))))}
	}
	return []ast.Stmt{s}
}

func (r *reader) exitText(s ast.Stmt) string { return "the program exits at " + r.place(s.Pos()) }

func (r *reader) returning(at token.Pos, result ast.Expr) ast.Stmt {
	s := &ast.ReturnStmt{Return: at, Results: []ast.Expr{result}}
	r.returns[s] = true
	return s
}

// checked returns a statement that returns an error only if there is one, since the manager has yet to start.
func (r *reader) checked(failure ast.Expr) ast.Stmt {
	err := ast.NewIdent(errName)
	return &ast.IfStmt{
		Init: assignment(err, token.DEFINE, failure),
		Cond: &ast.BinaryExpr{X: err, Op: token.NEQ, Y: ast.NewIdent("nil")},
		Body: &ast.BlockStmt{List: []ast.Stmt{r.returning(token.NoPos, err)}},
	}
}

// isWebhookSwitch is true of kubebuilder's guard. What a developer's shell has for it must not decide a test.
func (r *reader) isWebhookSwitch(s *ast.IfStmt) bool {
	comparison, ok := s.Cond.(*ast.BinaryExpr)
	if !ok || s.Init != nil || s.Else != nil {
		return false
	}
	read, ok := comparison.X.(*ast.CallExpr)
	if !ok || nameOf(read.Fun) != "Getenv" || len(read.Args) != 1 || !webhookSwitch.MatchString(unquoted(read.Args[0])) {
		return false
	}
	return (comparison.Op == token.NEQ && unquoted(comparison.Y) == "false") ||
		(comparison.Op == token.EQL && unquoted(comparison.Y) == "true")
}

// returnFailure has an if that exits on an error return it.
func (r *reader) returnFailure(s *ast.IfStmt) {
	failure, body := failureIn(s.Cond), s.Body.List
	if failure == nil || len(body) == 0 || !r.isExit(body[len(body)-1]) {
		return
	}
	s.Body.List = []ast.Stmt{r.returning(body[0].Pos(), failure)}
	made, ok := s.Init.(*ast.AssignStmt)
	if ok && len(made.Lhs) == 1 && isIdent(made.Lhs[0], failure.Name) && made.Tok == token.ASSIGN {
		made.Tok = token.DEFINE
		// From here on it is not the function's variable.
		delete(r.objects, made.Lhs[0].(*ast.Ident))
		delete(r.objects, failure)
	}
}

func (r *reader) isExit(s ast.Stmt) bool {
	if _, isReturn := s.(*ast.ReturnStmt); isReturn {
		return !r.returns[s]
	}
	bare, isBare := s.(*ast.ExprStmt)
	c := callOf(s)
	return isBare && c != nil && (fatal.MatchString(nameOf(c.Fun)) || (bare.X == c && isIdent(c.Fun, "panic")))
}

func isLog(s ast.Stmt) bool {
	_, isBare := s.(*ast.ExprStmt)
	return isBare && callOf(s) != nil && logMethod.MatchString(nameOf(callOf(s).Fun))
}

// rewriteWithin rewrites what may be anywhere, in a closure or a function that the test copies too. Only in the
// set-up itself are the context and the config that Squall gives at hand.
func (r *reader) rewriteWithin(n ast.Node, inSetup bool) {
	for _, block := range all[*ast.BlockStmt](n) {
		var list []ast.Stmt
		for _, s := range block.List {
			list = append(list, r.withoutFlag(s)...)
		}
		block.List = list
	}
	astutil.Apply(n, nil, func(c *astutil.Cursor) bool {
		switch n := c.Node().(type) {
		case *ast.CompositeLit:
			if r.optionsIn(n) != "" {
				r.trimOptions(n)
			}
		case *ast.Ident:
			if r.scheme.variable != nil && r.objects[n] == r.scheme.variable {
				c.Replace(r.scheme.name)
			}
		case *ast.SelectorExpr:
			if from, name := r.member(n); isFlagPackage(from) && name == "CommandLine" {
				set := &ast.SelectorExpr{X: n.X, Sel: ast.NewIdent("NewFlagSet")}
				c.Replace(call(set, quoted(""), &ast.SelectorExpr{X: n.X, Sel: ast.NewIdent("ContinueOnError")}))
			}
		case *ast.CallExpr:
			c.Replace(r.rewriteCall(n, inSetup))
		case *ast.AssignStmt:
			if inSetup && len(n.Lhs) == 2 && len(n.Rhs) == 1 && n.Rhs[0] == ast.Expr(r.config) {
				n.Lhs = n.Lhs[:1]
			}
		case *ast.ExprStmt:
			if r.isExit(n) && !isIdent(callOf(n).Fun, "panic") {
				n.X = call(&ast.Ident{NamePos: n.Pos(), Name: "panic"}, quoted(r.exitText(n)))
			}
		}
		return true
	})
}

func (r *reader) rewriteCall(c *ast.CallExpr, inSetup bool) ast.Expr {
	if f, ok := r.flagOf(c); ok && f.target == nil {
		return call(ast.NewIdent("new"), r.typed(f))
	}
	from, name := r.member(c.Fun)
	isRuntime := strings.HasPrefix(from, runtimePath)
	isSignals := (isRuntime && name == "SetupSignalHandler") || r.isCommandContext(c)
	readsKubeconfig := slices.Contains([]string{"BuildConfigFromFlags", "InClusterConfig", "ClientConfig"}, nameOf(c.Fun))
	switch {
	case from == runtimePath+"/pkg/log/zap" && name == "New":
		return r.qualified(runtimePath, "ctrl", "Log")
	case !inSetup && nameOf(c.Fun) == "Start" && r.isManagerParameter(r.rootOf(c.Fun)):
		return call(ast.NewIdent("error"), ast.NewIdent("nil")) // Squall starts it.
	case inSetup && isSignals:
		return r.context
	case inSetup && (readsKubeconfig || (isRuntime && strings.HasPrefix(name, "GetConfig"))):
		return r.config
	case isSignals:
		r.doubts[c] = "a signal handler can be set up only once: give this function the context of Start"
	case readsKubeconfig:
		r.doubts[c] = "this may reach a real cluster: use the manager's GetConfig in the test"
	case from == "os" && (name == "ReadFile" || name == "Open" || name == "ReadDir"):
		r.doubts[c] = "the test reads this file too, from its own folder"
	case certificates.MatchString(from) && slices.Contains(r.mentioned(c), r.manager.variable):
		r.doubts[c] = "Squall calls webhooks with no certificates: if this makes them, remove it and what waits for it"
	case nameOf(c.Fun) == "AndFrom":
		r.doubts[c] = "controller-runtime no longer reads its options from a file: set them in the test"
	case strings.HasSuffix(nameOf(c.Fun), "Flags") && len(c.Args) == 0:
		r.doubts[c] = "if this defines flags, a second start panics: set their values in the test"
	}
	return c
}

// isCommandContext is true of cobra's cmd.Context().
func (r *reader) isCommandContext(c *ast.CallExpr) bool {
	selector, ok := c.Fun.(*ast.SelectorExpr)
	return ok && selector.Sel.Name == "Context" && len(c.Args) == 0 && isIdent(selector.X, "cmd")
}
