package faults

import (
	"errors"
	"slices"
	"strings"

	"github.com/squall/squall/sim"
)

var containerRestart = Fault{
	Name:    "container-restart",
	Usage:   "[UNIT] [CONTAINER]",
	Summary: "One container of a unit restarts. A workload loses its Pebble plan and its files",
	needs:   needsHooks,
	parse: func(args []string) (plan, error) {
		var p containerRestartPlan
		args, err := parseUnitAndOne(args, &p.unit)
		if len(args) == 1 {
			p.container = strings.ReplaceAll(args[0], "_", "-")
		}
		return p, err
	},
}

type containerRestartPlan struct{ unit, container string }

// resolve mostly picks a workload, since other faults restart the agent.
func (p containerRestartPlan) resolve(t Target, pick *sim.Rand) plan {
	candidates := unitContainers(t, p.unit, p.container)
	workloads := slices.DeleteFunc(slices.Clone(candidates), func(c unitContainer) bool { return !c.isWorkload })
	if len(workloads) > 0 && pick.Percent(60) {
		candidates = workloads
	}
	if len(candidates) == 0 {
		return p
	}
	picked := oneOf(pick, candidates...)
	return containerRestartPlan{picked.unit, picked.name}
}

func (p containerRestartPlan) args() []string {
	return append(nonEmpty(p.unit), nonEmpty(p.container)...)
}

func (p containerRestartPlan) inject(s *striker) error {
	for _, c := range unitContainers(s.Target, p.unit, p.container) {
		if s.Cluster.KillContainer(c.pod, c.name) {
			s.strike("container %s of %s is killed", c.name, c.unit)
			return nil
		}
	}
	return errors.New("no such container of a sidecar unit is running")
}
