package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"path"
	"strings"
	"syscall"
	"time"
)

// killed is the exit code of a hook that Squall ends.
const killed = 128 + 9

// hookSettings is Hook in runner/settings.py.
type hookSettings struct {
	Dispatch string            `json:"dispatch"`
	Shell    string            `json:"shell"`
	Env      map[string]string `json:"env"`
	CharmDir string            `json:"charm_dir"`
	Hostname string            `json:"hostname"`
	FQDN     string            `json:"fqdn"`
	Address  string            `json:"address"`
	Sockets  []string          `json:"sockets"`
	Tools    []string          `json:"tools"`
	Salt     uint64            `json:"salt"`
	Seed     uint64            `json:"seed"`
}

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
	for s.exit == nil {
		began := time.Now()
		timer.Reset(left)
		select {
		case do := <-s.work:
			left -= time.Since(began)
			do()
		case <-s.output.full:
			s.passed(s.pool.limits.passedOutput())
		case <-timer.C:
			s.passed(s.pool.limits.passedTime())
		}
	}
}

func (s *session) start(z *zygote) error {
	h := s.hook
	env := map[string]string{}
	maps.Copy(env, h.Env)
	settings, err := json.Marshal(hookSettings{
		Dispatch: h.Dispatch, Shell: h.Shell, Env: env, CharmDir: h.CharmDir, Salt: h.Salt, Seed: h.Seed,
		Hostname: h.Hostname, FQDN: h.FQDN, Address: h.Address,
		Sockets: append([]string{}, h.Sockets...), Tools: append([]string{}, h.Tools...),
	})
	if err != nil {
		return err
	}
	s.settings = string(settings)
	if s.channel, s.life, err = z.fork(); err != nil {
		return err
	}
	_ = s.channel.SetDeadline(time.Now().Add(startTime))
	if err := (message{s.settings}).write(s.channel); err != nil {
		return err
	}
	received, err := receiveFiles(s.channel, 4+len(h.Sockets))
	if err != nil {
		z.stop(time.Second)
		return fmt.Errorf("%w\n%s", err, z.output)
	}
	s.output = readOutput(received[1], received[2], s.pool.limits.Output)
	defer closeAll(received[3:]...)
	if s.disk, err = openDisk(received[0], s.pool.reserved(h), s.pool.limits.Disk); err != nil {
		return err
	}
	if err := s.disk.write("", overlay(image(h), h.Root)); err != nil {
		return err
	}
	if err := s.listen(received[3:]); err != nil {
		return err
	}
	if err := s.reply(nil).write(s.channel); err != nil {
		return err
	}
	_ = s.channel.SetDeadline(time.Time{})
	go s.serveFirst()
	return nil
}

func (s *session) listen(sockets []*os.File) error {
	for i, socket := range sockets {
		listener, err := net.FileListener(socket)
		if err != nil {
			return err
		}
		s.listeners = append(s.listeners, listener)
		serve := func(conn net.Conn) { s.serveCalls(conn, false) }
		if i > 0 {
			serve = func(conn net.Conn) { s.relay(conn, Target{Socket: s.hook.Sockets[i-1]}) }
		}
		go accept(listener, serve)
	}
	return nil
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
