// Package wiring reads how an operator's main function sets up its manager, and gives that back as code for a test.
//
// It keeps the statements that touch the manager, and all that those depend on. It reads only the one package, so it
// needs no build, and knows no imported type.
package wiring

import (
	"fmt"
	"go/ast"
	"go/token"
	"slices"
)

// Program is an operator, and how it is deployed.
type Program struct {
	// Root is the project's folder, to which places are relative. Dir is that of the package that makes the manager.
	Root, Dir string
	// ModuleDir and ModulePath are those of the module that it is in.
	ModuleDir, ModulePath string
	// Flags holds the arguments that the manager is deployed with, by name.
	Flags map[string]string
	// APIs holds the import paths of the API packages, for a program that builds its scheme out of sight.
	APIs []string
}

// Note says what could not be carried over.
type Note struct {
	// Place is a file, mostly with a line.
	Place, Text string
}

func (n Note) String() string { return n.Place + ": " + n.Text }

// Wiring is Go source, not yet formatted.
type Wiring struct {
	// Place is where the manager is made.
	Place string
	// Imports holds the name of each package that the code uses, by its path.
	Imports map[string]string
	// Scheme is an expression. Field is the Subject's Setup or Start, with its value.
	Scheme, Field string
	// Declarations are for the top level of the file.
	Declarations []string
	// HasWebhooks says that the code seems to register some.
	HasWebhooks bool
	// UsedFlags holds those of the program's Flags whose definition was found.
	UsedFlags []string
	// OthersAPIs holds the packages of the scheme that are neither the project's nor Kubernetes' own.
	OthersAPIs []Note
	Notes      []Note
}

// reader holds a package while its syntax is rewritten in place.
type reader struct {
	*source
	program Program
	result  Wiring

	manager manager
	scheme  scheme
	// statements are those of the init functions, and then those that lead to the manager's start.
	statements []ast.Stmt
	// context and config stand in the syntax for what Squall gives a program. They are named last.
	context, config *ast.Ident
	// flags holds the statements that stand for one. returns holds those that have been written here.
	flags   map[ast.Stmt]definedFlag
	returns map[ast.Stmt]bool
	// doubts holds what is noted if a node is kept.
	doubts map[ast.Node]string
}

// Read returns a program's wiring.
func Read(p Program) (Wiring, error) {
	s, err := load(p)
	if err != nil {
		return Wiring{}, err
	}
	r := &reader{
		source: s, program: p, context: ast.NewIdent("ctx"), config: ast.NewIdent("config"),
		flags: map[ast.Stmt]definedFlag{}, returns: map[ast.Stmt]bool{}, doubts: map[ast.Node]string{},
	}
	if err := r.findManager(); err != nil {
		return Wiring{}, err
	}
	r.findScheme()
	r.rewrite()
	kept := r.slice()
	if !kept.touchesManager {
		return Wiring{}, fmt.Errorf("%s: nothing is added to this manager: the project has no reconciler or webhook yet, "+
			"or sets them up where init cannot follow", r.result.Place)
	}
	r.write(kept)
	return r.result, nil
}

func (r *reader) note(at token.Pos, format string, args ...any) {
	note := Note{r.place(at), fmt.Sprintf(format, args...)}
	if !slices.Contains(r.result.Notes, note) {
		r.result.Notes = append(r.result.Notes, note)
	}
}
