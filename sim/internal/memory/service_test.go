package memory_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
)

func TestAnAddressIsHeldUntilItsServiceGoes(t *testing.T) {
	w := start(t)
	first := simtest.Create(w, simtest.Service("a", corev1.ServiceTypeNodePort))
	sameIP := simtest.With(simtest.Service("b", ""), func(s *corev1.Service) { s.Spec.ClusterIP = first.Spec.ClusterIP })
	samePort := simtest.With(simtest.Service("c", corev1.ServiceTypeNodePort), func(s *corev1.Service) { s.Spec.Ports = first.Spec.Ports })
	simtest.Refused(t, "taken IP", w.Try(creation(sameIP.DeepCopy())), apierrors.IsInvalid)
	simtest.Refused(t, "taken port", w.Try(creation(samePort.DeepCopy())), apierrors.IsInvalid)
	simtest.Equal(t, "version after an update that leaves the addresses out",
		w.Must(sim.Write(sim.VerbUpdate, simtest.Service("a", corev1.ServiceTypeNodePort))).Object.GetResourceVersion(), first.ResourceVersion)
	w.Must(sim.Deletion(first))
	simtest.Equal(t, "IP", simtest.Create(w, sameIP).Spec.ClusterIP, first.Spec.ClusterIP)
	simtest.Equal(t, "port", simtest.Create(w, samePort).Spec.Ports[0].NodePort, first.Spec.Ports[0].NodePort)
}

func TestServiceTypeChanges(t *testing.T) {
	w := start(t)
	first := simtest.Create(w, simtest.Service("a", ""))
	for _, c := range []struct {
		to       corev1.ServiceType
		ip       string
		nodePort bool
	}{
		{corev1.ServiceTypeLoadBalancer, first.Spec.ClusterIP, true},
		{corev1.ServiceTypeNodePort, first.Spec.ClusterIP, true},
		{corev1.ServiceTypeClusterIP, first.Spec.ClusterIP, false},
		{corev1.ServiceTypeExternalName, "", false},
	} {
		s := simtest.Edit(w, first, func(s *corev1.Service) { s.Spec.Type, s.Spec.ExternalName = c.to, "db.example" })
		simtest.Equal(t, string(c.to)+" IP", s.Spec.ClusterIP, c.ip)
		simtest.Equal(t, string(c.to)+" has a node port", s.Spec.Ports[0].NodePort != 0, c.nodePort)
	}
}

func TestMalformedAddressesAreRefused(t *testing.T) {
	for field, change := range map[string]func(*corev1.Service){
		"clusterIP": func(s *corev1.Service) { s.Spec.ClusterIP = "nonsense" },
		"nodePort":  func(s *corev1.Service) { s.Spec.Ports[0].NodePort = 80 },
	} {
		simtest.Refused(t, field, start(t).Try(creation(simtest.With(simtest.Service("a", corev1.ServiceTypeNodePort), change))), invalidAt(field))
	}
}

func TestALoadBalancerCanDoWithoutNodePorts(t *testing.T) {
	s := simtest.Create(start(t), simtest.With(simtest.Service("a", corev1.ServiceTypeLoadBalancer), func(s *corev1.Service) { s.Spec.AllocateLoadBalancerNodePorts = new(false) }))
	simtest.Equal(t, "node port", s.Spec.Ports[0].NodePort, 0)
}
