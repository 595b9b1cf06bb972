package charmpod

import (
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/squall/squall/model/internal/broker"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// This file is the cluster's DNS.

const (
	clusterDomain = "." + broker.Namespace + ".svc.cluster.local"
	apiAddress    = "10.96.0.1"
	// webAddress is that of every name outside the cluster. It is from a range that is kept for examples.
	webAddress = "198.51.100.1"
)

// FQDN returns the name that an application's headless Service gives to one of its pods.
func FQDN(app, pod string) string { return pod + "." + app + "-endpoints" + clusterDomain }

func (s *session) address() string {
	if pod := sim.Lookup[*corev1.Pod](s.site.world.Objects(), broker.Namespace, s.object.Name); pod != nil && pod.Status.PodIP != "" {
		return pod.Status.PodIP
	}
	return s.unit.Address
}

// abbreviates reports whether a pod's search path makes a full name of a host's.
func abbreviates(host, full string) bool {
	return strings.HasPrefix(full+".", strings.TrimSuffix(host, ".")+".")
}

func (*session) isAPIServer(host string) bool {
	return host == apiAddress || abbreviates(host, "kubernetes.default.svc.cluster.local")
}

func (s *session) isSelf(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "" || host == "localhost" || host == s.object.Name || (err == nil && (address.IsLoopback() || address.IsUnspecified()))
}

// find returns the pod or the Service that has a name or an address, or nil.
func (s *session) find(host string) kind.Object {
	objects := s.site.world.Objects()
	for _, service := range sim.Only[*corev1.Service](objects.List(kind.Service)) {
		if service.Namespace == broker.Namespace && (service.Spec.ClusterIP == host || abbreviates(host, service.Name+clusterDomain)) {
			return service
		}
	}
	for _, pod := range sim.Only[*corev1.Pod](objects.List(kind.Pod)) {
		if pod.Status.PodIP == host || (strings.Contains(host, ".") && abbreviates(host, FQDN(broker.ApplicationName(pod), pod.Name))) {
			return pod
		}
	}
	return nil
}

// isClusters reports whether only the cluster could have a name or an address.
func isClusters(host string) bool {
	host = strings.TrimSuffix(strings.TrimSuffix(host, "."), ".cluster.local")
	return strings.HasSuffix(host, "-endpoints") || strings.HasSuffix(host, "-endpoints."+broker.Namespace+".svc")
}

// podAt returns the pod that a connection to a host leads to. It is nil if that is in the cluster and leads nowhere.
func (s *session) podAt(host string) (_ *Pod, inCluster bool) {
	if s.isSelf(host) {
		return s.Pod, true
	}
	switch o := s.find(host).(type) {
	case *corev1.Pod:
		return s.site.pods[o.UID], true
	case *corev1.Service:
		for _, pod := range sim.Only[*corev1.Pod](s.site.world.Objects().List(kind.Pod)) {
			if (kind.PodReady(pod) || o.Spec.PublishNotReadyAddresses) && labels.SelectorFromSet(o.Spec.Selector).Matches(labels.Set(pod.Labels)) {
				return s.site.pods[pod.UID], true
			}
		}
		return nil, true
	}
	return nil, isClusters(host)
}

func (s *session) Resolve(name string) (string, bool) {
	if _, err := netip.ParseAddr(name); err == nil {
		return name, true
	}
	switch {
	case name == "localhost":
		return "127.0.0.1", true
	case name == s.object.Name || name == FQDN(s.app.Name, s.object.Name):
		return s.address(), true
	case s.isAPIServer(name):
		return apiAddress, true
	}
	address := webAddress
	switch o := s.find(name).(type) {
	case *corev1.Pod:
		address = o.Status.PodIP
	case *corev1.Service:
		if o.Spec.ClusterIP != corev1.ClusterIPNone {
			address = o.Spec.ClusterIP
		}
	default:
		if isClusters(name) || strings.HasSuffix(name, ".invalid") {
			address = ""
		}
	}
	s.disconnected = s.disconnected || address == ""
	return address, address != ""
}

func (s *session) Reverse(address string) (string, bool) {
	switch o := s.find(address).(type) {
	case *corev1.Pod:
		return FQDN(broker.ApplicationName(o), o.Name), true
	case *corev1.Service:
		return o.Name + clusterDomain, true
	}
	return "localhost", address == "127.0.0.1"
}
