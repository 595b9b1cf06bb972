package scheduling

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelpers "k8s.io/component-helpers/resource"
)

// amounts holds thousandths of a CPU, and whole units of every other resource.
type amounts map[corev1.ResourceName]int64

func amountOf(name corev1.ResourceName, q resource.Quantity) int64 {
	var scale resource.Scale
	if name == corev1.ResourceCPU {
		scale = resource.Milli
	}
	if q.Cmp(*resource.NewScaledQuantity(math.MaxInt64, scale)) > 0 {
		return math.MaxInt64
	}
	return q.ScaledValue(scale)
}

// requestsOf returns nil for a pod that requests nothing.
func requestsOf(pod *corev1.Pod) amounts {
	spec := &pod.Spec
	if spec.Resources == nil && spec.Overhead == nil && !anyRequests(spec.Containers) && !anyRequests(spec.InitContainers) {
		return nil
	}
	requests := amounts{}
	for name, q := range resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{}) {
		if !q.IsZero() {
			requests[name] = amountOf(name, q)
		}
	}
	return requests
}

func anyRequests(containers []corev1.Container) bool {
	for i := range containers {
		if len(containers[i].Resources.Requests) > 0 {
			return true
		}
	}
	return false
}

func (h *host) allocatable(name corev1.ResourceName) int64 {
	return amountOf(name, h.node.Status.Allocatable[name])
}

func (a *attempt) filterResources(h *host) *refusal {
	var lacks []string
	if int64(len(h.tenants)) >= h.allocatable(corev1.ResourcePods) {
		lacks = append(lacks, "Too many pods")
	}
	tooSmall := false
	for name, amount := range a.requests {
		has := h.allocatable(name)
		if amount > has-h.requested[name] {
			lacks = append(lacks, "Insufficient "+string(name))
		}
		tooSmall = tooSmall || amount > has
	}
	if lacks == nil {
		return nil
	}
	r := crowded(lacks...)
	r.evictionHelps = !tooSmall
	return r
}

// port is a port of the node.
type port struct {
	address  string
	protocol corev1.Protocol
	number   int32
}

const everyAddress = "0.0.0.0"

func (p port) clashes(other port) bool {
	sameAddress := p.address == other.address || p.address == everyAddress || other.address == everyAddress
	return sameAddress && p.number == other.number && p.protocol == other.protocol
}

func portsOf(spec *corev1.PodSpec) (ports []port) {
	add := func(container *corev1.Container) {
		for _, p := range container.Ports {
			number := p.HostPort
			if spec.HostNetwork {
				number = p.ContainerPort
			}
			if number > 0 {
				ports = append(ports, port{cmp.Or(p.HostIP, everyAddress), cmp.Or(p.Protocol, corev1.ProtocolTCP), number})
			}
		}
	}
	for i := range spec.InitContainers {
		if policy := spec.InitContainers[i].RestartPolicy; policy != nil && *policy == corev1.ContainerRestartPolicyAlways {
			add(&spec.InitContainers[i])
		}
	}
	for i := range spec.Containers {
		add(&spec.Containers[i])
	}
	return ports
}

func (a *attempt) filterPorts(h *host) *refusal {
	for _, wanted := range a.ports {
		if slices.ContainsFunc(h.ports, wanted.clashes) {
			return crowded("node(s) didn't have free ports for the requested pod ports")
		}
	}
	return nil
}
