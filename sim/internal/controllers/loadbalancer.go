package controllers

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim/kind"
)

// loadBalancers stands in for a cloud provider: it gives each LoadBalancer Service an external address.
var loadBalancers = controller{
	name:     "service-lb-controller",
	kind:     kind.Service,
	concerns: lacksExternalAddress,
	sync: func(s session, o kind.Object) error {
		if !lacksExternalAddress(o) {
			return nil
		}
		service := kind.ShallowCopy(o.(*corev1.Service))
		// The host part of the cluster IP is unique already. 198.18/15 is set aside for testing.
		octets := strings.Split(service.Spec.ClusterIP, ".")
		service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: "198.18." + strings.Join(octets[max(0, len(octets)-2):], ".")}}
		return s.updateStatus(service)
	},
}

func lacksExternalAddress(o kind.Object) bool {
	service := o.(*corev1.Service)
	return service.Spec.Type == corev1.ServiceTypeLoadBalancer && len(service.Status.LoadBalancer.Ingress) == 0 && !kind.Terminating(service)
}
