package quota

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

func addService(used corev1.ResourceList, service *corev1.Service) {
	spec := &service.Spec
	if spec.Type == corev1.ServiceTypeLoadBalancer {
		used[corev1.ResourceServicesLoadBalancers] = count(1)
	} else if spec.Type != corev1.ServiceTypeNodePort {
		return
	}
	nodePorts := 0
	for _, port := range spec.Ports {
		if port.NodePort != 0 || ptr.Deref(spec.AllocateLoadBalancerNodePorts, true) {
			nodePorts++
		}
	}
	used[corev1.ResourceServicesNodePorts] = count(nodePorts)
}
