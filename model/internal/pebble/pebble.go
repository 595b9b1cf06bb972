// Package pebble simulates Pebble, the service manager in a charm's workload containers. It speaks Pebble's HTTP API
// over a file system in memory, and in virtual time. No program really runs.
//
// A server is single-threaded and deterministic. It has at most one timer, and none while nothing is about to change.
package pebble

import (
	"time"

	"github.com/squall/squall/model/internal/files"
	"github.com/squall/squall/model/internal/pebble/internal/disk"
	"github.com/squall/squall/model/internal/pebble/internal/plan"
)

// Clock is virtual time. After's f must not block.
type Clock interface {
	Now() time.Time
	After(d time.Duration, f func()) (stop func())
}

// Output is what a command printed, and its exit code.
type Output struct {
	Stdout, Stderr string
	Code           int
}

// Workload says what the container's programs would do. For checks and failing services it is asked again at each
// request, so a change in its answers shows from the next request on.
type Workload interface {
	// Exec returns the user's scripted answer. It is asked before the built-in commands, also for each command inside
	// "sh -c".
	Exec(command []string) (Output, bool)
	// Status returns the scripted status of an HTTP path, for checks.
	Status(port int, path string) (code int, ok bool)
	// Unanswered is told of a command with no answer, which then exits 0 with no output.
	Unanswered(command []string)
	// Missing is told of a path that was not found, but that the image might have held. folder says that the request
	// would suit a folder.
	Missing(path string, folder bool)
	// Unplanned is told of a request that comes to nothing, unless the image has a layer with this service. The name is
	// empty if any would do. merged says that a layer has been merged into the service.
	Unplanned(service string, merged bool)
}

// Options says what a server works on.
type Options struct {
	Root     *files.Node
	Records  *Records
	Clock    Clock
	Workload Workload
	BootID   string
	// OnEvent, if set, is called when Records has a new event, or when Down starts to say that Pebble exits.
	OnEvent func()
}

// Server is one run of Pebble.
type Server struct {
	options Options
	records *Records
	disk    *disk.Disk
	layers  plan.Stack
	// planText is the plan as YAML.
	planText string
	// services and checks are the plan's, by name.
	services []*service
	checks   []*check
	// working holds the changes to services that are not ready.
	working []*change
	// outputs are those of the latest commands, until they are read.
	outputs []output
	// broken is why the image's layers could not be loaded.
	broken error

	stopTimer func()
	timerAt   time.Time
	// news says that OnEvent is owed a call.
	news bool
	// exiting says that a "shutdown" action has been reached.
	exiting bool
	stopped bool
}

// New starts a server, as "pebble run --hold" does: the layers in /var/lib/pebble/default/layers are in the plan, and
// no service runs. If those layers are invalid, every request fails and says why.
func New(o Options) *Server {
	s := &Server{options: o, records: o.Records}
	s.disk = &disk.Disk{Root: o.Root, Now: s.now, Missing: o.Workload.Missing}
	s.records.reopen(s.now)
	s.broken = s.loadLayers()
	s.planChanged()
	s.settle()
	return s
}

// Stop ends the container.
func (s *Server) Stop() {
	s.stopped = true
	for _, service := range s.services {
		service.state = inactive
	}
	s.setTimer(time.Time{})
}

func (s *Server) now() time.Time { return s.options.Clock.Now().UTC() }

// settle does all that is due, and sets the timer for the next thing. Requests call it too, so that they need not
// care whether a timer of the same instant has fired.
func (s *Server) settle() {
	if s.stopped {
		return
	}
	for _, c := range s.checks {
		s.count(c)
	}
	s.retryServices()
	s.runTasks()
	for _, c := range s.checks {
		if c.change != nil {
			c.problem = s.probe(c.config)
		}
	}
	s.setTimer(s.nextDue())
	if s.news && s.options.OnEvent != nil {
		s.news = false
		s.options.OnEvent()
	}
}

// nextDue returns when something will next change, or zero.
func (s *Server) nextDue() (next time.Time) {
	now := s.now()
	consider := func(at time.Time) {
		if at.After(now) && (next.IsZero() || at.Before(next)) {
			next = at
		}
	}
	for _, service := range s.services {
		consider(service.due)
	}
	for _, c := range s.checks {
		consider(c.turnsAt())
	}
	return next
}

func (s *Server) setTimer(at time.Time) {
	if at.Equal(s.timerAt) {
		return
	}
	if s.stopTimer != nil {
		s.stopTimer()
	}
	s.stopTimer, s.timerAt = nil, at
	if at.IsZero() {
		return
	}
	s.stopTimer = s.options.Clock.After(at.Sub(s.now()), func() {
		s.stopTimer, s.timerAt = nil, time.Time{}
		s.settle()
	})
}

// await lets time pass until done holds, the timeout ends or the server stops. A timeout of 0 never ends.
func (s *Server) await(sleep func(time.Duration), timeout time.Duration, done func() bool) {
	deadline := s.now().Add(timeout)
	for !s.stopped && !done() {
		// Nothing wakes a sleeper, so what other callers do is seen within a second.
		step := time.Second
		if !s.timerAt.IsZero() {
			step = min(step, s.timerAt.Sub(s.now()))
		}
		if timeout != 0 {
			step = min(step, deadline.Sub(s.now()))
		}
		if step <= 0 {
			return
		}
		sleep(step)
		s.settle()
	}
}
