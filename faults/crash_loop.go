package faults

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/argument"
	"github.com/squall/squall/sim/kind"
)

var crashLoop = Fault{
	Name:    "crash-loop",
	Usage:   "[APP|WORKLOAD] [DURATION] [--hang]",
	Summary: "Containers exit or fail their probes, and restart with the kubelet's back-off",
	parse: func(args []string) (plan, error) {
		var p crashLoopPlan
		args, err := parseFlags(args, 2, func(f *pflag.FlagSet) { f.BoolVar(&p.hang, "hang", false, "") })
		if err != nil {
			return nil, err
		}
		if len(args) == 2 || (len(args) == 1 && !strings.ContainsAny(args[0][:min(1, len(args[0]))], "0123456789")) {
			p.workload, args = args[0], args[1:]
		}
		if kindName, _, named := strings.Cut(p.workload, "/"); named {
			if _, err := argument.Kind(kindName); err != nil {
				return nil, err
			}
		}
		p.length, err = parseLength(args)
		return p, err
	},
}

// crashLoopPlan names a workload as NAME or KIND/NAME. An application's workload has its name.
type crashLoopPlan struct {
	workload string
	length   time.Duration
	// hang has the containers hang, so that their probes time out. Otherwise they exit.
	hang bool
}

func (p crashLoopPlan) resolve(t Target, pick *sim.Rand) plan {
	objects := t.Cluster.World().Objects()
	var workloads []string
	for _, pod := range objects.List(kind.Pod) {
		workloads = append(workloads, topOwner(objects, pod).Name)
	}
	slices.Sort(workloads)
	open := p == crashLoopPlan{}
	if p.workload == "" && len(workloads) > 0 {
		p.workload = oneOf(pick, slices.Compact(workloads)...)
	}
	if p.length == 0 {
		p.length = pickLength(pick)
	}
	probed := func(pod *corev1.Pod) bool {
		return topOwner(objects, pod).Name == p.workload && slices.ContainsFunc(pod.Spec.Containers, failsWithin(p.length))
	}
	if open && slices.ContainsFunc(sim.Only[*corev1.Pod](objects.List(kind.Pod)), probed) {
		p.hang = pick.Percent(50)
	}
	return p
}

// failsWithin selects the containers that have a probe which would notice a hang of some length.
func failsWithin(length time.Duration) func(corev1.Container) bool {
	return func(c corev1.Container) bool {
		return slices.ContainsFunc([]*corev1.Probe{c.LivenessProbe, c.ReadinessProbe}, func(p *corev1.Probe) bool {
			return p != nil && float64(p.PeriodSeconds)*float64(p.FailureThreshold) <= length.Seconds()
		})
	}
}

func (p crashLoopPlan) args() []string {
	args := append(nonEmpty(p.workload), lengthArgs(p.length)...)
	if p.hang {
		args = append(args, "--hang")
	}
	return args
}

func (p crashLoopPlan) inject(s *striker) error {
	if p.workload == "" {
		return errors.New("no pod is running")
	}
	var wantedKind *kind.Kind
	name := p.workload
	if kindName, rest, named := strings.Cut(name, "/"); named {
		wantedKind, name = kind.Named(kindName), rest
	}
	s.world.ExtendFaults(p.length)
	of := func(pod *corev1.Pod) bool {
		owner := topOwner(s.world.Objects(), pod)
		return (owner.Name == name && (wantedKind == nil || wantedKind == owner.Kind)) || (wantedKind == kind.Pod && pod.Name == name)
	}
	if p.hang {
		s.Cluster.StallProbes(of, p.length, func(pod, container, probe string, retry time.Duration) {
			s.world.ExtendFaults(retry)
			s.strike("container %s of %s hangs, and fails its %s probe", container, pod, probe)
		})
		return nil
	}
	stop := s.Cluster.CrashContainers(of, func(pod, container string, backoff time.Duration) {
		s.world.ExtendFaults(backoff) // The wait for the next start is the fault's doing too.
		s.strike("container %s of %s exits", container, pod)
	})
	s.world.After(p.length, stop)
	return nil
}

// topOwner returns the workload that a pod is part of, or the pod itself.
func topOwner(objects *sim.Cache, o kind.Object) sim.Key {
	key := sim.KeyOf(o)
	// A workload is at most two owners up. The bound keeps a circle of references from mattering.
	for range 2 {
		ref := metav1.GetControllerOfNoCopy(o)
		if ref == nil || kind.Named(ref.Kind) == nil {
			break
		}
		key = sim.Key{Kind: kind.Named(ref.Kind), Namespace: o.GetNamespace(), Name: ref.Name}
		o = objects.Get(key)
		if o == nil {
			break
		}
	}
	return key
}
