package faults

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/document"
)

const processFlag = "--process"

// ProcessRestarter is a [Subject] of several processes.
type ProcessRestarter interface {
	// RestartProcess is Restart for one process.
	RestartProcess(name string, down time.Duration)
}

// partlyAimable is a plan of which only some can strike one process.
type partlyAimable interface{ checkAimed() error }

// cutProcess takes the flag that every aimable fault has out of its arguments.
func cutProcess(args []string) (process string, rest []string, err error) {
	i := slices.IndexFunc(args, func(arg string) bool { return arg == processFlag || strings.HasPrefix(arg, processFlag+"=") })
	if i < 0 {
		return "", args, nil
	}
	_, process, joined := strings.Cut(args[i], "=")
	end := i + 1
	if !joined && end < len(args) {
		process, end = args[end], end+1
	}
	if process == "" {
		return "", nil, errors.New(processFlag + " needs a name")
	}
	return process, slices.Concat(args[:i], args[end:]), nil
}

func (o Offer) checkProcess(name string) error {
	if name == "" || slices.Contains(o.Processes, name) {
		return nil
	}
	return errors.New(document.Unknown("process", name, o.Processes))
}

// isAimedAmongSeveral is false where the process that is aimed at is the whole subject.
func (s *striker) isAimedAmongSeveral() bool {
	return s.process != "" && (s.Offer == nil || len(s.Offer.Processes) > 1)
}

// hitsSubject reports whether a request or a watch is the subject's, and of the process that is aimed at.
func (s *striker) hitsSubject(by sim.Identity) bool {
	return by.Role == sim.Subject && (!s.isAimedAmongSeveral() || by.Name == s.process)
}

func (s *striker) isWork(call sim.Call) bool {
	if s.Offer == nil {
		return Offer{Processes: []string{s.victim()}}.IsWork(call)
	}
	return s.Offer.IsWork(call)
}

// spares reports whether a fault that would strike anyone's request is aimed at someone else.
func (s *striker) spares(by sim.Identity) bool { return s.process != "" && !s.hitsSubject(by) }

// victim names what is struck, for the trace.
func (s *striker) victim() string { return cmp.Or(s.process, "the subject") }

func (s *striker) restart(down time.Duration) {
	if restarter, ok := s.Subject.(ProcessRestarter); ok && s.isAimedAmongSeveral() {
		restarter.RestartProcess(s.process, down)
	} else {
		s.Subject.Restart(down)
	}
}
