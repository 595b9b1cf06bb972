//go:build !linux

package wire

import (
	"errors"
	"net"
	"syscall"
)

// Supported is an error on a system that has no abstract sockets.
func Supported() error { return errors.New("squall juju runs only on Linux, as charms' code does") }

func isTaken(error) bool { return false }

func unanswered(error) error { return Supported() }

func checkPeer(*net.UnixConn) error { return Supported() }

// Detached keeps a server from the signals of its first client's terminal.
func Detached() *syscall.SysProcAttr { return nil }
