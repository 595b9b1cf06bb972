//go:build unix

package envtest

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// sweep waits for its input to close, which happens however this process ends, even by a panic or SIGKILL.
const sweep = `read -r _; for file in "$1"/*.pid; do [ -f "$file" ] && kill -9 "$(cat "$file")"; done; rm -rf "$1" || { sleep 1; rm -rf "$1"; }`

// janitor ends the servers and removes their folder if this process cannot.
type janitor struct {
	command *exec.Cmd
	leash   io.Closer
}

func (j *janitor) start(dir string) (err error) {
	j.command = exec.Command("/bin/sh", "-c", sweep, "squall-janitor", dir)
	j.command.SysProcAttr, j.command.Stderr = ownGroup(), os.Stderr
	if j.leash, err = j.command.StdinPipe(); err != nil {
		return err
	}
	return j.command.Start()
}

func (j *janitor) dismiss() error {
	if j.leash == nil {
		return nil
	}
	leash := j.leash
	j.leash = nil
	return errors.Join(leash.Close(), j.command.Wait())
}

// watch has the janitor end a server.
func (w *workspace) watch(name string, server *os.Process) error {
	return os.WriteFile(w.path(name+".pid"), []byte(strconv.Itoa(server.Pid)), 0o600)
}

// ownGroup keeps Ctrl-C from reaching a process, so that it is stopped in good order.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
