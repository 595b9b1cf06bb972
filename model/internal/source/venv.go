package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/squall/squall/sim/document"
)

var minorVersion = regexp.MustCompile(`^3\.\d+`)

// userEnvironment takes a virtual environment as it is. Nothing in it is run or written.
func (c *Code) userEnvironment(ctx context.Context, venv string) (Environment, error) {
	config := filepath.Join(venv, venvMarker)
	settings, err := readVenvConfig(config)
	if errors.Is(err, fs.ErrNotExist) {
		return Environment{}, &document.Error{File: venv, Cause: "not a virtual environment: it has no " + venvMarker}
	} else if err != nil {
		return Environment{}, err
	}
	python, err := baseOf(ctx, config, settings)
	if err != nil {
		return Environment{}, err
	}
	packages, err := packagesOf(venv, python)
	if err != nil {
		return Environment{}, err
	}
	warnings := wish{Bases: c.recipe.pythons}.warnings(c.path, python)
	if shared := settings["include-system-site-packages"]; strings.EqualFold(shared.text, "true") {
		warnings = append(warnings, shared.place()+": the system's packages are not given to the charm")
	}
	return Environment{python.Executable, python.Prefix, packages, warnings}, nil
}

func readVenvConfig(file string) (map[string]mention, error) {
	data, err := document.ReadBytes(file)
	if err != nil {
		return nil, err
	}
	text, err := document.DecodeText(file, data)
	settings := map[string]mention{}
	for i, line := range strings.Split(string(text), "\n") {
		if key, value, ok := strings.Cut(line, "="); ok {
			settings[strings.ToLower(strings.TrimSpace(key))] = mention{strings.TrimSpace(value), file, i + 1}
		}
	}
	return settings, err
}

func baseOf(ctx context.Context, config string, settings map[string]mention) (interpreter, error) {
	home := settings["home"]
	if !filepath.IsAbs(home.text) {
		return interpreter{}, &document.Error{File: config, Line: home.line, Cause: "home must be a Python's folder"}
	}
	// venv writes version; uv and virtualenv write version_info.
	minor := minorVersion.FindString(settings["version_info"].text + settings["version"].text)
	for _, name := range []string{"python" + minor, "python3", "python"} {
		python, err := describe(ctx, filepath.Join(home.text, name))
		switch {
		case ctx.Err() != nil:
			return interpreter{}, ctx.Err()
		case err != nil, minor != "" && python.Version.String() != minor:
		case python.Version.minor() < oldestPython:
			return interpreter{}, home.errorf("its Python is %s, and Squall needs 3.%d or later",
				python.Version, oldestPython)
		default:
			return python, nil
		}
	}
	return interpreter{}, home.errorf("there is no working %s in %s: make the virtual environment again",
		strings.TrimSpace("Python "+minor), home.text)
}

func packagesOf(venv string, python interpreter) (found []string, err error) {
	top, err := filepath.Abs(venv)
	if err != nil {
		return nil, err
	}
	below := filepath.Join("python"+python.Version.String(), "site-packages")
	for _, lib := range []string{"lib", "lib64"} {
		dir, err := filepath.EvalSymlinks(filepath.Join(top, lib, below))
		if err != nil || len(found) > 0 && found[0] == dir {
			continue
		}
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			found = append(found, dir)
		}
	}
	if len(found) == 0 {
		return nil, &document.Error{File: venv, Cause: fmt.Sprintf("it has no folder %s", filepath.Join("lib", below))}
	}
	return found, nil
}
