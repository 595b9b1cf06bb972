package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
	"github.com/squall/squall/sim/internal/network"
	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/sim/secret"
)

var errNodeDown = errors.New("the node is down")

// Pods is what a host's programs can call besides the API server. Its methods are for the world's own goroutine.
type Pods struct {
	host     *Host
	cluster  *cluster.Cluster
	router   *network.Router
	standIns []StandIn
	// namespace is where the programs are taken to run, for short DNS names.
	namespace string

	// lives holds the latest of each container, and outside the servers that have been called.
	lives   map[lifeKey]*Container
	outside map[string]*Container
	disks   map[string]*storage
	// used says which of the standIns have had a container, or a call.
	used []bool
	gaps sync.Map
}

type lifeKey struct {
	pod       types.UID
	container string
}

// OpenPods lets the programs call the pods of a cluster that has none yet. It comes after [Host.Enter].
func (h *Host) OpenPods(c *cluster.Cluster, namespace string, standIns []StandIn) *Pods {
	h.pods = &Pods{
		host: h, cluster: c, router: network.NewRouter(h.world.Objects()), standIns: standIns, namespace: namespace,
		lives: map[lifeKey]*Container{}, outside: map[string]*Container{}, disks: map[string]*storage{},
		used: make([]bool, len(standIns)),
	}
	c.WatchContainers(h.pods.start)
	return h.pods
}

// Running returns a pod's container of this name, or nil if it does not run.
func (n *Pods) Running(pod types.UID, name string) *Container {
	if c := n.lives[lifeKey{pod, name}]; c != nil && c.runs() {
		return c
	}
	return nil
}

// Used reports whether the stand-in of this index has had a container or, for a Host, a call.
func (n *Pods) Used(standIn int) bool { return n.used[standIn] }

// Gaps names the calls that nothing has answered.
func (n *Pods) Gaps() (gaps []string) {
	for what := range n.gaps.Range {
		gaps = append(gaps, what.(string))
	}
	slices.Sort(gaps)
	return gaps
}

// gap may be called from any goroutine. It returns the error that the caller is to get.
func (n *Pods) gap(format string, args ...any) error {
	what := secret.Mask("", fmt.Sprintf(format, args...))
	// Not by a note, which the caller's log line could overtake.
	n.gaps.Store(what, true)
	return errors.New("squall: " + what + " (a gap in the simulation, and no bug of the controller)")
}

func (n *Pods) start(pod *corev1.Pod, spec *corev1.Container, address string) (cluster.Program, func(bool)) {
	pod = kind.ShallowCopy(pod)
	pod.Status.PodIP, pod.Status.PodIPs = address, []corev1.PodIP{{IP: address}}
	key := lifeKey{pod.UID, spec.Name}
	c := &Container{pods: n, pod: pod, spec: spec, before: n.lives[key], mounts: n.mountsOf(pod, spec)}
	if c.before != nil {
		c.before.before = nil
	}
	n.lives[key] = c
	end := n.animate(c, pod.Name+"/"+spec.Name, func(s *StandIn) bool { return s.fits(pod, spec) })
	if s := c.standInWith(func(s *StandIn) bool { return s.Run != nil }); s != nil {
		return c.program(s), end
	}
	return nil, end
}

// animate gives a container its stand-ins, and a process for them.
func (n *Pods) animate(c *Container, name string, fits func(*StandIn) bool) (end func(withNode bool)) {
	for i := range n.standIns {
		if fits(&n.standIns[i]) {
			c.standIns, n.used[i] = append(c.standIns, &n.standIns[i]), true
		}
	}
	p := &process{Program: Program{Name: name}, host: n.host, container: c, begin: func() {}}
	p.slot, p.candidacies = &slot{Program: p.Program, process: p}, map[sim.Key]*candidacy{}
	ctx, cancel := context.WithCancelCause(context.WithValue(context.Background(), processKey{}, p))
	c.ctx, c.process, p.ctx = ctx, p, ctx
	if len(c.standIns) > 0 {
		p.actor = n.host.world.Go(sim.Identity{Name: name, Role: sim.Workload}, func(a *sim.Actor) error {
			for {
				a.Wait()
			}
		})
		p.actor.OnExit(func(error) { cancel(nil) })
	}
	return func(withNode bool) {
		if withNode {
			cancel(errNodeDown)
		}
		cancel(nil)
		if p.actor != nil {
			p.actor.Kill(nil)
		}
	}
}

// server returns the stand-in for a host outside the cluster, or nil.
func (n *Pods) server(host string) *Container {
	fits := func(s *StandIn) bool { return s.Host != "" && strings.EqualFold(s.Host, host) }
	if n.outside[host] == nil {
		n.outside[host] = &Container{pods: n, spec: &corev1.Container{Name: host}}
		n.animate(n.outside[host], host, fits)
	}
	if len(n.outside[host].standIns) == 0 {
		return nil
	}
	return n.outside[host]
}

// publish may be called from any goroutine.
func (p *process) publish(contact sim.Contact) {
	p.host.note(func() {
		if p.actor.Alive() {
			p.host.world.Publish(p.actor.Identity(), contact)
		}
	})
}
