package faults

import (
	"regexp"
	"time"

	"github.com/squall/squall/sim"
)

// HookRunner is a [Subject] whose units have agents that run hooks.
type HookRunner interface {
	// OnHook has f called as each hook begins. f must not block.
	OnHook(f func(Hook))
}

// Hook is one run of a hook.
type Hook struct {
	Unit, Name string
	// Agent returns the pod and the container in which it is running, and false once it has ended.
	Agent func() (pod sim.Key, container string, running bool)
}

var hookKill = Fault{
	Name:    "hook-kill",
	Usage:   "[UNIT]",
	Summary: "A unit's agent dies in the middle of a hook",
	needs:   needsHooks,
	parse: func(args []string) (plan, error) {
		args, err := parseFlags(args, 1, nil)
		if err != nil || len(args) == 0 {
			return hookKillPlan(""), err
		}
		return hookKillPlan(args[0]), checkUnit(args[0])
	},
}

var unitName = regexp.MustCompile(`^[a-z][a-z0-9-]*/\d+$`)

// longestHook is about how long a hook takes at most. A shorter one may end before its turn, and the next is tried.
const longestHook = 1500 * time.Millisecond

// hookKillPlan names a unit, or is empty for any.
type hookKillPlan string

func (p hookKillPlan) resolve(Target, *sim.Rand) plan { return p }

func (p hookKillPlan) args() []string { return nonEmpty(string(p)) }

func (p hookKillPlan) inject(s *striker) error {
	runner, ok := s.Subject.(HookRunner)
	if !ok {
		return errNoHooks
	}
	runner.OnHook(func(hook Hook) {
		if s.struck || (p != "" && hook.Unit != string(p)) {
			return
		}
		s.world.After(s.rand.Between(0, longestHook), func() {
			pod, container, running := hook.Agent()
			if running && !s.struck && s.Cluster.KillContainer(pod, container) {
				s.strike("the agent of %s dies in the %s hook", hook.Unit, hook.Name)
			}
		})
	})
	return nil
}
