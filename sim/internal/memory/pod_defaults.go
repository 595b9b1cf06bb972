package memory

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// defaultPod also fills in what a template does not get. A pod may share its lists with one, so it copies them first.
func defaultPod(pod *corev1.Pod) {
	spec := &pod.Spec
	defaultPodSpec(spec)
	orNew(&spec.EnableServiceLinks, corev1.DefaultEnableServiceLinks)
	if *spec.TerminationGracePeriodSeconds < 0 {
		spec.TerminationGracePeriodSeconds = new(int64(1))
	}
	for _, containers := range [...]*[]corev1.Container{&spec.InitContainers, &spec.Containers} {
		requestLimits(containers)
		if spec.HostNetwork {
			openHostPorts(containers)
		}
	}
	if spec.Resources != nil && len(spec.Resources.Limits)+len(spec.Resources.Requests) > 0 {
		defaultPodResources(pod)
	}
}

// defaultPodResources completes what a pod asks for as a whole, from its containers or else from its limits.
func defaultPodResources(pod *corev1.Pod) {
	whole := *pod.Spec.Resources
	limits, requests := containerLimits(pod), containerRequests(pod)
	maps.DeleteFunc(limits, func(name corev1.ResourceName, _ resource.Quantity) bool {
		_, requested := whole.Requests[name]
		return requested || !isHugePages(name)
	})
	fillFrom(&whole.Limits, limits)
	if len(whole.Limits) > 0 {
		maps.DeleteFunc(requests, func(name corev1.ResourceName, _ resource.Quantity) bool {
			return name != corev1.ResourceCPU && name != corev1.ResourceMemory
		})
		fillFrom(&whole.Requests, requests)
		fillFrom(&whole.Requests, whole.Limits)
	}
	pod.Spec.Resources = &whole
}

// requestLimits has a container request what it is limited to, where it requests nothing else.
func requestLimits(containers *[]corev1.Container) {
	for i := range *containers {
		resources := &(*containers)[i].Resources
		if len(resources.Limits) == 0 {
			continue
		}
		merged := maps.Clone(resources.Limits)
		maps.Copy(merged, resources.Requests)
		if len(merged) > len(resources.Requests) {
			*containers = slices.Clone(*containers)
			(*containers)[i].Resources.Requests = merged
		}
	}
}

func openHostPorts(containers *[]corev1.Container) {
	*containers = slices.Clone(*containers)
	for i := range *containers {
		c := &(*containers)[i]
		c.Ports = slices.Clone(c.Ports)
		for j := range c.Ports {
			orDefault(&c.Ports[j].HostPort, c.Ports[j].ContainerPort)
		}
	}
}
