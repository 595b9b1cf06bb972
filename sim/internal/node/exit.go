package node

import (
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim/internal/event"
)

// The kubelet's back-off between restarts, from the second on.
const (
	firstBackoff = 10 * time.Second
	lastBackoff  = 5 * time.Minute
	// A container that ran for this long starts with no back-off again.
	backoffReset = 10 * time.Minute
)

// The exit codes of a process that a signal ended.
const (
	killedCode     = 137
	terminatedCode = 143
)

func (c *container) termination(from *corev1.ContainerStateRunning, code int32) *corev1.ContainerStateTerminated {
	end := &corev1.ContainerStateTerminated{
		ExitCode: code, Reason: "Error", ContainerID: c.status.ContainerID,
		StartedAt: from.StartedAt, FinishedAt: metav1.NewTime(c.pod.node.world.Time()),
	}
	if code == 0 {
		end.Reason = "Completed"
	}
	return end
}

// withCode describes an exit of the running container.
func (c *container) withCode(code int32) *corev1.ContainerStateTerminated {
	return c.termination(c.status.State.Running, code)
}

// exitCode is an error that names its own.
type exitCode interface{ ExitStatus() int }

// result describes the exit of a program that returned err.
func (c *container) result(err error) *corev1.ContainerStateTerminated {
	if err == nil {
		return c.withCode(0)
	}
	if code := exitCode(nil); errors.As(err, &code) {
		return c.withCode(int32(code.ExitStatus()))
	}
	end := c.withCode(1)
	end.Message = err.Error()
	return end
}

// end records an exit, with no restart.
func (c *container) end(end *corev1.ContainerStateTerminated) {
	c.tellEnd()
	c.status.State, c.toStart = corev1.ContainerState{Terminated: end}, false
	c.status.Started, c.status.Ready = no, c.runsToCompletion && end.ExitCode == 0
}

func (c *container) restartsAfter(pod *corev1.Pod, end *corev1.ContainerStateTerminated) bool {
	switch policy := pod.Spec.RestartPolicy; {
	case c.sidecar():
		return true
	case policy == corev1.RestartPolicyNever:
		return false
	default:
		return end.ExitCode != 0 || (policy == corev1.RestartPolicyAlways && !c.init)
	}
}

// exited records an exit, and plans the restart if there is to be one.
func (c *container) exited(pod *corev1.Pod, end *corev1.ContainerStateTerminated) {
	p := c.pod
	c.end(end)
	c.recovers, c.toStart = false, c.restartsAfter(pod, end)
	if !c.toStart {
		return
	}
	if p.now()-c.startedAt >= backoffReset {
		c.backoff, c.exits = 0, 0
	}
	c.exits++
	if c.exits == 1 {
		c.startAt = p.after(100*time.Millisecond, time.Second) // The kubelet looks for exits once a second.
		p.due(c.startAt)
		return
	}
	c.backoff = min(max(2*c.backoff, firstBackoff), lastBackoff)
	c.startAt = p.now() + c.backoff
	p.due(c.startAt)
	name := c.status.Name
	c.wait("CrashLoopBackOff", fmt.Sprintf("back-off %s restarting failed container=%s pod=%s", c.backoff, name, logName(pod)))
	event.Warn(p.actor, pod, "BackOff", fmt.Sprintf("Back-off restarting failed container %s in pod %s", name, logName(pod)))
}

// strike ends the container for a fault, and returns how long it is until its next start.
func (c *container) strike(pod *corev1.Pod, end *corev1.ContainerStateTerminated) time.Duration {
	c.kill()
	c.exited(pod, end)
	c.recovers = true
	return max(0, c.startAt-c.pod.now())
}

// logName is how the kubelet's messages name a pod.
func logName(pod *corev1.Pod) string {
	return fmt.Sprintf("%s_%s(%s)", pod.Name, pod.Namespace, pod.UID)
}
