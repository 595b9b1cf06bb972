package memory

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

const (
	firstNodePort = 30000
	nodePorts     = 2768
	clusterIPs    = 1<<16 - 2
	// The first addresses of each range are left to Services that name their own.
	ownNodePorts, ownClusterIPs = 86, 256
)

const portIsTaken = "provided port is already allocated"

// addresses knows which cluster IPs and node ports stored Services hold.
type addresses struct{ taken map[string]bool }

func held(o kind.Object) []string {
	s, ok := o.(*corev1.Service)
	if !ok || s == nil {
		return nil
	}
	var list []string
	if s.Spec.ClusterIP != "" && s.Spec.ClusterIP != corev1.ClusterIPNone {
		list = append(list, s.Spec.ClusterIP)
	}
	for _, port := range s.Spec.Ports {
		if port.NodePort != 0 && hasNodePorts(s) {
			list = append(list, strconv.Itoa(int(port.NodePort)))
		}
	}
	if s.Spec.HealthCheckNodePort != 0 {
		list = append(list, strconv.Itoa(int(s.Spec.HealthCheckNodePort)))
	}
	return list
}

func (a addresses) move(old, current kind.Object) {
	for _, address := range held(old) {
		delete(a.taken, address)
	}
	for _, address := range held(current) {
		a.taken[address] = true
	}
}

// allocate chooses the addresses that a Service lacks. They are taken only when it is stored.
func (a addresses) allocate(r *sim.Rand, s, old *corev1.Service) error {
	if !hasClusterIP(s) {
		return nil
	}
	p, spec := problems(chooseFamilies(s, old)), &s.Spec
	if a.heldByOther(spec.ClusterIP, old) {
		p.add(field.Invalid(specPath.Child("clusterIPs"), spec.ClusterIPs, "provided IP is already allocated"))
	}
	for i := 0; i < len(spec.Ports) && hasNodePorts(s); i++ {
		port := spec.Ports[i]
		message := a.portMistake(port.NodePort, old)
		if old == nil && port.NodePort != 0 && slices.ContainsFunc(spec.Ports[:i], func(earlier corev1.ServicePort) bool {
			return earlier.NodePort == port.NodePort && earlier.Port != port.Port
		}) {
			message = portIsTaken
		}
		if message != "" {
			p.add(field.Invalid(specPath.Child("ports").Index(i).Child("nodePort"), port.NodePort, message))
		}
	}
	if len(p) > 0 {
		return invalid(kind.Service, s.Name, p.list())
	}
	if spec.ClusterIP == "" {
		ip := func(n int) string { return fmt.Sprintf("10.152.%d.%d", (n+1)>>8, (n+1)&0xff) }
		n, err := a.free(r, s, clusterIPs, ownClusterIPs, ip)
		if err != nil {
			return err
		}
		spec.ClusterIP = ip(n)
		listClusterIP(spec)
	}
	return a.allocatePorts(r, s, old)
}

func (a addresses) heldByOther(address string, old *corev1.Service) bool {
	return a.taken[address] && !slices.Contains(held(old), address)
}

// portMistake says why a Service cannot have a node port that it names, or nothing.
func (a addresses) portMistake(nodePort int32, old *corev1.Service) string {
	const last = firstNodePort + nodePorts - 1
	switch {
	case nodePort != 0 && (nodePort < firstNodePort || nodePort > last):
		return fmt.Sprintf("provided port is not in the valid range. The range of valid ports is %d-%d", firstNodePort, last)
	case a.heldByOther(strconv.Itoa(int(nodePort)), old):
		return portIsTaken
	}
	return ""
}

func (a addresses) allocatePorts(r *sim.Rand, s, old *corev1.Service) error {
	choose := func(nodePort *int32) error {
		if *nodePort != 0 {
			return nil
		}
		n, err := a.free(r, s, nodePorts, ownNodePorts, func(n int) string { return strconv.Itoa(firstNodePort + n) })
		*nodePort = int32(firstNodePort + n)
		return err
	}
	ports := s.Spec.Ports
	for i, port := range ports {
		key := func(p corev1.ServicePort) string { return fmt.Sprintf("{%s %d}", p.Protocol, p.NodePort) }
		if old != nil && hasNodePorts(s) && port.NodePort != 0 && repeats(ports, i, key) {
			return unexplained("duplicate nodePort: " + key(port))
		}
	}
	for i := 0; i < len(ports) && wantsNodePorts(s); i++ {
		// In a new Service, the protocols of one port share a node port.
		for j := 0; j < len(ports) && old == nil; j++ {
			if ports[j].Port == ports[i].Port {
				orDefault(&ports[i].NodePort, ports[j].NodePort)
			}
		}
		if err := choose(&ports[i].NodePort); err != nil {
			return err
		}
	}
	if !hasHealthCheck(s) || (old != nil && hasHealthCheck(old)) {
		return nil
	}
	if own := s.Spec.HealthCheckNodePort; own != 0 && (a.portMistake(own, nil) != "" || usesNodePort(ports, own)) {
		return apierrors.NewInternalError(fmt.Errorf("failed to allocate requested HealthCheck NodePort %d", own))
	}
	return choose(&s.Spec.HealthCheckNodePort)
}

// free returns the number of an unused address in a range. It takes one of the first few only if it must.
func (a addresses) free(r *sim.Rand, s *corev1.Service, size, few int, address func(int) string) (int, error) {
	start, own := r.IntN(size), held(s)
	for _, lowest := range [...]int{few, 0} {
		for i := range size {
			if n := (start + i) % size; n >= lowest && !a.taken[address(n)] && !slices.Contains(own, address(n)) {
				return n, nil
			}
		}
	}
	return 0, apierrors.NewInternalError(errors.New("failed to allocate an address: range is full"))
}
