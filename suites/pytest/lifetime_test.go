//go:build linux

package pytest_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/squall/squall/suites/internal/realtest"
)

// held is a pytest whose test has deployed a charm, and waits to be told how to end.
type held struct {
	*project
	process *exec.Cmd
	input   io.Writer
	output  *bufio.Reader
	server  string
	// below holds a pidfd for each process that pytest has started, the server first.
	below []int
}

func (p *project) hold(charm string) *held {
	h := &held{project: p, process: p.command("pytest", "--squall", "--squall-seed=1", "--squall-out="+p.TempDir(), "-s", "cases/lifetime")}
	h.process.Env = append(h.process.Env, "CHARM="+charm)
	input, err := h.process.StdinPipe()
	realtest.Require(p, err)
	output, err := h.process.StdoutPipe()
	realtest.Require(p, err)
	h.input, h.output, h.process.Stderr = input, bufio.NewReader(output), h.process.Stdout
	realtest.Require(p, h.process.Start())
	for said := ""; h.server == ""; {
		line, err := h.output.ReadString('\n')
		said += line
		p.Expect(err).NotTo(HaveOccurred(), "%s", said)
		if name, is := strings.CutPrefix(line, "holding "); is {
			h.server = strings.TrimSpace(name)
		}
	}
	h.watchBelow(h.process.Process.Pid)
	p.Expect(len(h.below)).To(BeNumerically(">", 1), "the server and a charm's interpreter must be running")
	p.Expect(h.listens()).To(BeTrue())
	p.Expect(p.files(p.tmp)).NotTo(BeEmpty())
	return h
}

func (h *held) watchBelow(parent int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/status") // The pattern is sound.
	for _, path := range paths {
		status, _ := os.ReadFile(path) // The process may have ended.
		if !strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", parent)) {
			continue
		}
		pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
		fd, err := unix.PidfdOpen(pid, 0)
		if errors.Is(err, unix.ESRCH) {
			continue
		}
		realtest.Require(h, err)
		h.Cleanup(func() { _ = unix.Close(fd) })
		h.below = append(h.below, fd)
		h.watchBelow(pid)
	}
}

func (h *held) listens() bool {
	sockets, err := os.ReadFile("/proc/net/unix")
	realtest.Require(h, err)
	return strings.Contains(string(sockets), fmt.Sprintf("@squall-juju-%d-%s", os.Getuid(), h.server))
}

func (h *held) tell(word string) { _, _ = fmt.Fprintln(h.input, word) } // If pytest has ended, its code says so.

// ends waits for pytest and for all that it has started.
func (h *held) ends(code int) {
	h.Helper()
	rest, _ := io.ReadAll(h.output)
	_ = h.process.Wait()
	h.Expect(h.process.ProcessState.ExitCode()).To(Equal(code), "%s", rest)
	for _, fd := range h.below {
		ended, err := 0, error(unix.EINTR)
		for errors.Is(err, unix.EINTR) {
			ended, err = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, int(time.Minute.Milliseconds()))
		}
		h.Expect(ended, err).To(Equal(1), "a process is left")
	}
	h.Expect(h.listens()).To(BeFalse())
}

func (h *held) signal(s syscall.Signal) { realtest.Require(h, h.process.Process.Signal(s)) }

const killed = -1

func TestNothingIsLeft(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*held){
		"after a pass":       func(h *held) { h.tell("pass"); h.ends(0) },
		"after a failure":    func(h *held) { h.tell("fail"); h.ends(1) },
		"after an interrupt": func(h *held) { h.signal(syscall.SIGINT); h.ends(2) },
		"after a kill":       func(h *held) { h.signal(syscall.SIGKILL); h.ends(killed) },
		"after a kill of the server": func(h *held) {
			realtest.Require(h, unix.PidfdSendSignal(h.below[0], unix.SIGKILL, nil, 0))
			h.tell("pass")
			h.ends(1)
		},
		"after a kill of both, and another session": func(h *held) {
			h.signal(syscall.SIGSTOP)
			realtest.Require(h, unix.PidfdSendSignal(h.below[0], unix.SIGKILL, nil, 0))
			h.signal(syscall.SIGKILL)
			h.ends(killed)
			h.Expect(h.files(h.tmp)).NotTo(BeEmpty())
			h.pytest(0, "--collect-only", "cases/lifetime")
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			before := p.files(p.dir)
			end(p.hold("stock"))
			p.Expect(p.files(p.tmp)).To(BeEmpty())
			p.Expect(p.files(p.dir)).To(Equal(before))
		})
	}
}

func TestTwoSessionsWithOneModelNameDoNotMeet(t *testing.T) {
	p := newProject(t)
	first, second := p.hold("stock"), p.hold("shop")
	for _, h := range []*held{first, second} {
		h.tell("pass")
		h.ends(0)
	}
}
