// Package query reads the queries of juju wait-for, and answers them from a model's status.
package query

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim/document"
)

const (
	// maxTokens also bounds the nesting.
	maxTokens = 400
	// maxLambdas bounds the cost of an answer, since each lambda inside another multiplies it.
	maxLambdas = 2
)

// ErrNotModelled matches the error for a query that Juju would take, and that asks for what the model does not keep.
var ErrNotModelled = errors.New("is not modelled")

// Query is ready to be asked, from any goroutine.
type Query struct{ root term }

// Holds answers the query for one model, application or unit.
func (q Query) Holds(m *status.Model, of Entity) bool {
	return q.root.eval(scope{model: m, entities: [maxLambdas + 1]Entity{of}}).isTrue()
}

// scope holds what a query is about, and then the arguments of the lambdas around a term.
type scope struct {
	model    *status.Model
	entities [maxLambdas + 1]Entity
}

// term is a part of a query, with the sort of its value.
type term struct {
	sort sort
	// of is the kind of a list's items.
	of   Kind
	eval func(scope) value
}

func constant(s sort, v value) term { return term{sort: s, eval: func(scope) value { return v }} }

func test(holds func(scope) bool) term {
	return term{sort: truth, eval: func(s scope) value { return truthOf(holds(s)) }}
}

var (
	token      = regexp.MustCompile(`^\s*(?:"[^"\n]*"|'[^'\n]*'|\d+(?:\.\d+)?|[\pL_][\pL\d_-]*|=>|[=!<>]=|&&|\|\||\S)`)
	identifier = regexp.MustCompile(`^[\pL_]`)
)

type parser struct {
	tokens []string
	// names and kinds are as the entities of a scope.
	names []string
	kinds []Kind
	// err is the first problem. After one, every term is false.
	err error
}

// Parse reads a query about something of this kind.
func Parse(text string, about Kind) (Query, error) {
	p := &parser{names: []string{""}, kinds: []Kind{about}}
	for rest := strings.TrimRight(text, "; \t\r\n"); strings.TrimSpace(rest) != ""; {
		found := token.FindString(rest)
		p.tokens, rest = append(p.tokens, strings.TrimSpace(found)), rest[len(found):]
		if len(p.tokens) > maxTokens {
			return Query{}, fmt.Errorf("it is over the limit of %d words and signs", maxTokens)
		}
	}
	root := p.either()
	if len(p.tokens) > 0 {
		p.unexpected("&&, || or a comparison")
	}
	return Query{root}, p.err
}

func (p *parser) fail(err error) term {
	p.err, p.tokens = cmp.Or(p.err, err), nil
	return constant(truth, value{})
}

func (p *parser) unexpected(wanted string) term {
	if len(p.tokens) == 0 {
		return p.fail(fmt.Errorf("it ends where %s should follow", wanted))
	}
	return p.fail(fmt.Errorf("expected %s, not %q", wanted, p.tokens[0]))
}

// accept takes the next token if it is one of these.
func (p *parser) accept(tokens ...string) string {
	if len(p.tokens) == 0 || !slices.Contains(tokens, p.tokens[0]) {
		return ""
	}
	found := p.tokens[0]
	p.tokens = p.tokens[1:]
	return found
}

func (p *parser) expect(token string) {
	if p.accept(token) == "" {
		p.unexpected(strconv.Quote(token))
	}
}

func (p *parser) name() string {
	if len(p.tokens) == 0 || !identifier.MatchString(p.tokens[0]) {
		p.unexpected("a name, a number or a text in quotes")
		return ""
	}
	return p.accept(p.tokens[0])
}

func (p *parser) either() term { return p.joined("||", p.both) }

func (p *parser) both() term { return p.joined("&&", p.comparison) }

func (p *parser) joined(operator string, operand func() term) term {
	result := operand()
	for p.accept(operator) != "" {
		left, right := result, operand()
		if left.sort != truth || right.sort != truth {
			return p.fail(fmt.Errorf("%s needs a test on each side", operator))
		}
		result = test(func(s scope) bool {
			if holds := left.eval(s).isTrue(); holds == (operator == "||") {
				return holds
			}
			return right.eval(s).isTrue()
		})
	}
	return result
}

// comparison takes values of different sorts to be unequal and in no order, as Juju does.
func (p *parser) comparison() term {
	left := p.operand()
	operator := p.accept("==", "!=", "<", "<=", ">", ">=")
	if operator == "" {
		return left
	}
	right := p.operand()
	if left.sort != right.sort || left.sort == list {
		return constant(truth, truthOf(operator == "!="))
	}
	return test(func(s scope) bool {
		a, b := left.eval(s), right.eval(s)
		switch order := cmp.Or(cmp.Compare(a.number, b.number), cmp.Compare(a.text, b.text)); {
		case order == 0:
			return operator == "==" || operator == "<=" || operator == ">="
		case order < 0:
			return operator == "!=" || operator[0] == '<'
		}
		return operator == "!=" || operator[0] == '>'
	})
}

func (p *parser) operand() term {
	if len(p.tokens) == 0 {
		return p.unexpected("a value")
	}
	switch next := p.tokens[0]; {
	case next == "(":
		p.accept(next)
		defer p.expect(")")
		return p.either()
	case len(next) > 1 && (next[0] == '"' || next[0] == '\''):
		p.accept(next)
		return constant(text, value{text: next[1 : len(next)-1]})
	case next[0] >= '0' && next[0] <= '9':
		n, _ := strconv.ParseFloat(p.accept(next), 64) // Too large a one is infinite.
		return constant(number, value{number: n})
	case strings.EqualFold(next, "true") || strings.EqualFold(next, "false"):
		return constant(truth, truthOf(strings.EqualFold(p.accept(next), "true")))
	}
	name := p.name()
	if p.accept("(") != "" {
		defer p.expect(")")
		return p.call(name)
	}
	for depth, argument := range slices.Backward(p.names) {
		if depth > 0 && argument == name {
			p.expect(".")
			return p.field(depth, p.name())
		}
	}
	return p.field(0, name)
}

func (p *parser) field(depth int, name string) term {
	kind := p.kinds[depth]
	f, known := fields[kind][name]
	switch {
	case slices.Contains(unmodelled[kind], name):
		return p.fail(fmt.Errorf("%s %w", name, ErrNotModelled))
	case !known:
		return p.fail(errors.New(document.Unknown(string(kind)+" field", name, fieldNames(kind))))
	}
	return term{sort: f.sort, of: f.of, eval: func(s scope) value { return f.get(s.model, s.entities[depth]) }}
}

// call reads a function's arguments.
func (p *parser) call(function string) term {
	first := p.either()
	switch function {
	case "print":
		return first
	case "len":
		if first.sort != list && first.sort != text {
			return p.fail(errors.New("len takes a list or a text"))
		}
		return term{sort: number, eval: func(s scope) value {
			v := first.eval(s)
			return value{number: float64(len(v.items) + len(v.text))}
		}}
	case "startsWith", "endsWith":
		p.expect(",")
		second, has := p.either(), strings.HasPrefix
		if function == "endsWith" {
			has = strings.HasSuffix
		}
		if first.sort != text || second.sort != text {
			return p.fail(fmt.Errorf("%s takes two texts", function))
		}
		return test(func(s scope) bool { return has(first.eval(s).text, second.eval(s).text) })
	case "forEach":
		return p.forEach(first)
	}
	return p.fail(errors.New(document.Unknown("function", function, []string{"endsWith", "forEach", "len", "print", "startsWith"})))
}

// forEach does not hold for an empty list, as in Juju.
func (p *parser) forEach(items term) term {
	depth := len(p.names)
	switch {
	case items.sort != list:
		return p.fail(errors.New("forEach takes a list, such as units"))
	case depth > maxLambdas:
		return p.fail(fmt.Errorf("forEach may be nested %d deep", maxLambdas))
	}
	p.expect(",")
	p.names, p.kinds = append(p.names, p.name()), append(p.kinds, items.of)
	p.expect("=>")
	body := p.either()
	p.names, p.kinds = p.names[:depth], p.kinds[:depth]
	return test(func(s scope) bool {
		all := items.eval(s).items
		return len(all) > 0 && !slices.ContainsFunc(all, func(item Entity) bool {
			s.entities[depth] = item
			return !body.eval(s).isTrue()
		})
	})
}
