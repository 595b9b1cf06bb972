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

const (
	processFlag = "--process"
	// leader is the alias of the replica that holds the lease.
	leader = "leader"
)

// Replicated is a [Subject] that has [Offer.Aliases].
type Replicated interface {
	// ProcessesOf returns the processes that an alias stands for now.
	ProcessesOf(alias string) []string
}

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

// processesOf returns those that a name stands for now.
func (t Target) processesOf(name string) []string {
	if t.Offer == nil || slices.Contains(t.Offer.Processes, name) {
		return []string{name}
	}
	if replicated, ok := t.Subject.(Replicated); ok && slices.Contains(t.Offer.Aliases, name) {
		return replicated.ProcessesOf(name)
	}
	return nil
}

// aimAt has the fault strike only the processes of a name, unless that is empty.
func (s *striker) aimAt(name string) error {
	if name == "" {
		return nil
	}
	s.process, s.aimed = name, s.processesOf(name)
	switch {
	case len(s.aimed) == 1:
		s.process = s.aimed[0]
	case len(s.aimed) > 1:
	case slices.Contains(s.Offer.Aliases, name):
		return errors.New("no replica leads just now")
	default:
		return errors.New(document.Unknown("process", name, slices.Concat(s.Offer.Processes, s.Offer.Aliases)))
	}
	return nil
}

// isAimedAmongSeveral is false where the process that is aimed at is the whole subject.
func (s *striker) isAimedAmongSeveral() bool {
	return s.process != "" && (s.Offer == nil || len(s.Offer.Processes) > 1)
}

// hitsSubject reports whether a request or a watch is the subject's, and of the process that is aimed at.
func (s *striker) hitsSubject(by sim.Identity) bool {
	return by.Role == sim.Subject && (!s.isAimedAmongSeveral() || slices.Contains(s.aimed, by.Name))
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
		for _, process := range s.aimed {
			restarter.RestartProcess(process, down)
		}
	} else {
		s.Subject.Restart(down)
	}
}
