package hosted

import (
	"github.com/squall/squall/properties/internal/campaign"
	"github.com/squall/squall/properties/internal/invariant"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/host"
)

// Supervise plays the run with a host for the programs: in a bubble, or beside real controllers in real time.
func (h *instance) Supervise(c play.Case, backend play.Backend, run func(play.Backend)) *play.Failure {
	s := h.subject
	h.turn.take()
	defer h.turn.end()
	if s.around != nil {
		defer s.around(c)()
	}
	restore, err := host.RedirectKubeconfig()
	if err != nil {
		run(play.Backend{NewWorld: func(sim.Options) (*sim.World, error) { return nil, err }})
		return nil
	}
	defer restore()
	h.previous = s.startsPrevious(c.Steps)
	h.inRealTime = backend.IsReal() && s.settings.Backend == campaign.ControlPlane
	with := func(programs *host.Host) {
		defer h.close()
		h.host = programs
		run(play.Backend{NewWorld: func(o sim.Options) (*sim.World, error) { return backend.Open(programs.Options(o)) }})
	}
	if h.inRealTime {
		host.InRealTime(s.RealQuiet, with)
		h.countGoroutines(func(check *judge.Check) { check.Skip("the controller runs in real time") })
		return nil
	}
	trouble := host.InBubble(s.t, c.Seed, s.Stall, with)
	if trouble == nil {
		h.countGoroutines((*judge.Check).Held)
	}
	if trouble != nil && trouble.Abandoned {
		s.abandoned.Store(true)
	}
	return s.failureOf(trouble)
}

// countGoroutines counts a run for the invariants that only its end can judge.
func (h *instance) countGoroutines(count func(*judge.Check)) {
	for _, i := range []judge.Invariant{noDeadlock(nil), noSockets} {
		if h.judge != nil && h.subject.checks(i.Name) {
			count(h.judge.Check(i))
		}
	}
}

// failureOf returns what is wrong with the programs' goroutines as a breach of an invariant, or nil.
func (s *Subject) failureOf(trouble *host.Trouble) *play.Failure {
	if trouble == nil {
		return nil
	}
	broken := map[host.Ailment]judge.Invariant{
		host.Deadlock: noDeadlock(nil), host.HotLoop: noHotLoop(), host.Socket: noSockets, host.Leak: invariant.NoLeaks(),
	}[trouble.Ailment]
	if !trouble.Abandoned && !s.checks(broken.Name) {
		return nil
	}
	return &play.Failure{
		Invariant: broken, Abandoned: trouble.Abandoned,
		Breach: judge.Breach{Kind: string(trouble.Ailment), Message: trouble.Message, Stack: trouble.Stack},
	}
}
