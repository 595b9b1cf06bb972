package host

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"syscall"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/door"
)

// dialScheme marks the request that stands for a dial, which no API server would see.
const dialScheme = "tcp"

// waits holds how long Linux takes to give up on a connection, by its error.
var waits = map[syscall.Errno]time.Duration{syscall.ETIMEDOUT: 127 * time.Second, syscall.EHOSTUNREACH: 3 * time.Second}

var errNotHosted = errors.New("squall: only the goroutines of a controller or a stand-in can call into the simulated cluster")

// Dial connects a hosted program to a pod, by its address, a Service's, or a name in the cluster's DNS.
func Dial(ctx context.Context, network, address string) (net.Conn, error) {
	p := callerOf(ctx)
	switch {
	case p == nil || p.host.pods == nil || p.actor == nil:
		return nil, &net.OpError{Op: "dial", Net: network, Err: errNotHosted}
	case network != "tcp" && network != "tcp4":
		return nil, &net.OpError{Op: "dial", Net: network, Err: p.host.pods.gap("only TCP is simulated, and not %s", network)}
	}
	return p.dial(ctx, address)
}

// callerOf returns the process that is calling, or nil.
func callerOf(ctx context.Context) *process {
	if p := currentProcess(); p != nil {
		return p
	}
	p, _ := ctx.Value(processKey{}).(*process)
	return p
}

// inWorld has the world run a task in the place of a request, if the process may make that. The task's actor is
// nil during a webhook, when no time can pass.
func (p *process) inWorld(ctx context.Context, method string, address *url.URL, task func(*sim.Actor)) error {
	// The context's other values are left behind, since one of them would send the request to a real server.
	bare, cancel := context.WithCancel(door.WithTask(withCallers(context.Background(), ctx), task))
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	response, err := p.RoundTrip((&http.Request{Method: method, URL: address}).WithContext(bare))
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	if response.StatusCode == http.StatusNoContent {
		return nil
	}
	refusal := &apierrors.StatusError{}
	return cmp.Or[error](json.NewDecoder(response.Body).Decode(&refusal.ErrStatus), refusal)
}

func (p *process) dial(ctx context.Context, address string) (net.Conn, error) {
	host, service, err := net.SplitHostPort(address)
	if err != nil {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: err}
	}
	port, err := strconv.ParseUint(service, 10, 16)
	if err != nil {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: &net.AddrError{Err: "invalid port", Addr: service}}
	}
	var found *listener
	var refusal error
	err = p.inWorld(ctx, http.MethodGet, &url.URL{Scheme: dialScheme, Path: "/dial/" + address}, func(a *sim.Actor) {
		if a != nil {
			a.SleepBetween(time.Millisecond, 5*time.Millisecond)
		}
		found, refusal = p.host.pods.find(p, host, int(port))
	})
	if err != nil {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: dialError(err)}
	}
	if refusal == nil {
		return p.connect(found), nil
	}
	failure := &net.OpError{Op: "dial", Net: "tcp", Err: refusal}
	if number := syscall.Errno(0); errors.As(refusal, &number) {
		failure.Addr, failure.Err = found.dialled.Addr(), os.NewSyscallError("connect", number)
		if !sleep(ctx, waits[number]) {
			failure.Err = dialError(ctx.Err())
		}
	}
	p.publish(sim.Contact{Target: address, Call: "connect", Outcome: failure.Err.Error(), Unreachable: true})
	return nil, failure
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	if d <= 0 {
		return true
	}
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// timeout is a dialer's error for a context's deadline.
type timeout struct{}

func (timeout) Error() string        { return "i/o timeout" }
func (timeout) Timeout() bool        { return true }
func (timeout) Is(target error) bool { return target == context.DeadlineExceeded }

func dialError(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return timeout{}
	}
	return err
}
