package memory

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var serviceRules = typedRules[*corev1.Service]{
	name:            nameIsDNS1035Label,
	defaults:        defaultService,
	admit:           admitService,
	validate:        validateService,
	createsOnUpdate: true,
	admitStatus: func(_ *Server, s, _ *corev1.Service) field.ErrorList {
		if slices.ContainsFunc(s.Status.LoadBalancer.Ingress, func(i corev1.LoadBalancerIngress) bool { return i.IP != "" && i.IPMode == nil }) {
			return field.ErrorList{field.Required(field.NewPath("status", "loadBalancer", "ingress", "ipMode"), "must be specified when `ip` is set")}
		}
		if s.Spec.Type != corev1.ServiceTypeLoadBalancer && len(s.Status.LoadBalancer.Ingress) > 0 {
			return field.ErrorList{field.Forbidden(field.NewPath("status", "loadBalancer", "ingress"), "may only be used when `spec.type` is 'LoadBalancer'")}
		}
		return nil
	},
}

func hasNodePorts(s *corev1.Service) bool {
	return s.Spec.Type == corev1.ServiceTypeNodePort || s.Spec.Type == corev1.ServiceTypeLoadBalancer
}

// wantsNodePorts reports whether the server chooses the node ports that a defaulted Service leaves out.
func wantsNodePorts(s *corev1.Service) bool {
	return hasNodePorts(s) && (s.Spec.Type != corev1.ServiceTypeLoadBalancer || *s.Spec.AllocateLoadBalancerNodePorts)
}

func hasClusterIP(s *corev1.Service) bool { return s.Spec.Type != corev1.ServiceTypeExternalName }

func defaultService(s *corev1.Service) {
	orDefault(&s.Spec.Type, corev1.ServiceTypeClusterIP)
	orDefault(&s.Spec.SessionAffinity, corev1.ServiceAffinityNone)
	if s.Spec.SessionAffinity == corev1.ServiceAffinityNone {
		s.Spec.SessionAffinityConfig = nil
	} else {
		orNew(&s.Spec.SessionAffinityConfig, corev1.SessionAffinityConfig{})
		orNew(&s.Spec.SessionAffinityConfig.ClientIP, corev1.ClientIPConfig{})
		orNew(&s.Spec.SessionAffinityConfig.ClientIP.TimeoutSeconds, corev1.DefaultClientIPServiceAffinitySeconds)
	}
	for i := range s.Spec.Ports {
		port := &s.Spec.Ports[i]
		orDefault(&port.Protocol, corev1.ProtocolTCP)
		orDefault(&port.TargetPort, intstr.FromInt32(port.Port))
	}
	if hasNodePorts(s) {
		orDefault(&s.Spec.ExternalTrafficPolicy, corev1.ServiceExternalTrafficPolicyCluster)
	}
	if s.Spec.Type == corev1.ServiceTypeLoadBalancer {
		orNew(&s.Spec.AllocateLoadBalancerNodePorts, true)
		for i := range s.Status.LoadBalancer.Ingress {
			if ingress := &s.Status.LoadBalancer.Ingress[i]; ingress.IP != "" {
				orNew(&ingress.IPMode, corev1.LoadBalancerIPModeVIP)
			}
		}
	}
	if hasClusterIP(s) {
		orNew(&s.Spec.InternalTrafficPolicy, corev1.ServiceInternalTrafficPolicyCluster)
	}
}

func admitService(server *Server, s, old *corev1.Service) error {
	s.Spec.Ports = slices.Clone(s.Spec.Ports)
	if old != nil {
		keepAllocations(s, old)
		dropWhatTheOldTypeNeeded(s, old)
	}
	return server.addresses.allocate(server.world.Rand("addresses/"+s.Name), s, old)
}

// keepAllocations lets a client leave out the addresses that the server chose.
func keepAllocations(s, old *corev1.Service) {
	if hasClusterIP(s) {
		orDefault(&s.Spec.ClusterIP, old.Spec.ClusterIP)
	}
	if !hasNodePorts(s) {
		return
	}
	for i := range s.Spec.Ports {
		for _, before := range old.Spec.Ports {
			if before.Name == s.Spec.Ports[i].Name && !usesNodePort(s, before.NodePort) {
				orDefault(&s.Spec.Ports[i].NodePort, before.NodePort)
			}
		}
	}
}

func usesNodePort(s *corev1.Service, nodePort int32) bool {
	return slices.ContainsFunc(s.Spec.Ports, func(p corev1.ServicePort) bool { return p.NodePort == nodePort })
}

// dropWhatTheOldTypeNeeded lets a patch change only the type.
func dropWhatTheOldTypeNeeded(s, old *corev1.Service) {
	if hasNodePorts(old) && !hasNodePorts(s) {
		for i := range s.Spec.Ports {
			if usesNodePort(old, s.Spec.Ports[i].NodePort) {
				s.Spec.Ports[i].NodePort = 0
			}
		}
		s.Spec.ExternalTrafficPolicy = ""
	}
	if s.Spec.Type != corev1.ServiceTypeLoadBalancer {
		s.Spec.AllocateLoadBalancerNodePorts = nil
		s.Status.LoadBalancer = corev1.LoadBalancerStatus{}
	}
	if !hasClusterIP(s) && s.Spec.ClusterIP == old.Spec.ClusterIP {
		s.Spec.ClusterIP, s.Spec.ClusterIPs, s.Spec.IPFamilies, s.Spec.IPFamilyPolicy = "", nil, nil, nil
		s.Spec.InternalTrafficPolicy = nil
	}
}

func validateService(s, old *corev1.Service) field.ErrorList {
	var p problems
	headless := s.Spec.ClusterIP == corev1.ClusterIPNone
	oneOf(&p, specPath.Child("type"), s.Spec.Type,
		corev1.ServiceTypeClusterIP, corev1.ServiceTypeExternalName, corev1.ServiceTypeLoadBalancer, corev1.ServiceTypeNodePort)
	switch {
	case !hasClusterIP(s):
		if p.required(specPath.Child("externalName"), s.Spec.ExternalName); s.Spec.ClusterIP != "" {
			p.add(field.Forbidden(specPath.Child("clusterIPs"), "may not be set for ExternalName services"))
		}
	case headless && hasNodePorts(s):
		p.add(field.Invalid(specPath.Child("clusterIPs").Index(0), s.Spec.ClusterIP, fmt.Sprintf("may not be set to 'None' for %s services", s.Spec.Type)))
	case !headless && len(s.Spec.Ports) == 0:
		p.add(field.Required(specPath.Child("ports"), ""))
	}
	if _, err := netip.ParseAddr(s.Spec.ClusterIP); err != nil && hasClusterIP(s) && !headless {
		p.add(field.Invalid(specPath.Child("clusterIPs").Index(0), s.Spec.ClusterIP, "must be a valid IP address"))
	}
	if old != nil && hasClusterIP(s) && hasClusterIP(old) && s.Spec.ClusterIP != old.Spec.ClusterIP {
		p.add(field.Invalid(specPath.Child("clusterIPs").Index(0), s.Spec.ClusterIPs, "may not change once set"))
	}
	names, numbers := map[string]bool{}, map[string]bool{}
	for i, port := range s.Spec.Ports {
		at := specPath.Child("ports").Index(i)
		if port.Name != "" || len(s.Spec.Ports) > 1 {
			p.format(at.Child("name"), port.Name, isDNSLabel)
			p.unique(at.Child("name"), port.Name, names)
		}
		p.port(at.Child("port"), port.Port)
		p.unique(at, strconv.Itoa(int(port.Port))+"/"+string(port.Protocol), numbers)
		oneOf(&p, at.Child("protocol"), port.Protocol, corev1.ProtocolSCTP, corev1.ProtocolTCP, corev1.ProtocolUDP)
		if port.NodePort != 0 && s.Spec.Type == corev1.ServiceTypeClusterIP {
			p.add(field.Forbidden(at.Child("nodePort"), "may not be used when `type` is 'ClusterIP'"))
		} else if last := int32(firstNodePort + nodePorts - 1); port.NodePort != 0 && (port.NodePort < firstNodePort || port.NodePort > last) {
			p.add(field.Invalid(at.Child("nodePort"), port.NodePort,
				fmt.Sprintf("provided port is not in the valid range. The range of valid ports is %d-%d", firstNodePort, last)))
		}
	}
	return p.list()
}
