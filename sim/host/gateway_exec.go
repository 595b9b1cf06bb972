package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/network"
	"github.com/squall/squall/sim/internal/remote"
	"github.com/squall/squall/sim/kind"
)

// killed is the exit code of a command whose container ends.
const killed = 137

func (g *gatewayCall) exec() error {
	query := g.r.URL.Query()
	options := &corev1.PodExecOptions{
		Container: query.Get("container"), Command: query["command"],
		Stdin: g.flag("stdin"), Stdout: g.flag("stdout"), Stderr: g.flag("stderr"), TTY: g.flag("tty"),
	}
	call := "exec " + firstWords(options.Command)
	var c *Container
	var kubelet string
	err := g.ask(kind.Pod, g.name, func(o kind.Object) (err error) {
		pod := o.(*corev1.Pod)
		options.Container, err = containerIn(pod, options.Container)
		if err == nil && pod.Spec.NodeName == "" {
			return g.unreachable(call, apierrors.NewBadRequest("pod "+pod.Name+" does not have a host assigned"))
		}
		c, kubelet = g.pods.Running(pod.UID, options.Container), g.pods.downKubelet(pod)
		return err
	})
	switch {
	case err != nil:
		return err
	case !options.Stdin && !options.Stdout && !options.Stderr:
		return apierrors.NewBadRequest("you must specify at least 1 of stdin, stdout, stderr")
	case len(options.Command) == 0:
		return apierrors.NewBadRequest("you must specify at least 1 command")
	case kubelet != "":
		sleep(g.r.Context(), dialTimeout)
		return g.refuseExec(options, g.unreachable(call, fmt.Errorf("error dialing backend: dial tcp %s: i/o timeout", kubelet)))
	case c == nil:
		return g.refuseExec(options, g.unreachable(call, fmt.Errorf("container not found (%q)", options.Container)))
	}
	remote.Serve(g.w, g.r, options, func(ctx context.Context, s remote.Streams) metav1.Status {
		return g.run(ctx, c, call, Command{Args: options.Command, Stdin: s.Stdin, Stdout: s.Stdout, Stderr: s.Stderr})
	})
	return nil
}

// flag reads an option as the API server does.
func (g *gatewayCall) flag(name string) bool {
	values := g.r.URL.Query()[name]
	return len(values) > 0 && values[0] != "0" && !strings.EqualFold(values[0], "false")
}

// refuseExec passes on the kubelet's error. The API server accepts a WebSocket before it calls the kubelet.
func (g *gatewayCall) refuseExec(options *corev1.PodExecOptions, err error) error {
	if !remote.IsWebSocket(g.r) {
		return err
	}
	remote.Serve(g.w, g.r, options, func(context.Context, remote.Streams) metav1.Status {
		return apierrors.NewInternalError(fmt.Errorf("unable to upgrade connection: %w", err)).Status()
	})
	return nil
}

// run ends when the command or its container does.
func (g *gatewayCall) run(client context.Context, c *Container, call string, command Command) metav1.Status {
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	defer context.AfterFunc(client, cancel)()
	command.Stdout, command.Stderr = mortalWriter{command.Stdout, c}, mortalWriter{command.Stderr, c}
	results := make(chan error, 1)
	go c.call(func() { results <- c.exec(ctx, command) })
	var err error
	select {
	case err = <-results:
	case <-ctx.Done():
	}
	contact := sim.Contact{Target: c.title(), Call: call}
	code := ExitCode(0)
	switch {
	case errors.Is(context.Cause(c.ctx), errNodeDown):
		sleep(client, network.KeepAlive)
		return statusOf(g.unreachable(call, errors.New("error reading from error stream: read: connection timed out")))
	case !c.runs():
		code, contact.Unreachable = killed, true
	case client.Err() != nil:
		return statusOf(client.Err())
	case errors.Is(err, ErrNoAnswer):
		return statusOf(g.pods.gap("nothing answers the %s in %s: give it a StandIn with Exec", call, c.describe()))
	case err != nil && !errors.As(err, &code):
		code = 1
		_, _ = fmt.Fprintln(command.Stderr, err) // The client may have gone.
	}
	contact.Outcome = "exit code " + strconv.Itoa(int(code))
	g.from.publish(contact)
	return remote.Exit(int(code))
}

func (c *Container) exec(ctx context.Context, command Command) error {
	for _, s := range c.standIns {
		if s.Exec == nil {
			continue
		}
		if err := s.Exec(ctx, c, command); !errors.Is(err, ErrNoAnswer) {
			return err
		}
	}
	return ErrNoAnswer
}

// mortalWriter drops what a stand-in writes after its container's end.
type mortalWriter struct {
	io.Writer
	container *Container
}

func (w mortalWriter) Write(data []byte) (int, error) {
	if !w.container.runs() {
		return 0, io.ErrClosedPipe
	}
	return w.Writer.Write(data)
}

var plainWord = regexp.MustCompile(`^[A-Za-z/.][\w./-]*$`)

// firstWords stops before a command's options and values, which may be secret and tend to differ from call to call.
func firstWords(args []string) string {
	const most = 2
	if len(args) > 2 && strings.HasSuffix(args[0], "sh") && args[1] == "-c" {
		return args[0] + " -c " + firstWords(strings.Fields(args[2]))
	}
	n := 0
	for n < min(len(args), most) && plainWord.MatchString(args[n]) {
		n++
	}
	if n < len(args) {
		return strings.Join(append(args[:n:n], "..."), " ")
	}
	return strings.Join(args, " ")
}
