package pebble

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/model/internal/pebble/internal/plan"
)

// Service is a service of the plan.
type Service struct {
	// Definition is the service's YAML in the plan.
	Name, Definition string
	Enabled, Running bool
	// Starts is how often it was started. The retries of a command that keeps failing are not counted.
	Starts int
}

// Services lists the services by name.
func (s *Server) Services() []Service {
	list := make([]Service, len(s.services))
	for i, v := range s.services {
		list[i] = Service{v.name, v.planned.text, v.planned.Startup == "enabled", v.state == active, v.starts}
	}
	return list
}

// The states of a service.
const (
	inactive = "inactive"
	active   = "active"
	backoff  = "backoff"
	exited   = "error"
)

// okayDelay is how long a service must live for its start to succeed.
const okayDelay = time.Second

type definition struct {
	*plan.Service
	text string
}

type service struct {
	name string
	// planned is the plan's definition, and used the one of the last start, if there was any.
	planned, used definition
	state         string
	since         time.Time
	starts        int
	// starting is the task that waits for the service to have lived long enough.
	starting *task
	// due is when that wait or a back-off ends.
	due time.Time
}

func (s *Server) service(name string) *service {
	at := slices.IndexFunc(s.services, func(v *service) bool { return v.name == name })
	if at < 0 {
		return nil
	}
	return s.services[at]
}

func (s *Server) updateServices() {
	var services []*service
	for name, config := range plan.Sorted(s.layers.Plan.Services) {
		v := cmp.Or(s.service(name), &service{name: name, state: inactive})
		v.planned = definition{config, plan.YAML(config)}
		services = append(services, v)
	}
	s.services = services
}

// enter changes a service's state. A start that was waiting for it fails with the message.
func (s *Server) enter(v *service, state, message string) {
	if v.starting != nil {
		s.records.fail(v.starting, message)
	}
	v.state, v.since, v.starting, v.due = state, s.now(), nil, time.Time{}
}

// crash returns the output of a service's command, whose code is 0 if it would stay up.
func (s *Server) crash(v *service) Output {
	// The plan has only commands that parse.
	command, _ := v.used.Arguments()
	if len(command) == 0 {
		return Output{}
	}
	if output, ok := s.options.Workload.Exec(command); ok {
		return output
	}
	return Output{}
}

func (s *Server) start(v *service, t *task) {
	v.used = v.planned
	if v.state == active {
		s.finish(t, "Service %q already started.")
		return
	}
	if _, err := s.owner(v.used.Context); err != nil {
		s.enter(v, inactive, "")
		s.records.fail(t, err.Error())
		return
	}
	s.enter(v, active, "")
	v.starts++
	v.starting, v.due = t, s.now().Add(okayDelay)
	output := s.crash(v)
	if output.Code == 0 {
		return
	}
	lines := strings.Split(strings.TrimSuffix(output.Stdout+output.Stderr, "\n"), "\n")
	const shown = 20
	if len(lines) > shown {
		lines = append([]string{"(...)"}, lines[len(lines)-shown:]...)
	}
	s.records.log(t, "INFO", "Most recent service output:\n    "+strings.Join(lines, "\n    "))
	s.exit(v, output.Code)
}

// exit handles the failure of a service's process.
func (s *Server) exit(v *service, code int) {
	action := cmp.Or(v.used.OnFailure, "restart")
	s.enter(v, exited, fmt.Sprintf("service start attempt: exited quickly with code %d, will %s", code, action))
	s.react(v, action)
}

// react takes an on-failure or on-check-failure action.
func (s *Server) react(v *service, action string) {
	switch {
	case strings.HasSuffix(action, "shutdown"):
		s.exiting, s.news = true, true
	case action == "restart" && v.state != backoff:
		s.enter(v, backoff, "")
		v.due = s.now().Add(v.used.BackoffDelay.Or(500 * time.Millisecond))
	}
}

// retryServices ends the back-offs that are due. A command that would fail again stays in back-off, with no timer.
func (s *Server) retryServices() {
	for _, v := range s.services {
		if v.state == backoff && !v.due.After(s.now()) && s.crash(v).Code == 0 {
			s.enter(v, active, "")
			v.starts++
		}
	}
}

func (s *Server) stop(v *service, t *task) {
	var remark string
	switch {
	case v.used.Service == nil:
		remark = "Service %q has never been started."
	case v.state == inactive:
		remark = "Service %q already stopped."
	case v.state == exited:
		remark = "Service %q had already exited."
	}
	if v.state != inactive {
		s.enter(v, inactive, fmt.Sprintf("service start attempt: stopped before the %s okay delay", okayDelay))
	}
	s.finish(t, remark)
}

// finish ends a task well. The remark, if any, is logged with the service's name in it.
func (s *Server) finish(t *task, remark string) {
	if remark != "" {
		s.records.log(t, "INFO", fmt.Sprintf(remark, t.service))
	}
	s.records.setStatus(t, done)
}

var signals = strings.Fields(`SIGABRT SIGALRM SIGBUS SIGCHLD SIGCONT SIGFPE SIGHUP SIGILL SIGINT SIGIO SIGKILL SIGPIPE
	SIGPROF SIGPWR SIGQUIT SIGSEGV SIGSTKFLT SIGSTOP SIGSYS SIGTERM SIGTRAP SIGTSTP SIGTTIN SIGTTOU SIGURG SIGUSR1
	SIGUSR2 SIGVTALRM SIGWINCH SIGXCPU SIGXFSZ`)

// signal sends a signal. A program may handle any but SIGKILL, and is taken to live on.
func (s *Server) signal(v *service, name string) error {
	switch {
	case v == nil || v.state != active:
		return errors.New("service is not running")
	case !slices.Contains(signals, name):
		return fmt.Errorf("invalid signal name %q", name)
	case name == "SIGKILL":
		s.exit(v, 128+9)
	}
	return nil
}
