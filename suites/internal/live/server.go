// Package live stands in for the juju command: it keeps models between calls, and gives verdicts on them.
package live

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/model"
	"github.com/squall/squall/properties/juju"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/suites/internal/blame"
	"github.com/squall/squall/suites/internal/wire"
)

const (
	// callTime is what any call takes, as a real one does. Without it a loop that never sleeps would never end.
	callTime = 300 * time.Millisecond
	// A caller that has no plugin sleeps unseen. Its looks at the status let more and more time pass, between these.
	firstLook, longestLook = 5 * time.Second, time.Minute
	longestSleep           = 30 * 24 * time.Hour
)

// Options say how a server's models run.
type Options struct {
	Controller juju.ControllerOptions
	Setup      blame.Setup
	// Out is the folder that failures are saved in.
	Out string
	// OnlyCharms has the violations whose cause is Juju fail nothing.
	OnlyCharms bool
	// Alone says that no plugin tells the server of tests and of sleeps.
	Alone bool
	// Flags are those that it was started with, as a client gives them.
	Flags []string
}

// Server is not safe for concurrent use, except for [Server.Tidy].
type Server struct {
	options    Options
	controller *juju.Controller
	// models are in the order in which they were added. ended holds those destroyed since the last verdict.
	models, ended []*hosted
	current       string
	clouds        clouds
	packed        packed

	clock, look time.Duration
	test        test
	// added counts the models of each module, in this run.
	added map[string]int
	tally tally
	// notices are for the caller of the present command. warned holds all that have been given.
	notices strings.Builder
	warned  []string
	stopped bool
}

// test is the one that is running.
type test struct {
	module, name string
	run          int
}

// New returns a server that has no models.
func New(o Options) (*Server, error) {
	s := &Server{options: o, added: map[string]int{}, tally: newTally(o.Controller.Seed), look: firstLook}
	o.Controller.Release, o.Controller.Inputs.Progress = o.Setup.Model(), &s.notices
	s.warn(o.Setup.Warnings...)
	var err error
	s.controller, err = juju.NewController(o.Controller)
	return s, err
}

// IsOver reports whether the server has been stopped, or is alone and has nothing to keep.
func (s *Server) IsOver() bool {
	return s.stopped || (s.options.Alone && len(s.models) == 0 && s.clouds.isEmpty())
}

// Close ends the models, and the charms' interpreters.
func (s *Server) Close() {
	for _, m := range s.models {
		m.Close()
	}
	s.controller.Close()
}

// Tidy removes the files that stand for packed charms.
func (s *Server) Tidy() { s.packed.remove() }

// Answer carries out a request. The models that it adds are halted when ctx ends.
func (s *Server) Answer(ctx context.Context, r wire.Request) (response wire.Response) {
	defer func() {
		if cause := recover(); cause != nil {
			response = wire.Response{Error: fmt.Sprintf("Squall has failed: %v\n%s", cause, debug.Stack())}
		}
		response.Clock = s.clock.Seconds()
	}()
	var err error
	switch r.Kind {
	case wire.Juju, wire.Kubectl, wire.Charmcraft:
		return s.call(ctx, r)
	case wire.Sleep:
		if r.Seconds > longestSleep.Seconds() {
			return wire.Response{Error: fmt.Sprintf("a sleep of %g s is longer than the limit of 30 days", r.Seconds)}
		}
		s.pass(time.Duration(math.Ceil(r.Seconds*1000)) * time.Millisecond)
	case wire.Begin:
		err = s.begin(ctx, test{r.Module, r.Test, r.Run})
	case wire.Verdict:
		response, err = s.verdict(ctx, r.Failure, r.Compare)
	case wire.Address:
		for _, m := range s.models {
			if owner := m.Owner(r.Host, m.name); owner != "" {
				response.Owner = owner
			}
		}
	case wire.Stop:
		response, err = s.stop(ctx)
	default:
		err = fmt.Errorf("there is no request of the kind %q", r.Kind)
	}
	if err != nil {
		response.Error = err.Error()
	}
	return response
}

// pass lets time go by in every model.
func (s *Server) pass(d time.Duration) {
	s.clock += max(d, 0)
	for _, m := range s.models {
		m.Wait(d)
	}
}

func (s *Server) begin(ctx context.Context, next test) (err error) {
	if next.run != s.test.run {
		err = s.retireAll(ctx)
		clear(s.added)
		s.clouds = clouds{}
	}
	s.test = next
	return err
}

// call runs one of the programs.
func (s *Server) call(ctx context.Context, r wire.Request) wire.Response {
	var reply model.Reply
	err := s.widen(r)
	switch {
	case err != nil:
	case r.Kind == wire.Juju:
		reply, err = s.juju(ctx, r)
	case r.Kind == wire.Kubectl:
		reply, err = s.kubectl(r)
	default:
		reply, err = s.charmcraft(r)
	}
	s.pass(callTime)
	s.gatherNotices()
	var response wire.Response
	var lack model.Lack
	if err != nil {
		reply.Stderr, reply.Code = reply.Stderr+"ERROR "+report.Printable(err.Error())+"\n", 1
	}
	switch {
	case errors.As(err, &lack):
		if response.Lack = string(lack); r.IsProcess {
			s.warned = appendNew(s.warned, "a program that a test ran met what is not modelled: "+response.Lack)
		}
	case errors.As(err, new(usageError)):
		reply.Code = 2
	case errors.As(err, new(juju.Failure)):
		response.Error, reply.Code = err.Error(), 3
	}
	response.Stdout, response.Stderr, response.Code = []byte(reply.Stdout), []byte(s.notices.String()+reply.Stderr), reply.Code
	s.notices.Reset()
	return response
}

// widen takes what a client says of Squall itself.
func (s *Server) widen(r wire.Request) error {
	for _, flag := range r.Flags {
		if !slices.Contains(s.options.Flags, flag) {
			return usageError{fmt.Errorf("the models were started without %s: give it with the first command, or destroy them", flag)}
		}
	}
	if len(r.Charms)+len(r.Assume) == 0 {
		return nil
	}
	return s.controller.Widen(r.Charms, r.Assume)
}

// warn tells the caller once.
func (s *Server) warn(warnings ...string) {
	for _, warning := range warnings {
		if !slices.Contains(s.warned, warning) {
			s.warned = append(s.warned, warning)
			s.notices.WriteString("WARNING squall: " + report.Printable(warning) + "\n")
		}
	}
}

func (s *Server) gatherNotices() {
	for _, m := range s.models {
		s.warn(m.Warnings()...)
		if invariant := m.Broken(); invariant != "" && s.options.Alone {
			s.warn(fmt.Sprintf("%s has broken in the model %s: juju destroy-model reports how", invariant, m.name))
		}
	}
}
