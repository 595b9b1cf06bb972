package wiring

import (
	"fmt"
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A test has no command line, and a flag cannot be defined twice. So each becomes its value.

var (
	flagFunction = regexp.MustCompile(`^((?:String|Bool|U?[iI]nt|Float|Duration)\d*)(\w*?)(Var)?(P)?$`)
	// webhookSwitch matches the name of a flag or an environment variable that switches webhooks on.
	webhookSwitch = regexp.MustCompile(`(?i)^(enable[-_]?webhooks?|webhooks?[-_]?enabled?)$`)
)

func isFlagPackage(importPath string) bool {
	return importPath == "flag" || importPath == "github.com/spf13/pflag"
}

// definedFlag is a call such as flag.IntVar(&n, "workers", 1, "...").
type definedFlag struct {
	name string
	// of is the type as the function's name has it, such as "Int64". It is empty for a list or a map.
	of string
	// target is nil if the call returns a pointer.
	target, value ast.Expr
}

func (r *reader) flagOf(c *ast.CallExpr) (f definedFlag, ok bool) {
	parts := flagFunction.FindStringSubmatch(nameOf(c.Fun))
	if parts == nil {
		return f, false
	}
	args := c.Args
	if parts[3] != "" && len(args) > 0 {
		f.target, args = &ast.StarExpr{X: args[0]}, args[1:]
		if address, isAddress := c.Args[0].(*ast.UnaryExpr); isAddress {
			f.target = address.X
		}
	}
	from, _ := r.member(c.Fun)
	if len(args) != 3+len(parts[4]) || (f.target == nil && !isFlagPackage(from)) {
		return f, false
	}
	if parts[2] == "" {
		f.of = parts[1]
	}
	f.name, f.value = unquoted(args[0]), args[len(args)-2]
	if constant := r.objectOf(args[0]); constant != nil {
		f.name = unquoted(r.valueOf(constant))
	}
	r.deploy(&f, c)
	return f, true
}

// deploy gives a flag the value that the manager is deployed with.
func (r *reader) deploy(f *definedFlag, at ast.Node) {
	text, isGiven := r.program.Flags[f.name]
	if !isGiven && f.of == "Bool" && webhookSwitch.MatchString(f.name) && !isIdent(f.value, "true") {
		r.note(at.Pos(), "--%s is taken to be true", f.name)
		f.value = ast.NewIdent("true")
	}
	if !isGiven {
		return
	}
	_, notNumber := strconv.ParseFloat(text, 64)
	truth, notTruth := strconv.ParseBool(text)
	length, notLength := time.ParseDuration(text)
	switch {
	case f.of == "String":
		f.value = &ast.BasicLit{ValuePos: at.Pos(), Kind: token.STRING, Value: strconv.Quote(text)}
		if strings.HasPrefix(text, "/") {
			r.doubts[f.value] = "--" + f.name + " seems to name a file in the manager's pod: give the test one of its own"
		}
	case f.of == "Bool" && notTruth == nil:
		f.value = ast.NewIdent(strconv.FormatBool(truth))
	case f.of == "Duration" && notLength == nil:
		f.value = r.duration(length)
	case f.of != "" && f.of != "Bool" && f.of != "Duration" && notNumber == nil:
		f.value = &ast.BasicLit{Kind: token.FLOAT, Value: text}
	default:
		return
	}
	r.result.UsedFlags = append(r.result.UsedFlags, f.name)
}

func (r *reader) duration(d time.Duration) ast.Expr {
	unit, name := time.Nanosecond, "Nanosecond"
	for _, larger := range []struct {
		unit time.Duration
		name string
	}{{time.Millisecond, "Millisecond"}, {time.Second, "Second"}, {time.Minute, "Minute"}, {time.Hour, "Hour"}} {
		if d%larger.unit == 0 {
			unit, name = larger.unit, larger.name
		}
	}
	count := &ast.BasicLit{Kind: token.INT, Value: fmt.Sprint(int64(d / unit))}
	return &ast.BinaryExpr{X: count, Op: token.MUL, Y: r.qualified("time", "time", name)}
}

// typed returns the flag's value, converted unless it is sure to have the flag's type.
func (r *reader) typed(f definedFlag) ast.Expr {
	_, isLiteral := f.value.(*ast.BasicLit)
	isTime := holds(f.value, func(unit *ast.SelectorExpr) bool { return isIdent(unit.X, "time") })
	switch {
	case f.of == "" && isIdent(f.value, "nil"):
		return &ast.CompositeLit{Type: &ast.ArrayType{Elt: ast.NewIdent("string")}}
	case f.of == "" || f.of == "String" || f.of == "Bool" || (f.of == "Int" && isLiteral) || (f.of == "Duration" && isTime):
		return f.value
	case f.of == "Duration":
		return call(r.qualified("time", "time", "Duration"), f.value)
	}
	return call(ast.NewIdent(strings.ToLower(f.of)), f.value)
}

// withoutFlag returns what stands for a statement that defines or parses flags, and any other as it is.
func (r *reader) withoutFlag(s ast.Stmt) []ast.Stmt {
	bare, isBare := s.(*ast.ExprStmt)
	if !isBare || callOf(s) == nil {
		return []ast.Stmt{s}
	}
	c := callOf(bare)
	if f, ok := r.flagOf(c); ok && f.target != nil {
		set := assignment(f.target, token.ASSIGN, f.value)
		r.flags[set] = f
		return []ast.Stmt{set}
	}
	if from, _ := r.member(c.Fun); isFlagPackage(from) {
		return nil
	}
	return []ast.Stmt{s}
}

// joinFlags makes one statement of a variable's declaration and its flag, where nothing between them uses it.
func (r *reader) joinFlags(list []ast.Stmt) []ast.Stmt {
	for i, s := range list {
		f, isFlag := r.flags[s]
		target := r.objectOf(f.target)
		if !isFlag || target == nil {
			continue
		}
		mentions := func(earlier ast.Stmt) bool { return earlier != nil && slices.Contains(r.mentioned(earlier), target) }
		first := slices.IndexFunc(list[:i], mentions)
		if first < 0 || slices.ContainsFunc(list[first+1:i], mentions) {
			continue
		}
		if _, isDeclaration := list[first].(*ast.DeclStmt); isDeclaration && f.of != "" {
			r.defines[f.target.(*ast.Ident)] = true
			*s.(*ast.AssignStmt) = *assignment(f.target, token.DEFINE, r.typed(f))
			list[first] = nil
		}
	}
	return slices.DeleteFunc(list, func(s ast.Stmt) bool { return s == nil })
}
