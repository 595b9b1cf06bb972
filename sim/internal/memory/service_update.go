package memory

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// keepAllocations lets a client leave out the addresses that the server chose.
func keepAllocations(s, old *corev1.Service) {
	spec, before := &s.Spec, &old.Spec
	if hasClusterIP(s) && hasClusterIP(old) {
		orDefault(&spec.ClusterIP, before.ClusterIP)
	}
	if len(spec.ClusterIPs) == 0 && (spec.ClusterIP == before.ClusterIP || hasClusterIP(s)) {
		spec.ClusterIPs = before.ClusterIPs
	}
	// A client that knows only the single address changes the list with it.
	if spec.ClusterIP != before.ClusterIP && slices.Equal(spec.ClusterIPs, before.ClusterIPs) {
		spec.ClusterIPs = nil
		listClusterIP(spec)
	}
	if hasHealthCheck(s) && hasHealthCheck(old) {
		orDefault(&spec.HealthCheckNodePort, before.HealthCheckNodePort)
	}
	if !wantsNodePorts(s) || !wantsNodePorts(old) {
		return
	}
	asSent := slices.Clone(spec.Ports)
	for i := range spec.Ports {
		for _, port := range before.Ports {
			if port.Name == spec.Ports[i].Name && !usesNodePort(asSent, port.NodePort) {
				orDefault(&spec.Ports[i].NodePort, port.NodePort)
			}
		}
	}
}

func listClusterIP(spec *corev1.ServiceSpec) {
	if spec.ClusterIP != "" && len(spec.ClusterIPs) == 0 {
		spec.ClusterIPs = []string{spec.ClusterIP}
	}
}

func usesNodePort(ports []corev1.ServicePort, nodePort int32) bool {
	return slices.ContainsFunc(ports, func(p corev1.ServicePort) bool { return p.NodePort == nodePort })
}

// dropWhatTheOldTypeNeeded lets a patch change only the type. A field that it changes too is left, to be refused.
func dropWhatTheOldTypeNeeded(s, old *corev1.Service) {
	spec, before := &s.Spec, &old.Spec
	if hasClusterIP(old) && !hasClusterIP(s) {
		if spec.ClusterIP == before.ClusterIP && slices.Equal(spec.ClusterIPs, before.ClusterIPs) {
			spec.ClusterIP, spec.ClusterIPs = "", nil
		}
		if slices.Equal(spec.IPFamilies, before.IPFamilies) {
			spec.IPFamilies = nil
		}
		dropIfSame(&spec.IPFamilyPolicy, before.IPFamilyPolicy)
	}
	isNew := func(p corev1.ServicePort) bool { return p.NodePort != 0 && !usesNodePort(before.Ports, p.NodePort) }
	if hasNodePorts(old) && !hasNodePorts(s) && !slices.ContainsFunc(spec.Ports, isNew) {
		for i := range spec.Ports {
			spec.Ports[i].NodePort = 0
		}
	}
	if hasHealthCheck(old) && !hasHealthCheck(s) && spec.HealthCheckNodePort == before.HealthCheckNodePort {
		spec.HealthCheckNodePort = 0
	}
	if isExternal(old) && !isExternal(s) && spec.ExternalTrafficPolicy == before.ExternalTrafficPolicy {
		spec.ExternalTrafficPolicy = ""
	}
	if !isBalancer(s) {
		dropIfSame(&spec.AllocateLoadBalancerNodePorts, before.AllocateLoadBalancerNodePorts)
		dropIfSame(&spec.LoadBalancerClass, before.LoadBalancerClass)
		s.Status.LoadBalancer = corev1.LoadBalancerStatus{}
	}
}

func dropIfSame[T comparable](field **T, old *T) {
	if ptr.Equal(*field, old) {
		*field = nil
	}
}
