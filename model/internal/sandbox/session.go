package sandbox

import (
	"errors"
	"fmt"
	"net"
	"path"
	"strings"
	"syscall"
	"time"
)

// killed is the exit code of a hook that Squall ends.
const killed = 128 + 9

// session is one hook that is running. Other goroutines read from the sandbox, and hand their work to the one that
// called Run, which alone touches the World, the files and the fields below.
type session struct {
	pool  *Pool
	hook  Hook
	world World
	tidy  *strings.Replacer

	work chan func()
	// over is closed when no more work is taken.
	over chan struct{}

	channel, life *net.UnixConn
	listeners     []net.Listener
	output        *output
	disk          *disk
	// pid is the host's number for the hook's first process.
	pid int

	settings         string
	now              time.Time
	calls, processes int
	// failure is what the last uncaught exception would add to the Exit.
	failure Exit
	exit    *Exit
	err     error
}

func newSession(p *Pool, h Hook, w World) *session {
	h.CharmDir = path.Clean(h.CharmDir)
	return &session{
		pool: p, hook: h, world: w, now: h.Now, tidy: tidier(p.program.Python, h.CharmDir),
		work: make(chan func()), over: make(chan struct{}),
	}
}

func (s *session) run(z *zygote) {
	if err := s.start(z); err != nil {
		s.fail(err)
		return
	}
	left := s.pool.limits.Time
	timer := time.NewTimer(left)
	defer timer.Stop()
	ticker := time.NewTicker(countEvery)
	defer ticker.Stop()
	for s.exit == nil {
		began := time.Now()
		timer.Reset(left)
		select {
		case do := <-s.work:
			left -= time.Since(began)
			do()
		case <-ticker.C:
			if hasMoreThreads(s.pid, maxProcesses) {
				s.passed(passedProcesses())
			}
			left -= time.Since(began)
		case <-s.output.full:
			s.passed(s.pool.limits.passedOutput())
		case <-timer.C:
			s.passed(s.pool.limits.passedTime())
		}
	}
}

// do runs work on the goroutine that called Run. It reports whether the hook is still running afterwards.
func (s *session) do(work func()) bool {
	running := make(chan bool, 1)
	select {
	case s.work <- func() { work(); running <- s.exit == nil }:
	case <-s.over:
		return false
	}
	select {
	case is := <-running:
		return is
	case <-s.over:
		return false
	}
}

func (s *session) passed(limit string) { s.exit = &Exit{Code: killed, Limit: limit} }

func (s *session) exited(code int) {
	s.exit = &Exit{}
	if code != 0 {
		*s.exit = s.failure
		s.exit.Code = code
	}
}

// fail ends the hook for an error. A full disk is the charm's doing, and any other error is Squall's.
func (s *session) fail(err error) {
	if errors.Is(err, syscall.ENOSPC) {
		s.passed(s.pool.limits.passedDisk())
		return
	}
	s.exit, s.err = &Exit{}, fmt.Errorf("running %s in the sandbox: %w", s.hook.Dispatch, err)
}

// finish reads back the hook's files and ends its processes. It does not wait for the kernel to clear them away.
func (s *session) finish() (Exit, error) {
	if s.exit == nil {
		s.exited(killed)
	}
	// The files come first: a hook that is parked stays so until its connection closes.
	if s.disk != nil {
		if s.err == nil {
			s.readBack()
		}
		go s.disk.close()
	}
	close(s.over)
	if s.channel != nil {
		closeAll(s.life, s.channel)
	}
	closeAll(s.listeners...)
	exit := *s.exit
	if s.output != nil {
		stdout, stderr := s.output.wait()
		exit.Stdout, exit.Stderr = stdout, s.tidy.Replace(stderr)+exit.Stderr
		if s.output.passed() {
			exit.Code, exit.Limit = killed, s.pool.limits.passedOutput()
		}
	}
	if s.err != nil {
		return Exit{}, s.err
	}
	return exit, nil
}

func (s *session) readBack() {
	err := s.disk.read("", s.hook.Root, s.now)
	if err == nil && s.exit.Limit == "" && isFull(s.disk.folder) {
		err = syscall.ENOSPC
	}
	if err != nil {
		traceback := s.exit.Traceback
		s.fail(err)
		s.exit.Traceback = traceback
	}
}
