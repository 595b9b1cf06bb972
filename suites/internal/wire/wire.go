// Package wire carries requests to the server of squall juju, on a socket that only its user can use.
// The pytest plugin speaks the same protocol: one line of JSON each way, on a connection of its own.
package wire

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
)

// Protocol changes when a client and a server can no longer understand each other.
const Protocol = 1

// ServerVariable is the environment variable that names the server to ask.
const ServerVariable = "SQUALL_SERVER"

// Kind is what a request asks for.
type Kind string

// The kinds. The first three are calls of the programs of those names.
const (
	Juju       Kind = "juju"
	Kubectl    Kind = "kubectl"
	Charmcraft Kind = "charmcraft"
	Sleep      Kind = "sleep"
	Begin      Kind = "begin"
	Verdict    Kind = "verdict"
	Address    Kind = "address"
	Stop       Kind = "stop"
)

// Request sets only the fields of its kind.
type Request struct {
	Protocol int  `json:"protocol"`
	Kind     Kind `json:"kind"`

	// These are for a program. Model is $JUJU_MODEL.
	Args  []string `json:"args,omitempty"`
	Dir   string   `json:"dir,omitempty"`
	Stdin []byte   `json:"stdin,omitempty"`
	Model string   `json:"model,omitempty"`
	// IsProcess says that the caller is the command, of whose answer the plugin sees nothing.
	IsProcess bool `json:"is_process,omitempty"`
	// Charms and Assume add to the server's. Flags are those that it must have been started with.
	Charms []string `json:"charms,omitempty"`
	Assume []string `json:"assume,omitempty"`
	Flags  []string `json:"flags,omitempty"`

	// Seconds is for Sleep.
	Seconds float64 `json:"seconds,omitempty"`

	// These are for Begin. Run 0 has no faults.
	Module string `json:"module,omitempty"`
	Test   string `json:"test,omitempty"`
	Run    int    `json:"run,omitempty"`

	// These are for Verdict. Failure is the test's own. Compare has the models come to rest first.
	Failure string `json:"failure,omitempty"`
	Compare bool   `json:"compare,omitempty"`

	// Host is for Address.
	Host string `json:"host,omitempty"`
}

// Response sets only the fields of its request's kind.
type Response struct {
	// Clock counts the virtual seconds that the callers have spent.
	Clock float64 `json:"clock"`
	// Error is a failure of Squall itself, or of the request.
	Error string `json:"error,omitempty"`

	// These are a program's. Lack names what is not modelled, if that is why it failed.
	Stdout []byte `json:"stdout"`
	Stderr []byte `json:"stderr"`
	Code   int    `json:"code"`
	Lack   string `json:"lack"`

	// These are for Verdict and Stop. Doubt is why a pass means little.
	Violation string `json:"violation"`
	Note      string `json:"note"`
	Doubt     string `json:"doubt"`

	// Owner is for Address.
	Owner string `json:"owner"`
}

// ErrNoServer says that nobody has taken the request.
var ErrNoServer = errors.New("no server of squall juju is there")

// ErrTaken says that another server has the name.
var ErrTaken = errors.New("another server of squall juju has that name")

// address is in the abstract namespace, so that even a kill leaves no file.
func address(name string) *net.UnixAddr {
	return &net.UnixAddr{Net: "unix", Name: fmt.Sprintf("@squall-juju-%d-%s", os.Getuid(), name)}
}

// Ask returns the response of the server of this name.
func Ask(ctx context.Context, name string, request Request) (response Response, err error) {
	conn, err := net.DialUnix("unix", nil, address(name))
	if err != nil {
		return response, unanswered(err)
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if err := checkPeer(conn); err != nil {
		return response, err
	}
	request.Protocol = Protocol
	if err := json.NewEncoder(conn).Encode(request); err != nil {
		return response, unanswered(err)
	}
	if err := json.NewDecoder(conn).Decode(&response); err != nil {
		return response, unanswered(fmt.Errorf("the server of squall juju gave no answer: %w", err))
	}
	return response, nil
}

// Listener takes requests.
type Listener struct{ socket *net.UnixListener }

// Listen takes a name.
func Listen(name string) (*Listener, error) {
	if err := Supported(); err != nil {
		return nil, err
	}
	socket, err := net.ListenUnix("unix", address(name))
	if isTaken(err) {
		return nil, ErrTaken
	}
	return &Listener{socket}, err
}

// Close refuses those that are waiting, whose Ask then returns [ErrNoServer].
func (l *Listener) Close() { _ = l.socket.Close() }

// Serve answers one request at a time, until the listener is closed.
func (l *Listener) Serve(answer func(Request) Response) {
	for {
		conn, err := l.socket.AcceptUnix()
		if err != nil {
			return
		}
		var request Request
		if checkPeer(conn) == nil {
			var response Response
			switch err := json.NewDecoder(conn).Decode(&request); {
			case err != nil:
				response.Error = "the request cannot be read: " + err.Error()
			case request.Protocol != Protocol:
				response.Error = fmt.Sprintf("the client speaks protocol %d, and the server %d: take both from one version of Squall", request.Protocol, Protocol)
			default:
				response = answer(request)
			}
			_ = json.NewEncoder(conn).Encode(response) // A caller may have been killed.
		}
		_ = conn.Close()
	}
}
