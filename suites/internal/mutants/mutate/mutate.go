// Package mutate finds the places in Go packages where a mechanical mistake can be made, and rewrites the sources so
// that each mistake is a run-time switch.
package mutate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/tools/go/packages"
)

// Operator is a sort of mistake.
type Operator string

// The operators.
const (
	Negate   Operator = "negate"
	Drop     Operator = "drop"
	OffByOne Operator = "off-by-one"
	Swap     Operator = "swap"
)

// Mutant is one mistake at one site.
type Mutant struct {
	// ID is the number of its switch, from 1. It changes with the code.
	ID int `json:"-"`
	// Name stays the same when unrelated lines move.
	Name     string   `json:"name"`
	Operator Operator `json:"operator"`
	// File is relative to the root.
	File string `json:"file"`
	Line int    `json:"line"`
}

// Target says what to mutate.
type Target struct {
	// Root is the module's folder: an absolute path with no symbolic links.
	Root string
	// Packages are patterns for the go command. Tests are left out.
	Packages []string
	// Includes chooses among their files, by the path from the root.
	Includes func(file string) bool
	// Switches is the import path under which the build has the package switches.
	Switches string
}

// Program is a target with all of its mutants in it.
type Program struct {
	Mutants []Mutant
	// Sources holds the rewritten files, by the path from the root.
	Sources map[string][]byte
}

// Rewrite finds a target's mutants. It changes no file.
func Rewrite(ctx context.Context, target Target) (*Program, error) {
	loaded, err := load(ctx, target)
	if err != nil {
		return nil, err
	}
	program := &Program{Sources: map[string][]byte{}}
	for _, pkg := range loaded {
		for _, syntax := range pkg.Syntax {
			positions := pkg.Fset.File(syntax.Pos())
			path, err := filepath.Rel(target.Root, positions.Name())
			if err != nil {
				return nil, err
			}
			path = filepath.ToSlash(path)
			if !target.Includes(path) {
				continue
			}
			source, err := os.ReadFile(positions.Name())
			if err != nil {
				return nil, err
			}
			f := &file{
				program: program, path: path, info: pkg.TypesInfo, repeats: map[string]int{},
				editor: editor{source: source, positions: positions},
			}
			f.findSites(syntax)
			if len(f.edits) > 0 {
				f.replace(syntax.Name.End(), syntax.Name.End(), fmt.Sprintf("; import %s %q", alias, target.Switches))
				program.Sources[path] = f.edited()
			}
		}
	}
	return program, nil
}

func load(ctx context.Context, target Target) ([]*packages.Package, error) {
	const mode = packages.NeedName | packages.NeedSyntax | packages.NeedTypes | packages.NeedTypesInfo
	loaded, err := packages.Load(&packages.Config{Context: ctx, Dir: target.Root, Mode: mode}, target.Packages...)
	errs := []error{err}
	for _, pkg := range loaded {
		for _, problem := range pkg.Errors {
			errs = append(errs, problem)
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, fmt.Errorf("loading the packages in %s: %w", target.Root, err)
	}
	slices.SortFunc(loaded, func(a, b *packages.Package) int { return cmp.Compare(a.PkgPath, b.PkgPath) })
	return loaded, nil
}
