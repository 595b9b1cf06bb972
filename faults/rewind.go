package faults

import (
	"strconv"
	"time"

	"github.com/squall/squall/sim"
)

var rewind = Fault{
	Name:    "rewind",
	Usage:   "[DURATION]",
	Summary: "The subject restarts against an API server that is behind, and sees the past again for a while",
	Aimable: true,
	needs:   needsProcess,
	parse: timed(func(s *striker, length time.Duration) {
		changes := 1 + s.rand.IntN(oneOf(s.rand, 5, 30, 200))
		// The past does most harm where it holds an object's predecessor, on its way out.
		if replaced := s.world.Replacements(); len(replaced) > 0 && s.rand.Percent(60) {
			changes = max(1, oneOf(s.rand, replaced...)+2-s.rand.IntN(5))
		}
		version, down := s.world.VersionBefore(changes), s.rand.Between(0, time.Second)
		s.strike("%s restarts against a server that is up to %d changes behind", s.victim(), changes)
		s.restart(down)

		end := s.world.Now() + down + length
		s.lag(down+length, func(*sim.Watch) time.Duration { return end })
		s.intercept(down+length, func(call sim.Call, next func(sim.Call) (sim.Response, error)) (sim.Response, error) {
			if !s.hitsRead(call) {
				return next(call)
			}
			if needed, err := strconv.ParseUint(call.ResourceVersion, 10, 64); err == nil && needed > version {
				return sim.Response{}, sim.VersionTooLarge(needed, version)
			}
			return s.world.ReadAt(version, call.Request)
		})
	}),
}
