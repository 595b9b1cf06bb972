package node

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
)

const (
	// longestExit is how long a container may take to obey SIGTERM.
	longestExit = 5 * time.Second
	// leastGrace is what a container is given after a preStop hook that used up the grace period.
	leastGrace = 2 * time.Second
)

// Trap sets what a program does on SIGTERM, or with nil has it end by itself.
func (r *Runtime) Trap(program *sim.Actor, f func()) {
	if r.traps == nil {
		r.traps = map[*sim.Actor]func(){}
	}
	if _, known := r.traps[program]; !known {
		program.OnExit(func(error) { delete(r.traps, program) })
	}
	r.traps[program] = f
}

// shutdown is the stopping of a pod's containers: for a deletion, a deadline, or the end of its work.
type shutdown struct {
	began, killAt time.Duration
	// exitTakes is the time from SIGTERM to a container's exit, unless they ignore it.
	exitTakes    time.Duration
	ignoresTerm  bool
	pastDeadline bool
}

func (p *podWorker) beginShutdown(pod *corev1.Pod) *shutdown {
	p.stopWaiting()
	s := &shutdown{began: p.now(), killAt: never}
	p.shutdown = s
	grace, slow := gracePeriod(pod), p.node.runtime.SlowStops
	runs := slices.ContainsFunc(p.inits, (*container).running) || slices.ContainsFunc(p.containers, (*container).running)
	switch {
	case grace == 0 || !runs:
	case len(slow) > 0:
		s.ignoresTerm = true
		(*slow[0])(pod)
	default:
		s.exitTakes = p.actor.Rand().Between(0, min(grace, longestExit))
	}
	return s
}

func gracePeriod(pod *corev1.Pod) time.Duration {
	if pod.DeletionGracePeriodSeconds != nil {
		return seconds(*pod.DeletionGracePeriodSeconds)
	}
	return seconds(*pod.Spec.TerminationGracePeriodSeconds)
}

// hurry returns what ends the present wait early, or nil. A process that has ignored SIGTERM may still exit at any time.
func (p *podWorker) hurry() func() {
	if p.shutdown == nil || !p.shutdown.ignoresTerm {
		return nil
	}
	return func() {
		p.shutdown.ignoresTerm = false
		p.wait = hold{}
		p.actor.Wake()
	}
}

// stop ends the containers, and reports whether all have. Sidecars go last, and the last of them first.
func (p *podWorker) stop(pod *corev1.Pod) bool {
	if p.shutdown == nil {
		p.beginShutdown(pod)
	}
	p.shutdown.killAt = min(p.shutdown.killAt, p.now()+gracePeriod(pod))
	stopped := true
	for i, c := range p.containers {
		stopped = c.stop(pod, &pod.Spec.Containers[i], true) && stopped
	}
	for i, c := range slices.Backward(p.inits) {
		stopped = c.stop(pod, &pod.Spec.InitContainers[i], stopped) && stopped
	}
	return stopped
}

// stop runs the preStop hook, sends SIGTERM once it is the container's turn, and kills it when the grace period is over.
func (c *container) stop(pod *corev1.Pod, spec *corev1.Container, itsTurn bool) bool {
	if !c.running() {
		c.giveUp()
		return true
	}
	if c.exit != nil {
		c.end(c.result(*c.exit))
		return true
	}
	p, s := c.pod, c.pod.shutdown
	termAt, killAt := s.began, s.killAt
	if spec.Lifecycle != nil && spec.Lifecycle.PreStop != nil && gracePeriod(pod) > 0 {
		termAt = min(s.began+hookTime(spec.Lifecycle.PreStop), killAt)
		killAt = max(killAt, termAt+leastGrace)
	}
	if c.exitAt == never && p.await(termAt) && itsTurn {
		c.exitAt = min(p.now()+s.exitTakes, killAt)
		trap := p.node.runtime.traps[c.process]
		if c.trapped = trap != nil; c.trapped {
			trap()
		}
	}
	var code int32
	holdsOut := p.node.runtime.traps[c.process] != nil && (c.trapped || c.exitAt == never)
	switch obeys := !s.ignoresTerm && !holdsOut; {
	case obeys && p.due(c.exitAt):
		code = c.codeOnTerm(pod)
	case p.due(killAt):
		code = killedCode
	default:
		if !obeys {
			p.await(killAt)
		}
		return false
	}
	c.kill()
	c.end(c.withCode(code))
	return true
}

// codeOnTerm takes a container that always restarts for a server, which shuts down cleanly. Other work is cut short.
func (c *container) codeOnTerm(pod *corev1.Pod) int32 {
	if c.sidecar() || (!c.init && pod.Spec.RestartPolicy == corev1.RestartPolicyAlways) {
		return 0
	}
	return terminatedCode
}

// giveUp is for a container that was yet to be started.
func (c *container) giveUp() {
	switch last := c.status.LastTerminationState.Terminated; {
	case !c.toStart:
	case c.status.State.Terminated != nil:
		c.toStart = false
	case last != nil:
		c.end(last)
	case c.pod.initsPassed == len(c.pod.inits):
		c.end(&corev1.ContainerStateTerminated{
			ExitCode: killedCode, Reason: "ContainerStatusUnknown",
			Message: "The container could not be located when the pod was terminated",
		})
	}
}
