package sandbox

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"syscall"
)

const tmpfsMagic = 0x01021994

// socketPair returns Go's end of a connection, and the end to give away.
func socketPair() (*net.UnixConn, *os.File, error) {
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	ours, theirs := os.NewFile(uintptr(fds[0]), "socket"), os.NewFile(uintptr(fds[1]), "socket")
	defer closeAll(ours)
	conn, err := net.FileConn(ours)
	if err != nil {
		closeAll(theirs)
		return nil, nil, err
	}
	return conn.(*net.UnixConn), theirs, nil
}

func sendFiles(conn *net.UnixConn, a, b *os.File) error {
	_, _, err := conn.WriteMsgUnix([]byte{0}, syscall.UnixRights(int(a.Fd()), int(b.Fd())), nil)
	return err
}

func receiveFiles(conn *net.UnixConn, count int) ([]*os.File, error) {
	extra := make([]byte, syscall.CmsgSpace(4*count))
	_, n, _, _, err := conn.ReadMsgUnix(make([]byte, 1), extra)
	if err != nil {
		return nil, err
	}
	var received []*os.File
	parts, _ := syscall.ParseSocketControlMessage(extra[:n])
	for _, part := range parts {
		fds, _ := syscall.ParseUnixRights(&part)
		for _, fd := range fds {
			received = append(received, os.NewFile(uintptr(fd), "sandbox"))
		}
	}
	if len(received) != count {
		closeAll(received...)
		return nil, io.ErrUnexpectedEOF
	}
	return received, nil
}

// listeningProcess returns the process that made a socket listen, or 0.
func listeningProcess(socket *os.File) int {
	maker, err := syscall.GetsockoptUcred(int(socket.Fd()), syscall.SOL_SOCKET, syscall.SO_PEERCRED)
	if err != nil {
		return 0
	}
	return int(maker.Pid)
}

// openFolder opens a folder in memory that the runner has sent. No path can lead out of the result.
func openFolder(folder *os.File) (*os.Root, error) {
	var stat syscall.Statfs_t
	if err := syscall.Fstatfs(int(folder.Fd()), &stat); err != nil || stat.Type != tmpfsMagic {
		return nil, errors.New("the sandbox's root is not a tmpfs")
	}
	return os.OpenRoot(fmt.Sprintf("/proc/self/fd/%d", folder.Fd()))
}

func isFull(folder *os.File) bool {
	var stat syscall.Statfs_t
	return syscall.Fstatfs(int(folder.Fd()), &stat) == nil && (stat.Bavail == 0 || stat.Ffree == 0)
}

func sameDevice(a, b os.FileInfo) bool {
	return a.Sys().(*syscall.Stat_t).Dev == b.Sys().(*syscall.Stat_t).Dev
}

// ownGroup keeps a terminal's Ctrl-C from the sandbox, which an interrupted search still needs for its report.
func ownGroup(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }
