package scenario

import (
	"cmp"
	"errors"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Split reads a line as a shell would, but expands and runs nothing. Commands are joined by &&, ; or a line break.
// It is for a controller's steps, which may have any names: none is taken for a command of the host.
func Split(text string) ([][]string, error) {
	r := newReader("", Written)
	r.parser = syntax.NewParser(syntax.Variant(syntax.LangPOSIX))
	var commands [][]string
	for lines := strings.Split(text, "\n"); len(lines) > 0; {
		lines[0] = strings.TrimLeft(lines[0], ";& ")
		s, statements, err := r.parse(func(i int) (line, bool) {
			return line{text: lines[min(i, len(lines)-1)]}, i < len(lines)
		})
		if err != nil {
			return nil, err
		}
		for _, statement := range statements {
			for _, link := range chainOf(statement, syntax.AndStmt) {
				words, err := r.simpleCommand(s, link.Stmt)
				if err != nil {
					return nil, err
				}
				if len(words) > 0 {
					commands = append(commands, words)
				}
			}
		}
		if r.stopped || len(commands) > MaxSteps {
			return nil, errTooMany
		}
		lines = lines[len(s.starts):]
	}
	return commands, nil
}

var errNoShell = errors.New("these steps are not run by a shell, so | & < > ( ) and ` have no meaning outside quotes: " +
	"only && and ; join commands")

func (r *reader) simpleCommand(s *source, statement *syntax.Stmt) ([]string, error) {
	call, isSimple := statement.Cmd.(*syntax.CallExpr)
	switch {
	case isSimple && s.raw(call) == "":
		return nil, nil
	case !isSimple || statement.Background || statement.Negated || len(statement.Redirs)+len(call.Assigns) > 0:
		return nil, errNoShell
	}
	e := r.expand(s, call.Args...)
	if e.unknown {
		return nil, cmp.Or(e.mistyped, errNoShell)
	}
	words := e.words
	for len(words) > 1 && (words[0] == "sudo" || promptWord.MatchString(words[0])) {
		words = words[1:]
	}
	return asTool(words), e.mistyped
}
