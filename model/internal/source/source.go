// Package source reads a charm's code and builds its Python environment.
package source

import (
	"context"
	"errors"
	"io"

	"github.com/squall/squall/model/internal/files"
)

// Code is a charm's files, in memory. It is not changed once read.
type Code struct {
	Folder   *files.Node
	Entry    string
	Warnings []string
}

// Environment is an interpreter and the packages that a charm needs.
type Environment struct {
	Executable string
	Prefix     string
	Packages   []string
	Warnings   []string
}

// Options says how to come by an environment.
type Options struct {
	Venv     string
	Progress io.Writer
}

// ErrMissingTool matches the error for a machine without uv or the needed Python.
var ErrMissingTool = errors.New("a tool is missing")

// Has reports whether a folder or a packed charm holds code.
func Has(string) bool { return false }

// Read reads a charm's code.
func Read(string) (*Code, error) { return nil, errors.ErrUnsupported }

// Saved returns the files from which Read gives the same code.
func (c *Code) Saved() map[string][]byte { return nil }

// Environment returns the charm's Python environment.
func (c *Code) Environment(context.Context, Options) (Environment, error) {
	return Environment{}, errors.ErrUnsupported
}
