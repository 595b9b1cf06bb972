package shell

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// script is one run of sh -c or bash -c.
type script struct {
	*process
	bash bool
	// strict is "set -e".
	strict bool
	exited bool
}

// unimplemented are the shell's own commands that are not run here. Taking them for programs would hide their effect.
var unimplemented = strings.Fields(`. alias break builtin command continue declare eval exec export getopts let local
	mapfile popd printf pushd read readarray readonly return shift shopt source trap typeset ulimit umask unset wait`)

func sh(p *process, args []string) {
	s := &script{process: p, bash: path.Base(p.name) == "bash"}
	if len(args) == 3 && args[0] == "-e" {
		s.strict, args = true, args[1:]
	}
	if len(args) != 2 || !slices.Contains([]string{"-c", "-ec", "-ce"}, args[0]) {
		p.refuse()
		return
	}
	s.strict = s.strict || args[0] != "-c"
	language := syntax.LangPOSIX
	if s.bash {
		language = syntax.LangBash
	}
	file, err := syntax.NewParser(syntax.Variant(language)).Parse(strings.NewReader(args[1]), "")
	if err != nil || !understood(file) {
		p.refuse()
		return
	}
	for _, statement := range file.Stmts {
		s.run(statement, false)
	}
}

// run runs a statement. A tested one is left of && or ||, where "set -e" does not hold.
func (s *script) run(statement *syntax.Stmt, tested bool) {
	if s.exited || s.refused {
		return
	}
	if list, ok := statement.Cmd.(*syntax.BinaryCmd); ok {
		s.run(list.X, true)
		if (s.code == 0) == (list.Op == syntax.AndStmt) {
			s.run(list.Y, tested)
		}
		return
	}
	s.simple(statement)
	switch {
	case s.exited:
	case statement.Negated && s.code == 0:
		s.code = 1
	case statement.Negated:
		s.code = 0
	default:
		s.exited = s.strict && !tested && s.code != 0
	}
}

func (s *script) simple(statement *syntax.Stmt) {
	child := *s.process
	var args []string
	if call, ok := statement.Cmd.(*syntax.CallExpr); ok {
		args = s.fields(call.Args)
		child.env = map[string]string{}
		maps.Copy(child.env, s.env)
		for _, assign := range call.Assigns {
			child.env[assign.Name.Value] = s.literal(assign.Value)
		}
	}
	outputs, ok := s.redirect(&child, statement.Redirs)
	if !ok {
		s.code = child.code
		return
	}
	if len(args) == 0 {
		s.code = 0
	} else {
		s.call(&child, args)
	}
	for _, output := range outputs {
		s.flush(output)
	}
}

func (s *script) call(child *process, args []string) {
	switch {
	case args[0] == ":":
		s.code = 0
	case slices.Equal(args, []string{"set", "-e"}):
		s.strict, s.code = true, 0
	case args[0] == "exit" && len(args) == 1:
		s.exited = true
	case args[0] == "exit" && len(args) == 2:
		code, err := strconv.ParseUint(args[1], 10, 8)
		s.exited, s.code = true, int(code)
		if err != nil {
			s.refuse()
		}
	case args[0] == "cd" && len(args) == 2 && !strings.HasPrefix(args[1], "-") && args[1] != "":
		s.cd(child, args[1])
	case slices.Contains([]string{"set", "exit", "cd"}, args[0]) || slices.Contains(unimplemented, args[0]):
		s.refuse()
	case args[0] == "echo" && !s.bash && strings.Contains(strings.Join(args, ""), `\`):
		// Whether echo reads escapes depends on which shell sh is.
		s.refuse()
	default:
		s.code = child.spawn(args)
	}
}

func (s *script) cd(child *process, name string) {
	folder := path.Clean(s.abs(name))
	_, err := s.Disk.Folder(folder)
	if err == nil {
		s.folder, s.code = folder, 0
		return
	}
	s.complain(child, "cd: "+name+": "+reason(err), "cd: can't cd to "+name)
	s.code = child.code
}

// complain fails a command with an error of the shell's own, as bash or dash words it.
func (s *script) complain(child *process, bash, dash string) {
	if s.bash {
		child.fail("line 1: %s", bash)
		return
	}
	child.fail("1: %s", dash)
	child.code = 2
}
