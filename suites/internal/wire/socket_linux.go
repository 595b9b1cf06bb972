package wire

import (
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"
)

// Supported is an error on a system that has no abstract sockets.
func Supported() error { return nil }

func isTaken(err error) bool { return errors.Is(err, syscall.EADDRINUSE) }

// unanswered tells a request that was never read from one that may have been carried out.
func unanswered(err error) error {
	if errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE) {
		return ErrNoServer
	}
	return err
}

// checkPeer does the work of a file's permissions, which an abstract socket lacks.
func checkPeer(conn *net.UnixConn) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var peer *syscall.Ucred
	var peerErr error
	err = raw.Control(func(fd uintptr) {
		peer, peerErr = syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED)
	})
	if err := errors.Join(err, peerErr); err != nil {
		return err
	}
	if int(peer.Uid) != os.Getuid() {
		return fmt.Errorf("the socket of squall juju belongs to another user, %d", peer.Uid)
	}
	return nil
}

// Detached keeps a server from the signals of its first client's terminal.
func Detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
