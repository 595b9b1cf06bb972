package network

import (
	"net"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

const (
	domain = "cluster.local"
	// mostAliases ends a circle of ExternalName Services.
	mostAliases = 8
)

// OutsideError is for a host that is no part of the cluster.
type OutsideError struct{ Host string }

func (e OutsideError) Error() string { return e.Host + " is outside the simulated cluster" }

// Resolve returns the addresses of a host, as the cluster's DNS gives them to a pod in the namespace.
func (r *Router) Resolve(host, namespace string) ([]string, error) {
	name := strings.ToLower(host)
	for range mostAliases {
		if net.ParseIP(name) != nil {
			return []string{name}, nil
		}
		addresses, alias := r.search(name, namespace)
		switch {
		case len(addresses) > 0:
			return addresses, nil
		case alias != "":
			name = alias
			continue
		case !r.isInside(strings.TrimSuffix(name, "."), namespace):
			return nil, OutsideError{strings.TrimSuffix(name, ".")}
		}
		break
	}
	return nil, &net.DNSError{Err: "no such host", Name: host, Server: "10.96.0.10:53", IsNotFound: true}
}

// search goes through a pod's search path.
func (r *Router) search(name, namespace string) (addresses []string, alias string) {
	for _, suffix := range []string{"." + namespace + ".svc." + domain, ".svc." + domain, "." + domain, "", "."} {
		addresses, alias = r.lookUp(name + suffix)
		if len(addresses) > 0 || alias != "" {
			break
		}
	}
	return addresses, alias
}

// lookUp takes [HOST.]SERVICE.NAMESPACE.svc and ADDRESS.NAMESPACE.pod, under the cluster's domain.
func (r *Router) lookUp(name string) (addresses []string, alias string) {
	name, inDomain := strings.CutSuffix(strings.TrimSuffix(name, "."), "."+domain)
	labels := strings.Split(name, ".")
	slices.Reverse(labels)
	if !inDomain || len(labels) < 3 || len(labels) > 4 {
		return nil, ""
	}
	if address := undash(labels[2]); labels[0] == "pod" && len(labels) == 3 && net.ParseIP(address) != nil {
		return []string{address}, ""
	}
	service := r.service(labels[1], labels[2])
	switch isHost := len(labels) == 4; {
	case labels[0] != "svc" || service == nil:
		return nil, ""
	case !isHost && service.Spec.Type == corev1.ServiceTypeExternalName:
		return nil, service.Spec.ExternalName
	case !isHost && service.Spec.ClusterIP != corev1.ClusterIPNone:
		return []string{service.Spec.ClusterIP}, ""
	}
	for _, e := range r.endpoints(service) {
		if e.ready && (len(labels) == 3 || e.isCalled(labels[3])) {
			addresses = append(addresses, e.address)
		}
	}
	return addresses, ""
}

func undash(label string) string { return strings.ReplaceAll(label, "-", ".") }

// isInside reports whether a name that does not resolve was meant for the cluster's DNS.
func (r *Router) isInside(name, namespace string) bool {
	labels := strings.Split(name, ".")
	last := labels[len(labels)-1]
	switch {
	case name == "localhost", strings.HasPrefix(name+".", "kubernetes.default."):
		return false
	case len(labels) == 1, last == "svc", last == "pod", strings.HasSuffix(name, "."+domain):
		return true
	}
	return r.objects.Get(sim.Key{Kind: kind.Namespace, Name: last}) != nil || r.service(namespace, last) != nil
}

func (r *Router) service(namespace, name string) *corev1.Service {
	return sim.Lookup[*corev1.Service](r.objects, namespace, name)
}
