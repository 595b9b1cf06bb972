package host

import (
	"cmp"
	"errors"
	"net"
	"slices"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/network"
)

// listener is where a connection ends up.
type listener struct {
	// dialled is the address that the caller sees, and port the container's.
	dialled   network.Target
	port      int
	container *Container
	// standIn is nil if nothing is known of what listens there.
	standIn *StandIn
	hangs   time.Duration
	// certificate is a Secret with a key pair that the pod mounts, or nil.
	certificate *corev1.Secret
}

// find returns a listener, which holds at least the address if the error is a socket's.
func (n *Pods) find(from *process, host string, port int) (*listener, error) {
	if server := n.server(host); server != nil {
		return n.listenerOf(server, network.Target{Address: host, Port: port}), nil
	}
	namespace := n.namespace
	if own := from.container; own != nil && own.pod != nil {
		namespace = own.pod.Namespace
		if host == "localhost" || net.ParseIP(host).IsLoopback() {
			host = own.pod.Status.PodIP
		}
	}
	addresses, err := n.router.Resolve(host, namespace)
	var found *listener
	choices := n.host.world.Rand("network/" + from.Name)
	// A dialer tries a name's addresses in turn, and the DNS server shuffles them.
	for len(addresses) > 0 {
		i := choices.IntN(len(addresses))
		found, err = n.route(network.Target{Address: addresses[i], Port: port}, choices)
		if err == nil {
			break
		}
		addresses = slices.Delete(addresses, i, i+1)
	}
	outside := network.OutsideError{}
	if !errors.As(err, &outside) {
		return found, err
	}
	if server := n.server(outside.Host); server != nil {
		return n.listenerOf(server, network.Target{Address: outside.Host, Port: port}), nil
	}
	return nil, n.gap("%v, and was not called: answer for it with StandIn{Host: %q}", outside, outside.Host)
}

func (n *Pods) route(to network.Target, choices *sim.Rand) (*listener, error) {
	targets, err := n.router.Route(to)
	found := &listener{}
	if err == nil {
		found, err = n.listenerAt(targets[choices.IntN(len(targets))])
	}
	found.dialled = to
	return found, err
}

// listenerAt goes by what really runs, which a pod's status may not show yet.
func (n *Pods) listenerAt(at network.Target) (*listener, error) {
	pods, err := n.router.PodsAt(at.Address)
	if err != nil {
		return &listener{}, err
	}
	err = syscall.EHOSTUNREACH
	for _, pod := range pods {
		address, nodeUp, hangs := n.cluster.Sandbox(pod)
		if !nodeUp {
			return &listener{}, syscall.ETIMEDOUT
		}
		if address != at.Address {
			continue
		}
		if c := n.containerAt(pod, at.Port); c != nil {
			found := n.listenerOf(c, at)
			found.hangs = hangs
			return found, nil
		}
		err = syscall.ECONNREFUSED
	}
	return &listener{}, err
}

// containerAt returns the running container that has a port, or nil. The one whose stand-in lists the port comes
// first, then the one that declares it, then one whose stand-in takes any port, and then one with no such stand-in.
func (n *Pods) containerAt(pod *corev1.Pod, port int) *Container {
	specs := slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers)
	listens := func(spec corev1.Container, on func(ports []int) bool) bool {
		return slices.ContainsFunc(n.standIns, func(s StandIn) bool { return s.listens() && s.fits(pod, &spec) && on(s.Ports) })
	}
	for _, has := range []func(corev1.Container) bool{
		func(spec corev1.Container) bool {
			return listens(spec, func(ports []int) bool { return slices.Contains(ports, port) })
		},
		func(spec corev1.Container) bool { return declares(&spec, port) },
		func(spec corev1.Container) bool {
			return listens(spec, func(ports []int) bool { return len(ports) == 0 })
		},
		func(spec corev1.Container) bool { return !listens(spec, func([]int) bool { return true }) },
	} {
		if i := slices.IndexFunc(specs, has); i >= 0 {
			return n.Running(pod.UID, specs[i].Name)
		}
	}
	return nil
}

func declares(spec *corev1.Container, port int) bool {
	return slices.ContainsFunc(spec.Ports, func(p corev1.ContainerPort) bool { return int(p.ContainerPort) == port })
}

func (n *Pods) listenerOf(c *Container, at network.Target) *listener {
	return &listener{
		dialled: at, port: at.Port, container: c, certificate: n.certificateOf(c),
		standIn: cmp.Or(
			c.standInWith(func(s *StandIn) bool { return slices.Contains(s.Ports, at.Port) }),
			c.standInWith(func(s *StandIn) bool { return s.listens() && len(s.Ports) == 0 })),
	}
}
