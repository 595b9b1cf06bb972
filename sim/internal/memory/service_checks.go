package memory

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	formats "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	netutils "k8s.io/utils/net"
	"k8s.io/utils/ptr"
)

const (
	maxAffinitySeconds = 86400
	onlyForBalancers   = "may only be used when `type` is 'LoadBalancer'"
)

func validateService(s, old *corev1.Service) field.ErrorList {
	var p problems
	spec := &s.Spec
	oneOfIfSet(&p, specPath, "type", &spec.Type,
		corev1.ServiceTypeClusterIP, corev1.ServiceTypeExternalName, corev1.ServiceTypeLoadBalancer, corev1.ServiceTypeNodePort)
	switch {
	case !hasClusterIP(s):
		const why = "may not be set for ExternalName services"
		p.formatOf(specPath, "externalName", strings.TrimSuffix(spec.ExternalName, "."), isDNSSubdomain)
		p.forbid(specPath, "clusterIPs", len(spec.ClusterIPs) > 0, why)
		p.forbid(specPath, "ipFamilies", len(spec.IPFamilies) > 0, why)
		p.forbid(specPath, "ipFamilyPolicy", spec.IPFamilyPolicy != nil, why)
	case isHeadless(s) && hasNodePorts(s):
		p.add(field.Invalid(specPath.Child("clusterIPs").Index(0), spec.ClusterIP, fmt.Sprintf("may not be set to 'None' for %s services", spec.Type)))
	case !isHeadless(s):
		p.needAny(specPath, "ports", len(spec.Ports))
	}
	p.servicePorts(spec)
	p.labels(specPath.Child("selector"), spec.Selector)
	oneOfIfSet(&p, specPath, "sessionAffinity", &spec.SessionAffinity, corev1.ServiceAffinityClientIP, corev1.ServiceAffinityNone)
	if spec.SessionAffinity == corev1.ServiceAffinityClientIP {
		inRange(&p, specPath, "sessionAffinityConfig.clientIP.timeoutSeconds", spec.SessionAffinityConfig.ClientIP.TimeoutSeconds, 1, maxAffinitySeconds)
	}
	oneOfIfSet(&p, specPath, "internalTrafficPolicy", spec.InternalTrafficPolicy,
		corev1.ServiceInternalTrafficPolicyCluster, corev1.ServiceInternalTrafficPolicyLocal)
	oneOfIfSet(&p, specPath, "trafficDistribution", spec.TrafficDistribution, "PreferClose", "PreferSameZone", "PreferSameNode")
	p.externalAccess(s)
	if old != nil {
		p.serviceUpdate(s, old)
	}
	return p.list()
}

func (p *problems) servicePorts(spec *corev1.ServiceSpec) {
	for i, port := range spec.Ports {
		at := specPath.Child("ports").Index(i)
		if port.Name != "" || len(spec.Ports) > 1 {
			p.formatOf(at, "name", port.Name, isDNSLabel)
		}
		inRange(p, at, "port", &port.Port, 1, lastPort)
		p.portOrName(at, "targetPort", port.TargetPort)
		oneOfIfSet(p, at, "protocol", &port.Protocol, protocols...)
		if port.AppProtocol != nil {
			p.formatOf(at, "appProtocol", *port.AppProtocol, isQualifiedName)
		}
		p.forbid(at, "nodePort", port.NodePort != 0 && spec.Type == corev1.ServiceTypeClusterIP, "may not be used when `type` is 'ClusterIP'")
		for _, earlier := range spec.Ports[:i] {
			switch {
			case earlier.Name == port.Name:
				p.add(field.Duplicate(at.Child("name"), port.Name))
			case earlier.Protocol != port.Protocol:
			case earlier.Port == port.Port:
				p.add(field.Duplicate(at, fmt.Sprint(port.Port, "/", port.Protocol)))
			case earlier.NodePort == port.NodePort && port.NodePort != 0:
				p.add(field.Duplicate(at.Child("nodePort"), port.NodePort))
			}
		}
	}
}

func (p *problems) externalAccess(s *corev1.Service) {
	spec := &s.Spec
	for i, text := range spec.ExternalIPs {
		at, ip := specPath.Child("externalIPs").Index(i), netutils.ParseIPSloppy(text)
		p.ip(at, text)
		if ip.IsUnspecified() || ip.IsLoopback() || ip.IsLinkLocalUnicast() || ip.IsLinkLocalMulticast() {
			p.add(field.Invalid(at, text, "may not be unspecified, or in the loopback or link-local range"))
		}
	}
	if isExternal(s) {
		oneOfIfSet(p, specPath, "externalTrafficPolicy", &spec.ExternalTrafficPolicy,
			corev1.ServiceExternalTrafficPolicyCluster, corev1.ServiceExternalTrafficPolicyLocal)
	} else if spec.ExternalTrafficPolicy != "" {
		p.add(field.Invalid(specPath.Child("externalTrafficPolicy"), spec.ExternalTrafficPolicy, "may only be set for externally-accessible services"))
	}
	p.forbid(specPath, "healthCheckNodePort", spec.HealthCheckNodePort != 0 && !hasHealthCheck(s),
		"may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'")
	ranges := spec.LoadBalancerSourceRanges
	annotation, annotated := s.Annotations[corev1.AnnotationLoadBalancerSourceRangesKey]
	if len(ranges) == 0 && strings.TrimSpace(annotation) != "" {
		ranges = strings.Split(annotation, ",")
	}
	for i, cidr := range ranges {
		p.add(formats.IsValidCIDRForLegacyField(specPath.Child("loadBalancerSourceRanges").Index(i), strings.TrimSpace(cidr), false, nil)...)
	}
	if !isBalancer(s) {
		p.forbid(specPath, "loadBalancerSourceRanges", len(ranges) > 0 || annotated, onlyForBalancers)
		p.forbid(specPath, "allocateLoadBalancerNodePorts", spec.AllocateLoadBalancerNodePorts != nil, onlyForBalancers)
		p.forbid(specPath, "loadBalancerClass", spec.LoadBalancerClass != nil, onlyForBalancers)
	} else if spec.LoadBalancerClass != nil {
		p.formatOf(specPath, "loadBalancerClass", *spec.LoadBalancerClass, isQualifiedName)
	}
}

func (p *problems) serviceUpdate(s, old *corev1.Service) {
	const why = "may not change once set"
	spec, before := &s.Spec, &old.Spec
	if hasClusterIP(s) && hasClusterIP(old) && !slices.Equal(spec.ClusterIPs, before.ClusterIPs) {
		p.add(field.Invalid(specPath.Child("clusterIPs").Index(0), spec.ClusterIPs, why))
	}
	p.forbid(specPath, "loadBalancerClass", isBalancer(s) && isBalancer(old) && !ptr.Equal(spec.LoadBalancerClass, before.LoadBalancerClass), why)
	p.forbid(specPath, "healthCheckNodePort", hasHealthCheck(s) && hasHealthCheck(old) && spec.HealthCheckNodePort != before.HealthCheckNodePort, why)
}
