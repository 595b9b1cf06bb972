//go:build !unix

package envtest

import "syscall"

func ownGroup() *syscall.SysProcAttr { return nil }
