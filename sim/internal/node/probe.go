package node

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/squall/squall/sim/internal/event"
)

// Stall makes the probes of some pods time out for a while.
type Stall struct {
	Of          func(*corev1.Pod) bool
	From, Until time.Duration
	// Failed is told when a probe has failed often enough, and how long it is until the container is tried again.
	Failed func(pod, container, probe string, retry time.Duration)
}

// planProbes works out when a container that has just started will pass its probes. They are not played one by one.
func (c *container) planProbes(pod *corev1.Pod, spec *corev1.Container) {
	seenAt := c.startedAt
	if c.sidecar() {
		seenAt = c.pod.after(100*time.Millisecond, time.Second) // The next container is left to the kubelet's next look.
	}
	c.upAt = c.passTime(pod, spec, "Startup", spec.StartupProbe, seenAt)
	c.readyAt = never
	if c.upAt != never {
		c.readyAt = c.passTime(pod, spec, "Readiness", spec.ReadinessProbe, c.upAt)
		c.canProbe(pod, spec, "Liveness", spec.LivenessProbe)
	}
}

// passTime returns when a probe, which may be nil, has succeeded often enough. It is not tried before from.
func (c *container) passTime(pod *corev1.Pod, spec *corev1.Container, which string, probe *corev1.Probe, from time.Duration) time.Duration {
	if probe == nil {
		return from
	}
	if !c.canProbe(pod, spec, which, probe) {
		return never
	}
	delay := seconds(probe.InitialDelaySeconds)
	first := max(from, c.pod.after(delay, delay+seconds(probe.PeriodSeconds)))
	return first + periods(probe, probe.SuccessThreshold-1)
}

func periods(probe *corev1.Probe, n int32) time.Duration {
	return seconds(int64(probe.PeriodSeconds) * int64(max(n, 0)))
}

// canProbe warns of a port name that the container does not declare. The kubelet discards the result of such a
// probe, so it neither passes nor fails.
func (c *container) canProbe(pod *corev1.Pod, spec *corev1.Container, which string, probe *corev1.Probe) bool {
	if probe == nil {
		return false
	}
	err := portError(spec, probe)
	if err != nil {
		event.Warn(c.pod.actor, pod, "Unhealthy", fmt.Sprintf("%s probe errored and resulted in unknown state: %v", which, err))
	}
	return err == nil
}

func portError(spec *corev1.Container, probe *corev1.Probe) error {
	var port intstr.IntOrString
	if probe.HTTPGet != nil {
		port = probe.HTTPGet.Port
	} else if probe.TCPSocket != nil {
		port = probe.TCPSocket.Port
	}
	declared := func(p corev1.ContainerPort) bool { return p.Name == port.StrVal }
	if port.Type == intstr.Int || slices.ContainsFunc(spec.Ports, declared) {
		return nil
	}
	_, err := strconv.Atoi(port.StrVal)
	return err
}

// probe brings a running container's started and ready up to date.
func (c *container) probe(pod *corev1.Pod, spec *corev1.Container) {
	p := c.pod
	for _, stall := range p.node.runtime.Stalls {
		if p.now() < stall.Until && c.running() && stall.Of(pod) {
			c.timeOut(pod, spec, stall)
		}
	}
	if !c.running() {
		return
	}
	if p.await(c.upAt) {
		c.status.Started = yes
	}
	c.status.Ready = p.await(c.readyAt)
}

// timeOut fails the container's probes for as long as a stall lasts.
func (c *container) timeOut(pod *corev1.Pod, spec *corev1.Container, stall *Stall) {
	works := func(probe *corev1.Probe) bool { return probe != nil && portError(spec, probe) == nil }
	hasFailed := func(which string, probe *corev1.Probe, from time.Duration) bool {
		first := max(from, stall.From, c.startedAt+seconds(probe.InitialDelaySeconds))
		if !c.pod.due(first + periods(probe, probe.FailureThreshold-1) + seconds(probe.TimeoutSeconds)) {
			return false
		}
		event.Warn(c.pod.actor, pod, "Unhealthy", which+" probe failed: context deadline exceeded")
		return true
	}
	if spec.StartupProbe != nil && !*c.status.Started {
		c.upAt, c.readyAt = max(c.upAt, stall.Until), max(c.readyAt, stall.Until)
		if works(spec.StartupProbe) && hasFailed("Startup", spec.StartupProbe, 0) {
			stall.Failed(pod.Name, spec.Name, "startup", c.strike(pod, c.withCode(killedCode)))
		}
		return
	}
	if works(spec.LivenessProbe) && hasFailed("Liveness", spec.LivenessProbe, c.upAt) {
		stall.Failed(pod.Name, spec.Name, "liveness", c.strike(pod, c.withCode(killedCode)))
		return
	}
	if probe := spec.ReadinessProbe; works(probe) && (!c.status.Ready || hasFailed("Readiness", probe, c.upAt)) {
		c.readyAt = max(c.readyAt, stall.Until+periods(probe, probe.SuccessThreshold))
		if c.status.Ready {
			stall.Failed(pod.Name, spec.Name, "readiness", c.readyAt-c.pod.now())
		}
	}
}
