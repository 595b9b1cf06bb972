//go:build !unix

package envtest

import (
	"path/filepath"
	"syscall"
)

// janitor needs a shell. Without one, a process that is killed leaves its servers running.
type janitor struct{}

func (janitor) start(string) error { return nil }
func (janitor) dismiss() error     { return nil }

func (w *workspace) program(name string) (string, error) { return filepath.Join(w.binaries, name), nil }

func ownGroup() *syscall.SysProcAttr { return nil }
