//go:build !unix

package envtest

import (
	"os"
	"syscall"
)

// janitor needs a shell. Without one, a process that is killed leaves its servers running.
type janitor struct{}

func (janitor) start(string) error { return nil }
func (janitor) dismiss() error     { return nil }

func (*workspace) watch(string, *os.Process) error { return nil }

func ownGroup() *syscall.SysProcAttr { return nil }
