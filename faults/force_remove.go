package faults

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// Remover is a [Subject] that has applications.
type Remover interface {
	Applications() []string
	// ForceRemove removes an application at once, whatever is left of it in the cluster.
	ForceRemove(by sim.Identity, application string) error
}

var forceRemove = Fault{
	Name:    "force-remove",
	Usage:   "[APP|pod/NAME]",
	Summary: "An application is removed as by --force --no-wait, or a pod is deleted with no grace period",
	parse: func(args []string) (plan, error) {
		args, err := parseFlags(args, 1, nil)
		if err != nil || len(args) == 0 {
			return forceRemovePlan(""), err
		}
		if what, _, named := strings.Cut(args[0], "/"); named && kind.Named(what) != kind.Pod {
			return nil, fmt.Errorf("%q is neither an application nor pod/NAME", args[0])
		}
		return forceRemovePlan(args[0]), nil
	},
}

type forceRemovePlan string

func (p forceRemovePlan) resolve(t Target, pick *sim.Rand) plan {
	if p != "" {
		return p
	}
	var applications, pods []string
	if remover, ok := t.Subject.(Remover); ok {
		applications = remover.Applications()
	}
	for _, pod := range t.Cluster.World().Objects().List(kind.Pod) {
		if pod.GetNamespace() == t.Namespace {
			pods = append(pods, "pod/"+pod.GetName())
		}
	}
	switch {
	case len(pods) > 0 && (len(applications) == 0 || pick.Percent(70)):
		return forceRemovePlan(oneOf(pick, pods...))
	case len(applications) > 0:
		return forceRemovePlan(oneOf(pick, applications...))
	}
	return p
}

func (p forceRemovePlan) args() []string { return nonEmpty(string(p)) }

func (p forceRemovePlan) inject(s *striker) error {
	_, name, isPod := strings.Cut(string(p), "/")
	if isPod {
		return forceRemovePod(s, name)
	}
	remover, ok := s.Subject.(Remover)
	switch {
	case p == "":
		return errors.New("there is no application and no pod")
	case !ok || !slices.Contains(remover.Applications(), string(p)):
		return fmt.Errorf("there is no application %s", p)
	}
	s.strike("%s is removed by force", p)
	return remover.ForceRemove(s.who, string(p))
}

func forceRemovePod(s *striker, name string) error {
	pod := s.world.Objects().Get(sim.Key{Kind: kind.Pod, Namespace: s.Namespace, Name: name})
	if pod == nil {
		return fmt.Errorf("there is no pod %s", name)
	}
	s.strike("pod/%s is deleted with no grace period", name)
	request := sim.Deletion(pod)
	request.Delete.GracePeriodSeconds = new(int64)
	_, err := s.world.Do(s.who, request)
	return err
}
