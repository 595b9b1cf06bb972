package scaffold

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/suites/internal/scaffold/wiring"
)

// project is an operator's source. Paths within it are relative to its root, and have slashes.
type project struct {
	root, moduleDir string
	module          *modfile.File
	notes           []wiring.Note
}

func findProject(dir string) (*project, error) {
	root, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if !isFolder(root) {
		return nil, &document.Error{File: dir, Cause: "no such folder"}
	}
	if !exists(filepath.Join(root, "PROJECT")) && !exists(filepath.Join(root, "config", "crd")) {
		return nil, fmt.Errorf("%s is not a kubebuilder project: it has no PROJECT file and no config/crd. "+
			"Give init the project's root, or write the test as docs/controllers.md shows", root)
	}
	p := &project{root: root, moduleDir: holderOf("go.mod", root)}
	if p.moduleDir == "" {
		return nil, fmt.Errorf("%s is in no Go module, and init reads only operators that are written in Go", root)
	}
	p.module, err = readModule(p.moduleDir)
	return p, err
}

// holderOf returns the nearest folder from dir upwards that has a file of this name, or "".
func holderOf(name, dir string) string {
	for !exists(filepath.Join(dir, name)) {
		if dir == filepath.Dir(dir) {
			return ""
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

func (p *project) path(within string) string { return filepath.Join(p.root, within) }

func (p *project) note(place, format string, args ...any) {
	p.notes = append(p.notes, wiring.Note{Place: place, Text: fmt.Sprintf(format, args...)})
}

// documents returns the mappings of a file.
func (p *project) documents(within string) ([]document.Node, error) {
	roots, err := p.roots(within)
	return slices.DeleteFunc(roots, func(n document.Node) bool { return !n.IsMap() }), err
}

// roots returns all the documents of a file. Their places are relative to the project.
func (p *project) roots(within string) ([]document.Node, error) {
	data, err := document.ReadBytes(p.path(within))
	if err != nil {
		return nil, err
	}
	file, err := document.Parse(within, data)
	if err != nil {
		return nil, err
	}
	return file.Documents, nil
}

func (p *project) read() (*test, error) {
	t := &test{}
	main, err := p.findMain()
	if err != nil {
		return nil, err
	}
	deployed, deploymentErr := p.readDeployment()
	apis, projectErr := p.apis()
	if err := errors.Join(deploymentErr, projectErr); err != nil {
		return nil, err
	}
	t.wiring, err = wiring.Read(wiring.Program{
		Root: p.root, Dir: main, ModuleDir: p.moduleDir, ModulePath: p.module.Module.Mod.Path, Flags: deployed.flags(), APIs: apis,
	})
	if err != nil {
		return nil, err
	}
	p.notes = append(p.notes, t.wiring.Notes...)
	deployed.noteUnused(p, t.wiring.UsedFlags)
	for _, api := range t.wiring.OthersAPIs {
		p.note(api.Place, "if the controller uses the types of %s, add their definitions to CRDs", api.Text)
	}
	t.environment = deployed.environment
	if err := p.readConfig(t, deployed); err != nil {
		return nil, err
	}
	return t, nil
}

// apis returns the packages that the PROJECT file has for the project's own types.
func (p *project) apis() (paths []string, err error) {
	if !exists(p.path("PROJECT")) {
		return nil, nil
	}
	roots, err := p.documents("PROJECT")
	for _, root := range roots {
		for _, resource := range root.At("resources").Items() {
			if resource.Has("api") && resource.TextAt("path") != "" {
				paths = append(paths, resource.TextAt("path"))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(paths))), err
}

// findMain returns the folder of the package that makes the manager. kubebuilder's own places come first.
func (p *project) findMain() (string, error) {
	found := map[string]string{}
	err := p.eachGoFile(func(within string, text []byte) {
		if line := wiring.ManagerLine(text); line > 0 {
			found[filepath.Dir(within)] = fmt.Sprintf("%s:%d", filepath.ToSlash(within), line)
		}
	})
	if err != nil {
		return "", err
	}
	usual := []string{".", filepath.Join("cmd", "manager"), "cmd"}
	dirs := slices.Sorted(maps.Keys(found))
	slices.SortStableFunc(dirs, func(a, b string) int { return slices.Index(usual, b) - slices.Index(usual, a) })
	if len(dirs) == 0 {
		return "", fmt.Errorf("%s has no Go file that calls controller-runtime's NewManager, as cmd/main.go or main.go does "+
			"in a kubebuilder project", p.root)
	}
	for _, other := range dirs[1:] {
		p.note(found[other], "this makes a manager too. The test runs only that of %s: put others in Others", found[dirs[0]])
	}
	return p.path(dirs[0]), nil
}

var notTheOperator = regexp.MustCompile(`^([._].*|vendor|testdata|tests?|e2e|hack|examples?|docs|node_modules)$`)

// eachGoFile passes over tests, tools and other modules. It has the project's API even if that is a module.
func (p *project) eachGoFile(visit func(within string, text []byte)) error {
	return fs.WalkDir(os.DirFS(p.root), ".", func(within string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || within == ".":
			return err
		case entry.IsDir() && notTheOperator.MatchString(entry.Name()):
			return fs.SkipDir
		case entry.IsDir() && exists(p.path(within+"/go.mod")) && !strings.HasPrefix(entry.Name(), "api"):
			return fs.SkipDir
		case !entry.Type().IsRegular() || !strings.HasSuffix(within, ".go") || strings.HasSuffix(within, "_test.go"):
			return nil
		}
		text, err := os.ReadFile(p.path(within))
		visit(filepath.FromSlash(within), text)
		return err
	})
}

// noteOldWebhooks tells of the commonest reason for which a project does not compile with Squall's controller-runtime.
func (p *project) noteOldWebhooks() error {
	const builder = "NewWebhookManagedBy"
	return p.eachGoFile(func(within string, text []byte) {
		if !strings.Contains(string(text), builder) {
			return
		}
		fileSet := token.NewFileSet()
		file, _ := parser.ParseFile(fileSet, filepath.ToSlash(within), text, parser.SkipObjectResolution) // The compiler will say.
		for n := range ast.Preorder(file) {
			call, isCall := n.(*ast.CallExpr)
			if !isCall || len(call.Args) != 1 {
				continue
			}
			if function, ok := call.Fun.(*ast.SelectorExpr); ok && function.Sel.Name == builder {
				at := fileSet.Position(call.Pos())
				p.note(fmt.Sprintf("%s:%d", at.Filename, at.Line),
					"this does not compile with Squall's controller-runtime: since v0.23 it is %s(mgr, &Type{})", builder)
			}
		}
	})
}
