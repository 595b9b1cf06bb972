package faults

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/kind"
)

var controllerLag = Fault{
	Name:    "controller-lag",
	Usage:   "[DURATION] [--of RESOURCE]",
	Summary: "The caches of Kubernetes' workload controllers lag",
	parse:   parseControllerLag,
	needs: func(o Offer) error {
		if o.RealControllers {
			return errors.New("faults do not reach the real cluster's controllers")
		}
		return nil
	},
}

// cachedKinds are those that the workload controllers act on.
var cachedKinds = kind.Set{
	kind.Pod, kind.Claim, kind.StatefulSet, kind.ControllerRevision, kind.Deployment, kind.ReplicaSet, kind.Job,
	kind.CronJob, kind.Service, kind.EndpointSlice, kind.DisruptionBudget,
}

type lagPlan struct {
	length time.Duration
	// of is the one kind that is far behind. If it is nil, each may be.
	of *kind.Kind
}

func parseControllerLag(args []string) (plan, error) {
	var resource string
	args, err := parseFlags(args, 1, func(flags *pflag.FlagSet) { flags.StringVar(&resource, "of", "", "") })
	if err != nil {
		return nil, err
	}
	p := lagPlan{of: kind.Named(resource)}
	if resource != "" && !slices.Contains(cachedKinds, p.of) {
		var names []string
		for _, k := range cachedKinds {
			names = append(names, k.Resource)
		}
		return nil, fmt.Errorf("--of: %s", document.Unknown("cache", resource, names))
	}
	p.length, err = parseLength(args)
	return p, err
}

func (p lagPlan) resolve(_ Target, pick *sim.Rand) plan {
	if p.length == 0 {
		p.length = pickLength(pick)
	}
	return p
}

func (p lagPlan) args() []string {
	if p.of == nil {
		return lengthArgs(p.length)
	}
	return append(lengthArgs(p.length), "--of", p.of.Resource)
}

func (p lagPlan) inject(s *striker) error {
	// No kind is quite current. That slows a controller which makes again and again what the garbage collector deletes.
	delays := map[*kind.Kind]time.Duration{}
	for _, k := range cachedKinds {
		switch {
		case k == p.of:
			delays[k] = p.length
		case p.of == nil && s.rand.Percent(50):
			delays[k] = s.rand.Between(p.length/2, p.length)
		default:
			delays[k] = s.rand.Between(p.length/20, p.length/10)
		}
	}
	end := s.world.Now() + p.length
	s.world.ExtendFaults(p.length)
	s.world.After(p.length, s.Cluster.LagControllers(func(k *kind.Kind) time.Duration {
		delay := min(delays[k], end-s.world.Now())
		if delay > 0 {
			s.strikeOnce("the caches of the cluster's controllers fall behind")
		}
		return delay
	}))
	return nil
}
