package source

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// The minor versions of Python 3 that are looked for. The sandbox's runner needs the oldest.
const (
	oldestPython = 8
	newestPython = 20
)

// interpreter is a base installation of CPython.
type interpreter struct {
	Executable, Prefix string
	Version            version
	// Suffix is how the names of its binary modules end.
	Suffix string
}

const describeScript = `
import importlib.machinery, json, os, sys
assert sys.implementation.name == "cpython", "it is not CPython"
print(json.dumps({
    "Executable": os.path.realpath(getattr(sys, "_base_executable", None) or sys.executable),
    "Prefix": os.path.realpath(sys.base_prefix),
    "Version": sys.version_info[:3],
    "Suffix": importlib.machinery.EXTENSION_SUFFIXES[0],
}))`

// The bytecode is not checked against its source, which never changes, so it outlasts a copy of the cache.
// A file that does not compile is left for its import to report.
const compileScript = `
import compileall, py_compile, sys
unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
compileall.compile_dir(sys.argv[1], ddir="site-packages", quiet=2, invalidation_mode=unchecked)`

// runPython runs a script of Squall's with nothing but the standard library in reach.
func runPython(ctx context.Context, executable, script string, args ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, executable, append([]string{"-I", "-S", "-c", script}, args...)...)
	// A version manager's shim must not find the charm's .python-version.
	command.Dir = filepath.Dir(executable)
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%w: %s", err, strings.TrimSpace(string(exit.Stderr)))
	}
	if err != nil {
		return nil, fmt.Errorf("%s does not run: %w", executable, errors.Join(ctx.Err(), err))
	}
	return output, nil
}

func describe(ctx context.Context, executable string) (found interpreter, err error) {
	output, err := runPython(ctx, executable, describeScript)
	if err != nil {
		return found, err
	}
	if err := json.Unmarshal(output, &found); err != nil {
		return found, fmt.Errorf("%s does not answer as Python does: %w", executable, err)
	}
	return found, nil
}

// candidates returns the programs that may be Python 3.minor. It runs none, so it is cheap.
func candidates(minor int) []string {
	name := fmt.Sprintf("python3.%d", minor)
	home, _ := os.UserHomeDir()
	pyenv := folderFrom("PYENV_ROOT", home, ".pyenv")
	managed := folderFrom("UV_PYTHON_INSTALL_DIR", folderFrom("XDG_DATA_HOME", home, ".local/share"), "uv/python")
	// pyenv has a shim for each version, which fails unless that version is selected.
	dirs := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		return filepath.Clean(dir) == filepath.Join(pyenv, "shims")
	})
	dirs = append(dirs, installations(managed, fmt.Sprintf("cpython-3.%d.", minor))...)
	dirs = append(dirs, installations(filepath.Join(pyenv, "versions"), fmt.Sprintf("3.%d.", minor))...)
	var found []string
	for _, dir := range dirs {
		// A relative folder could be the charm's.
		if program, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
			found = append(found, program)
		}
	}
	return found
}

// installations returns the bin folders of those in dir whose names start with prefix, the newest first.
func installations(dir, prefix string) (found []string) {
	entries, _ := os.ReadDir(dir) // Most machines have no such folder.
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			found = append(found, filepath.Join(dir, entry.Name(), "bin"))
		}
	}
	slices.Reverse(found)
	slices.SortStableFunc(found, func(a, b string) int { return len(b) - len(a) })
	return found
}

// folderFrom returns the folder that a variable names, or else its default.
func folderFrom(variable, parent, name string) string {
	if dir := os.Getenv(variable); dir != "" {
		return dir
	}
	return filepath.Join(parent, filepath.FromSlash(name))
}
