package host

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"runtime/debug"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/squall/squall/sim"
)

// Container is one life of a container, from a start to its end.
type Container struct {
	pods *Pods
	// pod is nil for a server outside the cluster.
	pod      *corev1.Pod
	spec     *corev1.Container
	standIns []*StandIn
	// process has no actor if the container has no stand-in.
	process *process
	// ctx ends with the container. Its cause is errNodeDown if the whole node did.
	ctx context.Context

	memory storage
	mounts []mount
	// before is the container's last life in the same pod, if it has had one.
	before *Container
}

// Name returns the container's name, or a Host's.
func (c *Container) Name() string { return c.spec.Name }

// Pod returns the pod as it was when the container started, with its address. It is nil for a Host.
func (c *Container) Pod() *corev1.Pod { return c.pod.DeepCopy() }

// Config returns the container's access to the API server. It ends with the container.
func (c *Container) Config() *rest.Config { return c.process.config() }

func (c *Container) runs() bool { return c.ctx.Err() == nil }

// title is the container's name in the trace.
func (c *Container) title() string {
	if c.pod == nil {
		return c.Name()
	}
	return sim.KeyOf(c.pod).String()
}

// describe leaves out the pod, whose name may differ from run to run.
func (c *Container) describe() string {
	if c.pod == nil {
		return "the host " + c.Name()
	}
	return "the container " + strconv.Quote(c.Name())
}

func (c *Container) standInWith(has func(*StandIn) bool) *StandIn {
	if i := slices.IndexFunc(c.standIns, has); i >= 0 {
		return c.standIns[i]
	}
	return nil
}

// call runs a stand-in's function as the container's own code. A panic in it is the test's mistake, and no finding.
func (c *Container) call(f func()) {
	c.process.claimGoroutine()
	defer func() {
		switch value := recover(); value {
		case nil:
		case http.ErrAbortHandler:
			panic(value)
		default:
			h := c.pods.host
			err := fmt.Errorf("the stand-in for %s panicked: %v\n%s", c.describe(), value, trimPanic(string(debug.Stack())))
			h.note(func() { h.world.Halt(err) })
		}
	}()
	f()
}

// program runs a stand-in's Run on a goroutine, for the actor that the kubelet knows as the container's process.
func (c *Container) program(s *StandIn) func(*sim.Actor, *corev1.Pod) error {
	return func(a *sim.Actor, _ *corev1.Pod) error {
		var result error
		go c.call(func() {
			err := s.Run(c.process.ctx, c)
			c.pods.host.note(func() {
				result = err
				a.Wake()
			})
		})
		a.Wait()
		return result
	}
}

// podConn is a program's end of a connection to a container.
type podConn struct {
	net.Conn
	container *Container
	release   func()
}

func (c *podConn) Close() error {
	c.release()
	return c.Conn.Close()
}

// ContainerOf returns the container that a connection from [Dial] has reached, or nil for any other connection.
func ContainerOf(conn net.Conn) *Container {
	if c, ok := conn.(*podConn); ok {
		return c.container
	}
	return nil
}
