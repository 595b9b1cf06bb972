package faults

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
)

const (
	// nodeNoticed is when the cluster has marked a silent node, and podsCollected how long its pods outlast its Node.
	nodeNoticed   = 55 * time.Second
	podsCollected = time.Minute
)

var nodeLoss = Fault{
	Name:    "node-loss",
	Usage:   "[NODE] [--deleted-after DURATION]",
	Summary: "A node goes away; its pods are evicted, or fail when it is deleted, and start elsewhere",
	parse: func(args []string) (plan, error) {
		var p nodeLossPlan
		var after string
		args, err := parseFlags(args, 1, func(f *pflag.FlagSet) { f.StringVar(&after, "deleted-after", "", "") })
		if err != nil {
			return nil, err
		}
		if len(args) > 0 {
			p.node = args[0]
		}
		p.deletedAfter, err = parseLength(nonEmpty(after))
		return p, err
	},
}

type nodeLossPlan struct {
	node string
	// deletedAfter is 0 for a Node that is deleted soon after it is marked.
	deletedAfter time.Duration
}

// resolve has half of the nodes that it picks outlast their pods' default toleration, which is five minutes.
func (p nodeLossPlan) resolve(t Target, pick *sim.Rand) plan {
	if nodes := t.Cluster.Nodes(); p.node == "" && len(nodes) > 0 {
		p.node = oneOf(pick, nodes...)
		if p.deletedAfter == 0 && pick.Percent(50) {
			p.deletedAfter = oneOf[time.Duration](pick, 7, 10) * time.Minute
		}
	}
	return p
}

func (p nodeLossPlan) args() []string {
	if p.deletedAfter == 0 {
		return nonEmpty(p.node)
	}
	return slices.Concat(nonEmpty(p.node), []string{"--deleted-after"}, lengthArgs(p.deletedAfter))
}

// inject plays the cloud's part too: in time the node is deleted, and is replaced.
func (p nodeLossPlan) inject(s *striker) error {
	if p.node == "" {
		return errors.New("no node is running")
	}
	if !slices.Contains(s.Cluster.Nodes(), p.node) {
		return fmt.Errorf("there is no running node %s", p.node)
	}
	s.strike("%s stops answering", p.node)
	deleted := cmp.Or(p.deletedAfter, nodeNoticed+s.rand.Between(time.Second, time.Minute))
	replaced := s.rand.Between(10*time.Second, 2*time.Minute)
	s.world.ExtendFaults(max(deleted+podsCollected, replaced))
	s.world.After(deleted, func() {
		if node := sim.Lookup[*corev1.Node](s.world.Objects(), "", p.node); node != nil {
			s.mustDo(sim.Deletion(node))
		}
	})
	s.world.After(replaced, func() {
		if err := s.Cluster.AddNode(); err != nil {
			s.world.Halt(err)
		}
	})
	return s.Cluster.PowerOff(p.node)
}
