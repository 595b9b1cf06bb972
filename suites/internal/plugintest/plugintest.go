// Package plugintest installs the pytest plugin as a user would: from a wheel, outside the checkout.
package plugintest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Install makes a Python environment in dir, with pytest, jubilant and the plugin whose source is in the folder plugin.
func Install(ctx context.Context, plugin, dir string) error {
	// With a copy, go test sees the files as inputs, and does not cache past a change.
	source, wheels := filepath.Join(dir, "source"), filepath.Join(dir, "wheels")
	if err := os.CopyFS(source, os.DirFS(plugin)); err != nil {
		return err
	}
	for _, args := range [][]string{
		{"venv", "--python", ">=3.10", "venv"},
		{"build", "--wheel", "--python", "venv", "--out-dir", wheels, source},
		{"pip", "install", "--compile-bytecode", "--python", "venv", "-r", filepath.Join(source, "testdata", "requirements.txt")},
		{"pip", "install", "--compile-bytecode", "--python", "venv", "--no-index", "--find-links", wheels, "pytest-squall"},
	} {
		uv := exec.CommandContext(ctx, "uv", args...)
		uv.Dir = dir
		if output, err := uv.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", uv, err, output)
		}
	}
	return os.RemoveAll(source)
}

// Command returns a command that finds the programs of the environment in dir first, and none of the caller's settings.
func Command(ctx context.Context, dir, program string, args ...string) *exec.Cmd {
	bin := Bin(dir)
	if !filepath.IsAbs(program) {
		program = filepath.Join(bin, program)
	}
	command := exec.CommandContext(ctx, program, args...)
	command.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "SQUALL" || name == "CHARM_PATH" || strings.HasPrefix(name, "PYTEST_")
	})
	command.Env = append(command.Env, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"), "PYTHONDONTWRITEBYTECODE=1", "NO_COLOR=1")
	return command
}

// Bin returns the folder of the programs of the environment in dir.
func Bin(dir string) string { return filepath.Join(dir, "venv", "bin") }
