package node

import (
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/event"
)

var (
	errKilled  = errors.New("killed")
	errCrashed = errors.New("crashed")
)

// crashAfter is how long a container that is bound to crash stays up.
const crashAfter = time.Second

// yes and no are what every status points to.
var yes, no = new(true), new(false)

// container is one container's state. The status's pointers are replaced, never written through.
type container struct {
	pod    *podWorker
	status corev1.ContainerStatus
	init   bool
	// runsToCompletion is true of an init container that is not a sidecar.
	runsToCompletion bool
	// startedBefore counts starts before the node last booted too, and startedHere does not.
	startedBefore, startedHere bool
	// toStart says that the container is not running, and is to be started at startAt.
	toStart, inPostStart bool

	process *sim.Actor
	// exit is the program's result, once it has returned.
	exit *error
	// onEnd is the Watcher's, until it has been called.
	onEnd func(withNode bool)

	// upAt is when the startup probe passes, and exitAt when the container obeys the SIGTERM that it was sent.
	startAt, startedAt, upAt, readyAt, exitAt time.Duration
	// trapped says that the process caught its SIGTERM. A trap that it sets later comes too late.
	trapped bool
	// backoff is the wait that the last exit brought. exits counts those since the back-off was last reset.
	backoff time.Duration
	exits   int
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
		c := &container{pod: p, init: init, runsToCompletion: init && !isSidecar(&specs[i]), toStart: true}
		c.status = corev1.ContainerStatus{Name: specs[i].Name, Image: specs[i].Image, Started: no}
		c.wait(creating(pod), "")
		if i < len(reported) {
			c.resume(pod, &reported[i])
		}
		containers[i] = c
	}
	return containers
}

func isSidecar(init *corev1.Container) bool {
	return init.RestartPolicy != nil && *init.RestartPolicy == corev1.ContainerRestartPolicyAlways
}

// creating returns the reason of a container that waits for nothing in particular.
func creating(pod *corev1.Pod) string {
	if len(pod.Spec.InitContainers) > 0 {
		return "PodInitializing"
	}
	return "ContainerCreating"
}

// resume takes a container that was running for one that the reboot ended. Init containers run again
// in the pod's new sandbox, unless nothing may restart.
func (c *container) resume(pod *corev1.Pod, before *corev1.ContainerStatus) {
	c.status.RestartCount, c.status.LastTerminationState = before.RestartCount, before.LastTerminationState
	c.status.ContainerID, c.status.ImageID = before.ContainerID, before.ImageID
	c.startedBefore = before.State.Waiting == nil || before.LastTerminationState.Terminated != nil
	end := before.State.Terminated
	if running := before.State.Running; running != nil {
		end = c.termination(running, 255)
		end.Reason = "Unknown"
	}
	switch {
	case end == nil:
	case c.restartsAfter(pod, end) || (c.init && pod.Spec.RestartPolicy != corev1.RestartPolicyNever):
		c.status.LastTerminationState = corev1.ContainerState{Terminated: end}
	default:
		c.end(end)
	}
}

func (c *container) sidecar() bool { return c.init && !c.runsToCompletion }

func (c *container) running() bool { return c.status.State.Running != nil }

// ended reports whether the container has exited for good.
func (c *container) ended() bool { return c.status.State.Terminated != nil && !c.toStart }

func (c *container) completed() bool { return c.ended() && c.status.State.Terminated.ExitCode == 0 }

func (c *container) letsTheNextStart() bool {
	return c.completed() || (c.sidecar() && *c.status.Started)
}

func (c *container) isWaiting(reason string) bool {
	return c.status.State.Waiting != nil && c.status.State.Waiting.Reason == reason
}

func (c *container) wait(reason, message string) {
	c.enter(corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}})
}

// enter keeps an exit as the last state.
func (c *container) enter(state corev1.ContainerState) {
	if c.status.State.Terminated != nil {
		c.status.LastTerminationState = c.status.State
	}
	c.status.State = state
}

func (c *container) advance(pod *corev1.Pod, spec *corev1.Container) {
	p := c.pod
	if spec.Image != c.status.Image && (c.toStart || (c.running() && !c.runsToCompletion)) {
		c.changeImage(pod, spec.Image)
	}
	if c.toStart && c.mayStart(pod, spec) {
		c.start(pod, spec)
	}
	if !c.running() {
		return
	}
	switch crash := p.node.runtime.crashOf(pod); {
	case c.exit != nil:
		c.exited(pod, c.result(*c.exit))
	case c.runsToCompletion:
		if c.process == nil && p.due(c.readyAt) {
			c.exited(pod, c.result(nil))
		}
	case crash != nil && p.due(c.startedAt+crashAfter):
		crash.Happened(pod.Name, spec.Name, c.strike(pod, c.result(errCrashed)))
	default:
		c.probe(pod, spec)
	}
}

// changeImage starts the container anew, whatever the restart policy and the back-off.
func (c *container) changeImage(pod *corev1.Pod, image string) {
	if c.running() {
		c.kill()
		c.end(c.result(nil))
	}
	c.status.Image, c.toStart, c.inPostStart = image, true, false
	c.startAt, c.backoff, c.exits = 0, 0, 0
	c.wait(creating(pod), "")
}

// mayStart goes through what comes before a start, in the kubelet's order.
func (c *container) mayStart(pod *corev1.Pod, spec *corev1.Container) bool {
	p := c.pod
	if c.inPostStart {
		return p.await(c.startAt)
	}
	if !p.due(c.startAt) || c.isDelayed(pod) || !c.pull(pod, spec) {
		return false
	}
	if problem := configError(p.node.world.Objects(), pod, spec); problem != "" {
		c.wait("CreateContainerConfigError", problem)
		event.Warn(p.actor, pod, "Failed", "Error: "+problem)
		p.node.unmounted.set(p, true)
		return false
	}
	if spec.Lifecycle == nil {
		return true
	}
	// The container does not show as running until its hook has returned.
	c.startAt, c.inPostStart = p.now()+hookTime(spec.Lifecycle.PostStart), true
	return p.await(c.startAt)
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
	c.startedBefore, c.toStart, c.inPostStart = true, false, false
	c.startedAt, c.exitAt, c.exit, c.process = p.now(), never, nil, nil
	c.status.ContainerID, c.status.ImageID = containerID(pod, &c.status), p.node.runtime.imageID(spec.Image)
	c.enter(corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(p.node.world.Time())}})
	err := p.node.mountFor(p.actor, pod, spec, c.startedHere)
	c.startedHere = true
	if err != nil {
		c.exit = &err
		return
	}
	if c.runsToCompletion {
		c.status.Started, c.readyAt = yes, p.after(100*time.Millisecond, 2*time.Second)
	} else {
		c.planProbes(pod, spec)
	}
	program := c.begin(pod, spec)
	if program == nil && !c.init && madeByJob(pod) {
		program = endAfter(p.node.runtime.EndJob(pod))
	}
	if program != nil {
		who := sim.Identity{Name: pod.Name + "/" + spec.Name, Role: sim.Workload}
		c.process = p.actor.GoAs(who, func(a *sim.Actor) error { return program(a, pod) })
		c.process.OnExit(func(err error) {
			c.exit = &err
			c.tellEnd()
			p.actor.Wake()
		})
	}
}

func (c *container) kill() {
	c.tellEnd()
	if c.process != nil {
		c.process.Kill(errKilled)
	}
}
