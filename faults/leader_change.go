package faults

import (
	"errors"

	"github.com/squall/squall/sim"
)

var leaderChange = Fault{
	Name:    "leader-change",
	Usage:   "[APP]",
	Summary: "The leader's lease runs out, and another unit may win it",
	needs:   needsHooks,
	parse: func(args []string) (plan, error) {
		args, err := parseFlags(args, 1, nil)
		if len(args) == 0 {
			return leaderChangePlan(""), err
		}
		return leaderChangePlan(args[0]), nil
	},
}

// leaderChangePlan names an application.
type leaderChangePlan string

func (p leaderChangePlan) resolve(t Target, pick *sim.Rand) plan {
	if runner, ok := t.Subject.(CharmRunner); ok && p == "" && len(runner.Applications()) > 0 {
		return leaderChangePlan(oneOf(pick, runner.Applications()...))
	}
	return p
}

func (p leaderChangePlan) args() []string { return nonEmpty(string(p)) }

func (p leaderChangePlan) inject(s *striker) error {
	runner, ok := s.Subject.(CharmRunner)
	if !ok {
		return errNoHooks
	}
	unit, left, lapses := runner.LapseLease(string(p))
	if !lapses {
		return errors.New("no unit is holding such a lease")
	}
	s.world.ExtendFaults(left)
	s.strike("%s cannot renew its lease, which runs out in %s", unit, left)
	return nil
}
