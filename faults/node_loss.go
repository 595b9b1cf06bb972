package faults

import (
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

var nodeLoss = Fault{
	Name:    "node-loss",
	Usage:   "[NODE]",
	Summary: "A node goes away; its pods are evicted and start elsewhere",
	parse: func(args []string) (plan, error) {
		args, err := parseFlags(args, 1, nil)
		if err != nil || len(args) == 0 {
			return nodeLossPlan(""), err
		}
		return nodeLossPlan(args[0]), nil
	},
}

type nodeLossPlan string

func (p nodeLossPlan) resolve(t Target, pick *sim.Rand) plan {
	if nodes := t.Cluster.Nodes(); p == "" && len(nodes) > 0 {
		return nodeLossPlan(oneOf(pick, nodes...))
	}
	return p
}

func (p nodeLossPlan) args() []string { return nonEmpty(string(p)) }

// inject plays the cloud's part too: the node is found dead, is deleted, and in time is replaced.
func (p nodeLossPlan) inject(s *striker) error {
	name := string(p)
	if name == "" {
		return errors.New("no node is running")
	}
	if !slices.Contains(s.Cluster.Nodes(), name) {
		return fmt.Errorf("there is no running node %s", name)
	}
	s.strike("%s stops answering", name)
	noticed := s.rand.Between(5*time.Second, 50*time.Second)
	deleted, replaced := noticed+s.rand.Between(time.Second, time.Minute), s.rand.Between(10*time.Second, 2*time.Minute)
	s.world.ExtendFaults(max(deleted, replaced))
	withNode := func(change func(*corev1.Node) sim.Request) func() {
		return func() {
			if node := sim.Lookup[*corev1.Node](s.world.Objects(), "", name); node != nil {
				s.mustDo(change(kind.ShallowCopy(node)))
			}
		}
	}
	s.world.After(noticed, withNode(func(node *corev1.Node) sim.Request {
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, Reason: "NodeStatusUnknown"}}
		r := sim.Write(sim.VerbUpdate, node)
		r.Subresource = "status"
		return r
	}))
	s.world.After(deleted, withNode(func(node *corev1.Node) sim.Request { return sim.Deletion(node) }))
	s.world.After(replaced, func() {
		if err := s.Cluster.AddNode(); err != nil {
			s.world.Halt(err)
		}
	})
	return s.Cluster.PowerOff(name)
}
