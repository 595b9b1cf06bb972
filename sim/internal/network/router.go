package network

import (
	"net"
	"slices"
	"strconv"
	"syscall"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// Router does what the cluster's DNS and kube-proxy do. It is for the world's own goroutine.
type Router struct {
	objects *sim.Cache
	// ofPods and ofServices hold every address that one has had.
	ofPods, ofServices map[string]bool
}

// NewRouter returns the router of a cluster that has no pods yet.
func NewRouter(objects *sim.Cache) *Router {
	r := &Router{objects: objects, ofPods: map[string]bool{}, ofServices: map[string]bool{}}
	objects.Subscribe(kind.Pod, func(c sim.Change) { r.ofPods[c.Object().(*corev1.Pod).Status.PodIP] = true })
	objects.Subscribe(kind.Service, func(c sim.Change) {
		for _, address := range addressesOf(c.Object().(*corev1.Service)) {
			r.ofServices[address] = true
		}
	})
	return r
}

func addressesOf(service *corev1.Service) []string {
	addresses := append([]string{service.Spec.ClusterIP}, service.Spec.ExternalIPs...)
	for _, ingress := range service.Status.LoadBalancer.Ingress {
		addresses = append(addresses, ingress.IP)
	}
	return addresses
}

// Target is an address and a port.
type Target struct {
	Address string
	Port    int
}

func (t Target) String() string { return net.JoinHostPort(t.Address, strconv.Itoa(t.Port)) }

// Addr returns the target as a socket's address.
func (t Target) Addr() net.Addr { return &net.TCPAddr{IP: net.ParseIP(t.Address), Port: t.Port} }

// Route returns where a connection to a target may end up: at a Service's endpoints, or at the target itself.
func (r *Router) Route(to Target) ([]Target, error) {
	if !r.ofServices[to.Address] {
		return []Target{to}, nil
	}
	for _, service := range sim.Only[*corev1.Service](r.objects.List(kind.Service)) {
		i := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool {
			return int(p.Port) == to.Port && p.Protocol == corev1.ProtocolTCP
		})
		if i < 0 || !slices.Contains(addressesOf(service), to.Address) {
			continue
		}
		if targets := r.Backends(service, service.Spec.Ports[i].Name); len(targets) > 0 {
			return targets, nil
		}
		return nil, syscall.ECONNREFUSED // kube-proxy rejects these.
	}
	return nil, syscall.ETIMEDOUT
}

// Backends returns the ready endpoints of a Service's port or, if it has none, those that serve while they terminate.
func (r *Router) Backends(service *corev1.Service, port string) []Target {
	var ready, serving []Target
	for _, e := range r.endpoints(service) {
		i := slices.IndexFunc(e.ports, func(p discoveryv1.EndpointPort) bool { return ptr.Deref(p.Name, "") == port })
		if i < 0 {
			continue
		}
		target := Target{e.address, int(ptr.Deref(e.ports[i].Port, 0))}
		if e.ready {
			ready = append(ready, target)
		} else if e.serving {
			serving = append(serving, target)
		}
	}
	if len(ready) == 0 {
		return serving
	}
	return ready
}

// PodsAt returns the pods whose status has an address. Those on their node's network share one.
func (r *Router) PodsAt(address string) ([]*corev1.Pod, error) {
	if !r.ofPods[address] {
		return nil, OutsideError{address}
	}
	return slices.DeleteFunc(sim.Only[*corev1.Pod](r.objects.List(kind.Pod)), func(pod *corev1.Pod) bool {
		return pod.Status.PodIP != address || kind.PodFinished(pod)
	}), nil
}

type endpoint struct {
	address, hostname string
	ready, serving    bool
	ports             []discoveryv1.EndpointPort
}

func (e endpoint) isCalled(label string) bool {
	return label == e.hostname || (e.hostname == "" && undash(label) == e.address)
}

func (r *Router) endpoints(service *corev1.Service) (all []endpoint) {
	for _, slice := range sim.Only[*discoveryv1.EndpointSlice](r.objects.List(kind.EndpointSlice)) {
		if slice.Namespace != service.Namespace || slice.Labels[discoveryv1.LabelServiceName] != service.Name {
			continue
		}
		for _, e := range slice.Endpoints {
			if len(e.Addresses) > 0 {
				all = append(all, endpoint{
					address: e.Addresses[0], hostname: ptr.Deref(e.Hostname, ""), ports: slice.Ports,
					ready: ptr.Deref(e.Conditions.Ready, true), serving: ptr.Deref(e.Conditions.Serving, false),
				})
			}
		}
	}
	return all
}
