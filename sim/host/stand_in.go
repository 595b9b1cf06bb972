package host

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// StandIn is Go code in the place of what runs in some containers. It answers only while such a container runs.
// Its functions are called on goroutines of their own, in virtual time. Of several that fit a call, the first answers.
type StandIn struct {
	// Container is the container's name, Image a part of its image, and Labels some of its pod's. All that are set
	// must match.
	Container, Image string
	Labels           map[string]string
	// Host, in place of those, is the name or address of a server outside the cluster. That is always up.
	Host string

	// Ports are those on which HTTP or TCP answers. By default it is all but those of the pod's other containers.
	Ports []int
	// HTTP answers a request, with or without TLS. The request's context ends with the container.
	HTTP func(c *Container, w http.ResponseWriter, r *http.Request)
	// TCP speaks a protocol of its own. The connection is closed when it returns, or the container ends.
	TCP func(c *Container, conn net.Conn)
	// Exec runs a command. It may return an [ExitCode], or [ErrNoAnswer] for a command that it does not know. Any
	// other error is written to Stderr, and is the code 1.
	Exec func(ctx context.Context, c *Container, command Command) error
	// Logs returns all that the container has logged so far. It is also asked of one that has ended.
	// Squall applies the options Previous, Follow, TailLines and LimitBytes.
	Logs func(c *Container, options *corev1.PodLogOptions) string
	// Run is the container's process. It is called at each start, and ctx ends when the container is stopped. If it
	// returns first, the container exits: with 0 for nil, with an [ExitCode], or else with 1.
	Run func(ctx context.Context, c *Container) error
}

// Command is one exec in a container. A stream that the caller did not ask for is empty, or discards.
type Command struct {
	Args           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// ExitCode is the error with which a command or a container ends.
type ExitCode uint8

func (c ExitCode) Error() string { return "exit status " + strconv.Itoa(int(c)) }

// ExitStatus returns the code.
func (c ExitCode) ExitStatus() int { return int(c) }

// ErrNoAnswer leaves a command to the next stand-in. If there is none, it is reported as a gap in the test.
var ErrNoAnswer = errors.New("the stand-in has no answer")

// Check says what is wrong with a stand-in, or returns nil.
func (s *StandIn) Check() error {
	choosesContainer := s.Container != "" || s.Image != "" || len(s.Labels) > 0
	switch {
	case s.HTTP != nil && s.TCP != nil:
		return errors.New("it has both HTTP and TCP: make two stand-ins, each with its Ports")
	case s.HTTP == nil && s.TCP == nil && len(s.Ports) > 0:
		return errors.New("it has Ports, but neither HTTP nor TCP")
	case s.HTTP == nil && s.TCP == nil && s.Exec == nil && s.Logs == nil && s.Run == nil:
		return errors.New("it has none of HTTP, TCP, Exec, Logs and Run")
	case s.Host != "" && (choosesContainer || s.Exec != nil || s.Logs != nil || s.Run != nil):
		return errors.New("a Host is no container, and takes only Ports, and HTTP or TCP")
	case net.ParseIP(s.Host) == nil && strings.ContainsAny(s.Host, ":/"):
		return errors.New("its Host must be a bare name or address, with no scheme or port")
	case slices.ContainsFunc(s.Ports, func(port int) bool { return port < 1 || port > 65535 }):
		return errors.New("its Ports must be from 1 to 65535")
	}
	return nil
}

func (s *StandIn) fits(pod *corev1.Pod, spec *corev1.Container) bool {
	return s.Host == "" && (s.Container == "" || s.Container == spec.Name) && strings.Contains(spec.Image, s.Image) &&
		labels.ValidatedSetSelector(s.Labels).Matches(labels.Set(pod.Labels))
}

func (s *StandIn) listens() bool { return s.HTTP != nil || s.TCP != nil }
