package properties

import (
	"context"
	"net"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/properties/internal/hosted"
	"github.com/squall/squall/sim/host"
)

// StandIn is Go code in the place of what runs in some containers: handlers for their exec, logs, HTTP and TCP, and
// their process. It answers only while such a container runs. Its fields are explained at [host.StandIn].
type StandIn = host.StandIn

// Container is one life of a container, as its [StandIn] sees it.
type Container = host.Container

// Command is one exec in a container.
type Command = host.Command

// ExitCode is the error with which a [StandIn] ends a command or its container.
type ExitCode = host.ExitCode

// ErrNoAnswer is what a [StandIn] returns for a command that it does not know. That is reported as a gap in the test.
var ErrNoAnswer = host.ErrNoAnswer

// Dial connects a controller or a stand-in to a pod: by its address, a Service's, or a name in the cluster's DNS.
// It takes virtual time, and fails as a real dialer does. http.DefaultTransport and its clones use it already.
func Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return host.Dial(ctx, network, address)
}

// ContainerOf returns the container that a connection from [Dial] has reached, or nil for any other connection.
// With it, the stub of a client can use a container's state and need no protocol.
func ContainerOf(conn net.Conn) *Container { return host.ContainerOf(conn) }

// InMemory returns a container's value of a type. It is zero at each start of the container.
func InMemory[T any](c *Container) *T { return host.InMemory[T](c) }

// OnDisk returns the value of a type at a path in a container. It is zero at first, and lasts as long as a file
// there would: with a claim's volume, with the node for a hostPath, with the pod for any other volume, and else
// with the container.
func OnDisk[T any](c *Container, path string) *T { return host.OnDisk[T](c, path) }

// Container returns a pod's container, or nil if that does not run. With it a promise can look at a stand-in's state.
func (c *Cluster) Container(pod client.Object, name string) *Container {
	return (*hosted.Cluster)(c).Container(pod, name)
}
