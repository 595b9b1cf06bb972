package memory

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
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
