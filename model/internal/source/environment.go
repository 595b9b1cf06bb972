package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/squall/squall/sim/document"
)

// Environment is an interpreter and the packages that a charm needs.
type Environment struct {
	// Executable is the base interpreter, with links resolved.
	Executable string
	// Prefix is its sys.base_prefix.
	Prefix string
	// Packages are site-packages folders.
	Packages []string
	// Warnings say what was left out or assumed.
	Warnings []string
}

// Options says how to come by an environment.
type Options struct {
	// Venv is a virtual environment of the user's to use. It may be empty.
	Venv string
	// Progress is told of a build. It may be nil.
	Progress io.Writer
}

// ErrMissingTool matches the error for a machine without uv or the needed Python. Its text says what to install.
var ErrMissingTool = errors.New("a tool is missing")

type missingTool string

func (m missingTool) Error() string { return string(m) }

func (missingTool) Unwrap() error { return ErrMissingTool }

// Environment returns the user's virtual environment, or else the packed one, or else one that it builds with uv.
// The last two are made once, in the user's cache folder.
func (c *Code) Environment(ctx context.Context, o Options) (Environment, error) {
	if o.Venv != "" {
		return c.userEnvironment(ctx, o.Venv)
	}
	b, warnings, err := c.plan(ctx)
	if err != nil {
		return Environment{}, err
	}
	b.progress = o.Progress
	if b.progress == nil {
		b.progress = io.Discard
	}
	python, packages, err := b.cached(ctx)
	if _, placed := errors.AsType[*document.Error](err); placed {
		return Environment{}, err
	}
	if err != nil {
		return Environment{}, fmt.Errorf("%s: no Python environment: %w", c.path, err)
	}
	warnings = append(warnings, b.wish.warnings(c.path, python)...)
	return Environment{python.Executable, python.Prefix, []string{packages}, warnings}, nil
}

func (c *Code) plan(ctx context.Context) (b build, warnings []string, err error) {
	if venv := c.tree.under(venvFolder); c.packed && len(venv) > 0 {
		return c.planUnpacking(venv), nil, nil
	}
	n, err := c.needs()
	if err != nil {
		return build{}, nil, err
	}
	b.wish = wish{Bases: c.recipe.pythons, stated: n.Python, allowed: n.python}
	b.key = keyOf(struct {
		Needs    *needs
		Wish     wish
		Settings []string
	}{n, b.wish, uvSettings()})
	b.what, b.needsUV = "Building the environment of "+c.path, !n.isEmpty()
	if c.inSource(n.from) {
		b.what += " from " + n.from
	}
	b.fillUsing = func(tool *uv, python interpreter, target string) error {
		return c.install(ctx, tool, python, *n, target)
	}
	return b, n.warnings, nil
}

func (c *Code) install(ctx context.Context, tool *uv, python interpreter, n needs, target string) error {
	if n.Export != nil {
		locked, err := c.exportLock(ctx, tool, python, n.Export)
		if err != nil {
			return err
		}
		n.Requirements = slices.Concat(n.Requirements, locked)
	}
	if len(n.Requirements) == 0 {
		return nil
	}
	return tool.install(ctx, python, &n, target)
}
