package memory

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim/kind"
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

func isHeadless(s *corev1.Service) bool { return s.Spec.ClusterIP == corev1.ClusterIPNone }

func isBalancer(s *corev1.Service) bool { return s.Spec.Type == corev1.ServiceTypeLoadBalancer }

func isExternal(s *corev1.Service) bool {
	return hasNodePorts(s) || (s.Spec.Type == corev1.ServiceTypeClusterIP && len(s.Spec.ExternalIPs) > 0)
}

func hasHealthCheck(s *corev1.Service) bool {
	return isBalancer(s) && s.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal
}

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
		if port.TargetPort.IntVal == 0 && port.TargetPort.StrVal == "" {
			port.TargetPort = intstr.FromInt32(port.Port)
		}
	}
	if isExternal(s) {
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
	if old == nil {
		listClusterIP(&s.Spec)
	} else {
		keepAllocations(s, old)
		dropWhatTheOldTypeNeeded(s, old)
	}
	return server.addresses.allocate(server.world.Rand("addresses/"+s.Name), s, old)
}

// asAnswered hides a field that an ExternalName has no use for. It is stored all the same, and watches show it.
func asAnswered(o kind.Object) kind.Object {
	s, isService := o.(*corev1.Service)
	if !isService || s == nil || hasClusterIP(s) || s.Spec.InternalTrafficPolicy == nil {
		return o
	}
	s = kind.ShallowCopy(s)
	s.Spec.InternalTrafficPolicy = nil
	return s
}
