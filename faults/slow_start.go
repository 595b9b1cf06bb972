package faults

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
)

var slowStart = Fault{
	Name:    "slow-start",
	Usage:   "[UNIT] [DURATION]",
	Summary: "The next workload container starts late, so its Pebble is missing for the first hooks",
	needs:   needsHooks,
	parse: func(args []string) (plan, error) {
		var p slowStartPlan
		args, err := parseUnitAndOne(args, &p.unit)
		if err == nil {
			p.length, err = parseLength(args)
		}
		return p, err
	},
}

// slowStartPlan names a unit, or none for any.
type slowStartPlan struct {
	unit   string
	length time.Duration
}

func (p slowStartPlan) resolve(_ Target, pick *sim.Rand) plan {
	if p.length == 0 {
		p.length = pickLength(pick)
	}
	return p
}

func (p slowStartPlan) args() []string { return append(nonEmpty(p.unit), lengthArgs(p.length)...) }

func (p slowStartPlan) inject(s *striker) error {
	runner, ok := s.Subject.(CharmRunner)
	if !ok {
		return errNoHooks
	}
	s.Cluster.DelayStarts(func(pod *corev1.Pod, container string) time.Duration {
		unit, isWorkload := runner.UnitOf(pod, container)
		if s.struck || !isWorkload || (p.unit != "" && unit != p.unit) {
			return 0
		}
		s.world.ExtendFaults(p.length)
		s.strike("container %s of %s starts %s late", container, unit, p.length)
		return p.length
	})
	return nil
}
