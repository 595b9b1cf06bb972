package node

import (
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
)

// The kubelet's back-off between restarts.
const (
	firstBackoff = 10 * time.Second
	lastBackoff  = 5 * time.Minute
	// A container that ran for this long starts with no back-off again.
	backoffReset = 10 * time.Minute
)

var (
	errKilled  = errors.New("killed")
	errCrashed = errors.New("crashed")
)

// crashAfter is how long a container that is bound to crash stays up.
const crashAfter = time.Second

// container is one container's state. The status's pointers are replaced, never written through.
type container struct {
	pod    *podWorker
	status corev1.ContainerStatus
	init   bool
	// runsToCompletion is true of an init container that is not a sidecar.
	runsToCompletion bool
	// startedBefore counts starts before the node last booted too, and startedHere does not.
	startedBefore, startedHere bool

	process *sim.Actor
	// exit is the program's result, once it has returned.
	exit *error

	startAt, startedAt, readyAt time.Duration
	backoff                     time.Duration
	// recovers says that the last exit was injected, so the next start may well hold.
	recovers bool
}

// recall sets up containers from what the kubelet reported before it last went down, if anything.
func (p *podWorker) recall(pod *corev1.Pod, init bool) []*container {
	specs, reported := pod.Spec.Containers, pod.Status.ContainerStatuses
	if init {
		specs, reported = pod.Spec.InitContainers, pod.Status.InitContainerStatuses
	}
	containers := make([]*container, len(specs))
	for i := range specs {
		c := &container{pod: p, init: init, runsToCompletion: init && specs[i].RestartPolicy == nil}
		c.status = corev1.ContainerStatus{Name: specs[i].Name, Image: specs[i].Image}
		c.wait("ContainerCreating", "")
		if len(p.inits) > 0 || init {
			c.wait("PodInitializing", "")
		}
		if i < len(reported) {
			c.resume(reported[i], pod.Spec.RestartPolicy)
		}
		containers[i] = c
	}
	return containers
}

// resume takes a container that was running for one that the reboot ended. Init containers run again
// in the pod's new sandbox, unless nothing may restart.
func (c *container) resume(before corev1.ContainerStatus, policy corev1.RestartPolicy) {
	c.status.RestartCount, c.status.LastTerminationState = before.RestartCount, before.LastTerminationState
	c.startedBefore = before.State.Waiting == nil || before.LastTerminationState.Terminated != nil
	end := before.State.Terminated
	if before.State.Running != nil {
		end = &corev1.ContainerStateTerminated{ExitCode: 255, Reason: "Unknown"}
	}
	switch {
	case end == nil:
	case policy == corev1.RestartPolicyNever || (policy == corev1.RestartPolicyOnFailure && end.ExitCode == 0 && !c.runsToCompletion):
		c.status.State = corev1.ContainerState{Terminated: end}
	default:
		c.status.LastTerminationState = corev1.ContainerState{Terminated: end}
	}
}

func (c *container) running() bool { return c.status.State.Running != nil }

func (c *container) completed() bool {
	return c.status.State.Terminated != nil && c.status.State.Terminated.ExitCode == 0
}

func (c *container) letsTheNextStart() bool {
	return c.completed() || (!c.runsToCompletion && c.running())
}

func (c *container) wait(reason, message string) {
	c.status.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
}

func (c *container) advance(pod *corev1.Pod, spec *corev1.Container) {
	p := c.pod
	if spec.Image != c.status.Image && !c.runsToCompletion {
		if c.status.Image, c.backoff, c.startAt = spec.Image, 0, 0; c.running() {
			c.kill()
			c.status.LastTerminationState, c.status.Ready = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "Completed"}}, false
			c.wait("ContainerCreating", "")
		}
	}
	if c.status.State.Waiting != nil && p.due(c.startAt) && !c.isDelayed(pod) {
		if problem := missingReference(p.node.world.Objects(), pod.Namespace, spec); problem != "" {
			c.wait("CreateContainerConfigError", problem)
			p.node.unmounted.set(p, true)
			return
		}
		c.start(pod, spec)
	}
	switch crash := p.node.runtime.crashOf(pod); {
	case !c.running():
	case c.exit != nil:
		c.exited(pod, *c.exit)
	case !c.runsToCompletion && crash != nil && p.due(c.startedAt+crashAfter):
		c.kill()
		c.exited(pod, errCrashed)
		c.recovers = true
		crash.Happened(pod.Name, spec.Name, c.backoff)
	case !c.runsToCompletion:
		c.status.Ready = p.due(c.readyAt)
	case c.process == nil && p.due(c.readyAt):
		c.exited(pod, nil)
	}
}

// isDelayed is for a start that is held up, as by the pull of an image.
func (c *container) isDelayed(pod *corev1.Pod) bool {
	for _, delay := range c.pod.node.runtime.Delays {
		if d := delay(pod, c.status.Name); d > 0 {
			c.startAt = c.pod.now() + d
			c.wait("ContainerCreating", "")
			return !c.pod.due(c.startAt)
		}
	}
	return false
}

func (c *container) start(pod *corev1.Pod, spec *corev1.Container) {
	p := c.pod
	if c.startedBefore {
		c.status.RestartCount++
	}
	c.startedBefore, c.startedAt, c.exit, c.process = true, p.now(), nil, nil
	c.status.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(p.node.world.Time())}}
	err := p.node.mountFor(p.actor, pod, spec, c.startedHere)
	if c.startedHere = true; err != nil {
		c.exit = &err
		return
	}
	c.readyAt = p.now()
	if c.runsToCompletion {
		c.readyAt = p.after(100*time.Millisecond, 2*time.Second)
	} else if probe := spec.ReadinessProbe; probe != nil {
		delay := time.Duration(probe.InitialDelaySeconds) * time.Second
		c.readyAt = p.after(delay, delay+time.Duration(probe.PeriodSeconds)*time.Second)
	}
	program := p.node.runtime.Program(spec)
	if program == nil && !c.init && madeByJob(pod) {
		program = endAfter(p.node.runtime.EndJob(pod))
	}
	if program != nil {
		c.process = p.actor.GoAs(sim.Identity{Name: pod.Name + "/" + spec.Name, Role: sim.Workload}, func(a *sim.Actor) error { return program(a, pod) })
		c.process.OnExit(func(err error) {
			c.exit = &err
			p.actor.Wake()
		})
	}
}

func (c *container) kill() {
	if c.process != nil {
		c.process.Kill(errKilled)
	}
}

func (c *container) exited(pod *corev1.Pod, err error) {
	p := c.pod
	c.recovers = false
	end := &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: c.status.State.Running.StartedAt, FinishedAt: metav1.NewTime(p.node.world.Time())}
	if err != nil {
		end.ExitCode, end.Reason, end.Message = 1, "Error", err.Error()
	}
	policy := pod.Spec.RestartPolicy
	if policy == corev1.RestartPolicyNever || (err == nil && (c.runsToCompletion || policy == corev1.RestartPolicyOnFailure)) {
		c.status.State, c.status.Ready = corev1.ContainerState{Terminated: end}, c.runsToCompletion && err == nil
		return
	}
	if p.now()-c.startedAt >= backoffReset {
		c.backoff = 0
	}
	c.backoff = min(max(2*c.backoff, firstBackoff), lastBackoff)
	c.startAt = p.now() + c.backoff
	p.due(c.startAt)
	c.status.LastTerminationState, c.status.Ready = corev1.ContainerState{Terminated: end}, false
	c.wait("CrashLoopBackOff", fmt.Sprintf("back-off %s restarting failed container=%s pod=%s", c.backoff, c.status.Name, pod.Name))
}
