package hosted

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/client-go/rest"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/host"
)

const (
	// mainProgram is that of Setup or Start. leader stands for whichever of its replicas leads.
	mainProgram, leader = "controller", "leader"
	pauseName           = "pause"
	mostReplicas        = 9
)

type startFunc = func(context.Context, *rest.Config) error

// replicaNames returns the processes of the main program. A single one goes by the program's own name.
func (c Config) replicaNames() (names []string) {
	switch {
	case c.Setup == nil && c.Start == nil:
		return nil
	case c.Replicas <= 1:
		return []string{mainProgram}
	}
	for i := range c.Replicas {
		names = append(names, fmt.Sprint(mainProgram, "-", i))
	}
	return names
}

// aliases returns the names that a fault can be aimed at, besides those of the processes.
func (c Config) aliases() (names []string) {
	if c.replicaNames() != nil && c.Others[leader] == nil {
		names = append(names, leader)
	}
	if c.Replicas > 1 {
		names = append(names, mainProgram)
	}
	return names
}

func (c Config) checkPrograms() error {
	hasMain := c.Setup != nil || c.Start != nil
	switch {
	case !hasMain && len(c.Others) == 0:
		return errors.New("a Subject needs Setup or Start")
	case !hasMain && (c.Replicas != 0 || c.Previous != nil || len(c.RBAC) > 0):
		return errors.New("the Subject's Replicas, Previous and RBAC are for the program of Setup or Start, and it has neither")
	case c.Replicas < 0 || c.Replicas > mostReplicas:
		return fmt.Errorf("the Subject's Replicas must be from 0 to %d", mostReplicas)
	case c.ServiceAccount != "" && len(c.RBAC) == 0:
		return errors.New("the Subject's ServiceAccount needs RBAC")
	}
	for _, name := range append(c.replicaNames(), mainProgram) {
		if hasMain && c.Others[name] != nil {
			return fmt.Errorf("the name %q in Others is that of Setup's or Start's program", name)
		}
	}
	return nil
}

// programsOf returns all the processes of a run in which the main program is of some version, by name.
func (s *Subject) programsOf(v Version) ([]host.Program, error) {
	if v.Setup != nil && v.Start != nil {
		return nil, errors.New("a Subject takes Setup or Start, not both: put a second program in Others")
	}
	policy, err := s.readRights(v.RBAC)
	if err != nil {
		return nil, err
	}
	main, home := host.Program{Start: v.Start, UserAgent: mainProgram}, mainProgram+"-system"
	if policy != nil {
		main.Authorizer, home = policy, policy.Namespace()
	}
	if v.Setup != nil {
		main.Start = s.manager(v, policy)
	}
	main.Start = installedIn(home, main.Start)
	byName := map[string]host.Program{}
	for name, start := range s.Others {
		byName[name] = host.Program{Start: installedIn(home, start), UserAgent: name}
	}
	for _, name := range s.replicaNames() {
		byName[name] = main
	}
	var programs []host.Program
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		program := byName[name]
		program.Name = name
		programs = append(programs, program)
	}
	return programs, nil
}

// homeKey leads from a process's context to the namespace that its pod would be in.
type homeKey struct{}

func installedIn(namespace string, start startFunc) startFunc {
	return func(ctx context.Context, config *rest.Config) error {
		return start(context.WithValue(ctx, homeKey{}, namespace), config)
	}
}

var _ interface {
	faults.Replicated
	faults.Suspender
} = (*instance)(nil)

// ProcessesOf implements faults.Replicated.
func (h *instance) ProcessesOf(alias string) []string {
	return slices.DeleteFunc(h.subject.replicaNames(), func(name string) bool { return alias == leader && !h.host.Leads(name) })
}

// Suspend implements faults.Suspender.
func (h *instance) Suspend(process string, length time.Duration) bool {
	return h.host.Suspend(process, length)
}

// noteNoElection warns of replicas that all work at once, since that may not be what the test means.
func (h *instance) noteNoElection(e sim.Event) {
	s := h.subject
	_, settled := e.Fact.(judge.Settled)
	// A fault may have kept them from starting.
	if settled && h.world.FaultsEnd() == 0 && s.Replicas > 1 && !h.previous && !slices.ContainsFunc(s.replicaNames(), h.host.Stands) {
		s.remarks.warn(fmt.Sprintf("the %d replicas hold no election on a Lease, so all of them work at once: "+
			"with Start, switch on the program's own", s.Replicas))
	}
}
