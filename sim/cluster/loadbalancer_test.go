package cluster_test

import (
	"net/netip"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim/internal/simtest"
)

func TestOnlyALoadBalancerHasAnExternalAddress(t *testing.T) {
	w, _ := start(t, 1)
	a, b := settled(w, simtest.Service("a", corev1.ServiceTypeLoadBalancer)), settled(w, simtest.Service("b", corev1.ServiceTypeLoadBalancer))
	address, err := netip.ParseAddr(a.Status.LoadBalancer.Ingress[0].IP)
	simtest.Check(t, err)
	simtest.Equal(t, "shared address", address.String() == b.Status.LoadBalancer.Ingress[0].IP, false)
	a = change(w, a, func(s *corev1.Service) { s.Spec.Type = corev1.ServiceTypeClusterIP })
	simtest.Equal(t, "addresses of a ClusterIP service", len(a.Status.LoadBalancer.Ingress), 0)
}
