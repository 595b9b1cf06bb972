//go:build unix

package envtest

import "syscall"

// ownGroup keeps Ctrl-C from reaching a component. If it died mid-run, its silence would look like a violation.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
