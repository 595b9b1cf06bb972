package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/door"
)

const (
	// address is never dialled.
	address = "http://cluster.squall.invalid"
	// startPatience is how much real time a program gets to make its first request.
	startPatience = 10 * time.Second
	// stopPatience is longer than a manager waits for its controllers to stop.
	stopPatience = time.Minute
	// refusalTime keeps a killed process that retries at once from starving the goroutine that would stop it.
	refusalTime = 100 * time.Millisecond
)

var errRefused = &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}

// Program is a controller, or anything else that starts from a rest.Config.
type Program struct {
	Name string
	// Start runs the program until ctx ends. It may also return nil at once, and leave goroutines that do so.
	// It is called again after each crash, and must then keep nothing from before.
	Start func(ctx context.Context, config *rest.Config) error
	// Authorizer is nil for a program that may do anything.
	Authorizer Authorizer
	// UserAgent defaults to Name. Replicas share one, since it names the manager of the fields that they write.
	UserAgent string
}

// slot is a program's place in the cluster, which one process after another takes.
type slot struct {
	Program
	process *process
	restart *sim.Timer
	// identities holds those under which its processes have stood for election.
	identities []string
}

// process is one life of a program.
type process struct {
	Program
	host     *Host
	slot     *slot
	actor    *sim.Actor
	ctx      context.Context
	webhooks *http.ServeMux
	// begin is called at the first sign of work. returned is closed when Start has returned.
	begin    func()
	returned chan struct{}
	// container is nil unless the process is a stand-in.
	container *Container

	candidacies map[sim.Key]*candidacy
	suspension  atomic.Pointer[suspension]
}

type processKey struct{}

// Run starts a program, and starts it again whenever it crashes.
func (h *Host) Run(p Program) {
	s := &slot{Program: p}
	h.slots = append(h.slots, s)
	h.launch(s)
}

// Restart kills every program, and starts it again after down. It implements faults.Subject.
func (h *Host) Restart(down time.Duration) {
	for _, s := range h.slots {
		h.RestartProcess(s.Name, down)
	}
}

// RestartProcess is [Host.Restart] for the program of this name. It implements faults.ProcessRestarter.
func (h *Host) RestartProcess(name string, down time.Duration) {
	for _, s := range h.slots {
		if s.Name == name {
			s.process.actor.Kill(nil)
			h.launchAfter(s, down)
		}
	}
}

// Replace kills the process of this name, and starts another program in its place.
func (h *Host) Replace(p Program) {
	for _, s := range h.slots {
		if s.Name != p.Name {
			continue
		}
		if s.restart != nil {
			s.restart.Stop()
		}
		s.process.actor.Kill(nil)
		s.Program = p
		h.launch(s)
	}
}

// living returns the running process of this name, or nil.
func (h *Host) living(name string) *process {
	for _, s := range h.slots {
		if s.Name == name && s.process.actor.Alive() {
			return s.process
		}
	}
	return nil
}

func (h *Host) launchAfter(s *slot, down time.Duration) {
	if s.restart != nil {
		s.restart.Stop()
	}
	s.restart = h.world.After(down, func() { h.launch(s) })
}

func (h *Host) launch(s *slot) {
	who, begun := sim.Identity{Name: s.Name, Role: sim.Subject}, make(chan struct{})
	p := &process{Program: s.Program, host: h, webhooks: http.NewServeMux(), begin: sync.OnceFunc(func() { close(begun) }), returned: make(chan struct{})}
	p.slot, p.candidacies = s, map[sim.Key]*candidacy{}
	ctx, cancel := context.WithCancel(context.WithValue(context.Background(), processKey{}, p))
	p.ctx = logr.NewContext(ctx, newLogger(p))
	p.actor = h.world.Go(who, func(a *sim.Actor) error {
		for {
			a.Wait()
		}
	})
	s.process, h.started = p, append(h.started, p)
	h.handIn(func() { h.running, h.stirred = append(h.running, p), true })
	h.world.Publish(who, sim.Worker{Name: s.Name, Running: true})
	p.actor.OnExit(func(err error) {
		h.handIn(func() { h.running = slices.DeleteFunc(h.running, func(other *process) bool { return other == p }) })
		cancel()
		ended := sim.Worker{Name: s.Name}
		if err != nil {
			ended.Crash = err.Error()
			h.launchAfter(s, h.world.Rand("restart/"+s.Name).Between(time.Second, 10*time.Second))
		}
		h.world.Publish(who, ended)
	})
	go p.run()
	if h.bubble == "" {
		select {
		case <-begun:
		case <-time.After(startPatience):
		}
	}
}

func (p *process) run() {
	p.claimGoroutine()
	defer close(p.returned)
	defer p.begin()
	defer func() {
		if value := recover(); value != nil {
			p.host.panicked(p, fmt.Sprint(value), string(debug.Stack()), true)
		}
	}()
	p.hasReturned(p.Start(p.ctx, p.config()))
}

// config has the client's own rate limit off, as controller-runtime has it.
func (p *process) config() *rest.Config {
	return &rest.Config{Host: address, Transport: p, WrapTransport: p.wrap, QPS: -1, UserAgent: cmp.Or(p.UserAgent, p.Name)}
}

// panicked publishes a panic. p is nil if it is not known whose goroutine it was.
func (h *Host) panicked(p *process, value, stack string, fatal bool) {
	h.note(func() {
		for _, s := range h.slots {
			if p == s.process || p == nil {
				h.world.Publish(s.process.actor.Identity(), Panic{Value: value, Stack: trimPanic(stack)})
				if fatal {
					s.process.actor.Kill(errors.New("panic: " + value))
				}
			}
		}
	})
}

// RoundTrip parks a request until the world has answered it. A process that has been killed reaches nothing.
func (p *process) RoundTrip(r *http.Request) (*http.Response, error) {
	if p.passesOn(r) {
		return p.passOn(r)
	}
	x, err := door.NewExchange(r)
	switch h := p.host; {
	case err != nil:
		return nil, err
	case p.ctx.Err() != nil:
		time.Sleep(refusalTime)
		return nil, errRefused
	case h.door.Discover(x):
	case h.bubble == "" && r.Context().Value(realServerKey{}) != nil:
		return r.Context().Value(realServerKey{}).(realServer).forward(r, x.Body())
	default:
		callers := callersOf(r.Context())
		request := parked{x, p, callers, p.askerOf(r)}
		h.handIn(func() {
			h.requests, h.stirred = append(h.requests, request), h.stirred || stirs(r)
		})
		p.begin()
		defer context.AfterFunc(p.ctx, func() { x.End(errRefused) })()
		// A deadline that passes while the process stands still is noticed only afterwards.
		if response, err := x.Response(); !p.standStill() {
			return response, err
		}
	}
	return x.Response()
}

// stop ends every process, once the world is closed.
func (h *Host) stop() {
	defer disown(h)
	timeout := time.NewTimer(stopPatience)
	defer timeout.Stop()
	for _, p := range h.started {
		p.actor.Kill(nil)
	}
	for _, p := range h.started {
		select {
		case <-p.returned:
		case <-timeout.C:
			return
		}
	}
}
