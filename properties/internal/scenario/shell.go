package scenario

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// This file follows a shell's statements: chains, pipes, redirections, variables and functions.

// function is a shell's, with the text that it was read from.
type function struct {
	*source
	body *syntax.Stmt
}

// link is a statement of a chain, and the operator before it.
type link struct {
	*syntax.Stmt
	after syntax.BinCmdOperator
}

// chainOf returns the statements that some operators join, in their order. A long chain is a deep tree.
func chainOf(statement *syntax.Stmt, operators ...syntax.BinCmdOperator) (chain []link) {
	for rest := []link{{Stmt: statement}}; len(rest) > 0; {
		next := rest[len(rest)-1]
		rest = rest[:len(rest)-1]
		if pair, ok := next.Cmd.(*syntax.BinaryCmd); ok && slices.Contains(operators, pair.Op) {
			rest = append(rest, link{pair.Y, pair.Op}, link{pair.X, next.after})
		} else {
			chain = append(chain, next)
		}
	}
	return chain
}

func (r *reader) statements(s *source, statements []*syntax.Stmt) {
	for _, statement := range statements {
		r.statement(s, statement, nil)
	}
}

// statement returns what the statement prints, if the file itself says so. input is what it is given.
func (r *reader) statement(s *source, statement *syntax.Stmt, input *Input) (output *Input) {
	if !r.spend(statementCost) {
		return nil
	}
	r.depth++
	defer func() { r.depth-- }()
	if r.depth > maxDepth {
		r.stop(errTooDeep)
		return nil
	}
	r.at = s.numbers[s.index(statement.Pos())]
	input, saveAs := r.redirections(s, statement.Redirs, input)
	switch command := statement.Cmd.(type) {
	case *syntax.CallExpr:
		output = r.call(s, command, input)
	case *syntax.BinaryCmd:
		if command.Op == syntax.Pipe || command.Op == syntax.PipeAll {
			r.pipeline(s, statement)
		} else {
			r.chain(s, statement)
		}
	case *syntax.Block:
		r.statements(s, command.Stmts)
	case *syntax.Subshell:
		r.statements(s, command.Stmts)
	case *syntax.TimeClause:
		if command.Stmt != nil {
			output = r.statement(s, command.Stmt, input)
		}
	case *syntax.DeclClause:
		r.assign(s, command.Args)
	case *syntax.FuncDecl:
		if command.Name != nil {
			r.functions[command.Name.Value] = function{s, command.Body}
		}
	case *syntax.IfClause:
		r.ifClause(s, command)
	case *syntax.ForClause:
		r.forLoop(s, command)
	case *syntax.WhileClause:
		r.whileLoop(s, command)
	case *syntax.CaseClause:
		r.note("the case statement is passed over: Squall cannot tell which branch is taken")
	}
	if saveAs != "" {
		r.files[path.Clean(saveAs)] = output
		return nil
	}
	return output
}

// redirections returns a statement's input, and the file that its output goes to.
func (r *reader) redirections(s *source, redirects []*syntax.Redirect, input *Input) (_ *Input, saveAs string) {
	for _, redirect := range redirects {
		switch word := strings.Join(r.value(s, redirect.Word).values, ""); redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			input = r.hereDocument(s, redirect)
		case syntax.WordHdoc:
			input = &Input{Line: r.at, Text: word}
		case syntax.RdrIn:
			input = r.contentOf(word)
		case syntax.RdrOut:
			if redirect.N == nil {
				saveAs = word
			}
		}
	}
	return input, saveAs
}

func (r *reader) contentOf(file string) *Input {
	if written := r.files[path.Clean(file)]; written != nil {
		return written
	}
	return &Input{File: file}
}

// chain follows && and ||. A command that changes something is taken to succeed, and a mere test to fail.
func (r *reader) chain(s *source, statement *syntax.Stmt) {
	start := r.mark()
	for _, next := range chainOf(statement, syntax.AndStmt, syntax.OrStmt) {
		before := r.mark()
		r.statement(s, next.Stmt, nil)
		switch changes := r.changes > before.changes; {
		case next.after != syntax.OrStmt:
		case before.changes > start.changes && changes:
			r.rewind(before)
			r.note("what follows || is passed over: the command before it is taken to succeed")
		case changes:
			r.note("what follows || is played: the test before it is taken to fail")
		default:
			r.rewind(before)
		}
	}
}

// pipeline says nothing of the filters around a step, such as yes and grep.
func (r *reader) pipeline(s *source, statement *syntax.Stmt) {
	start := r.mark()
	var flow *Input
	for _, next := range chainOf(statement, syntax.Pipe, syntax.PipeAll) {
		flow = r.statement(s, next.Stmt, flow)
	}
	if len(r.steps) > start.steps {
		kept := slices.DeleteFunc(r.notes[start.notes:], func(n Note) bool { return n.ofHost })
		r.notes = r.notes[:start.notes+len(kept)]
	}
}

func (r *reader) assign(s *source, assignments []*syntax.Assign) {
	for _, a := range assignments {
		if a.Name == nil || a.Naked {
			continue
		}
		v := r.value(s, a.Value)
		if a.Array != nil {
			e := r.expand(s)
			for _, element := range a.Array.Elems {
				if element.Value != nil {
					e.addWord(element.Value)
				}
			}
			v = variable{values: e.words, unknown: e.unknown}
		}
		r.substitutions(s, a.Value)
		if a.Append || a.Index != nil {
			delete(r.variables, a.Name.Value)
			continue
		}
		r.variables[a.Name.Value] = v
		r.assigned = append(r.assigned, Variable{Name: a.Name.Value, Value: strings.Join(v.values, " ")})
	}
}

// substitutions takes the step in an assignment such as id=$(juju add-secret ...).
func (r *reader) substitutions(s *source, value *syntax.Word) {
	if value == nil || len(value.Parts) != 1 {
		return
	}
	part := value.Parts[0]
	if quoted, ok := part.(*syntax.DblQuoted); ok && len(quoted.Parts) == 1 {
		part = quoted.Parts[0]
	}
	if inner, ok := part.(*syntax.CmdSubst); ok && !inner.Backquotes {
		start := r.mark()
		r.statements(s, inner.Stmts)
		if r.changes == start.changes {
			r.rewind(start)
		}
	}
}

func (r *reader) call(s *source, call *syntax.CallExpr, input *Input) (output *Input) {
	if len(call.Args) == 0 {
		r.assign(s, call.Assigns)
		return nil
	}
	e := r.expand(s, call.Args...)
	c := command{expansion: e, input: input, model: strings.Join(r.variables[modelVariable].values, "")}
	for _, a := range call.Assigns {
		if a.Name.Value == modelVariable {
			c.model = strings.Join(r.value(s, a.Value).values, "")
		}
	}
	start := r.mark()
	output = r.run(c)
	if len(r.steps) > start.steps {
		for _, number := range s.numbers[s.index(call.Pos()) : s.index(call.End())+1] {
			r.told[number] = true
		}
	}
	return output
}

func (r *reader) callFunction(f function, args []string) {
	r.spend(wordCost * len(r.variables))
	outer := maps.Clone(r.variables)
	isArgument := func(name string, _ variable) bool { return name == "@" || name[0] <= '9' }
	maps.DeleteFunc(r.variables, isArgument)
	r.variables["@"] = variable{values: args}
	for i, arg := range args {
		r.variables[strconv.Itoa(i+1)] = variable{values: []string{arg}}
	}
	r.statement(f.source, f.body, nil)
	maps.DeleteFunc(r.variables, isArgument)
	maps.DeleteFunc(outer, func(name string, v variable) bool { return !isArgument(name, v) })
	maps.Copy(r.variables, outer)
}

// script reads the text that sh -c is given.
func (r *reader) script(text string, typed bool) {
	at := r.at
	for lines := strings.Split(text, "\n"); len(lines) > 0 && !r.stopped; {
		s, statements, err := r.parse(func(i int) (line, bool) {
			return line{text: lines[min(i, len(lines)-1)], number: at}, i < len(lines)
		})
		if err != nil {
			r.fail(err)
			return
		}
		s.typed, lines = typed, lines[len(s.starts):]
		r.statements(s, statements)
	}
}
