package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/remotecommand"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"

	"github.com/squall/squall/sim/internal/network"
)

// Streams are a command's. One that the client did not ask for is empty, or discards what it is given.
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Command runs until it is done, or until the client has gone and ctx ends.
type Command func(ctx context.Context, streams Streams) metav1.Status

// IsWebSocket reports which of the two protocols a request asks for.
func IsWebSocket(r *http.Request) bool { return websocket.IsWebSocketUpgrade(r) }

// Exit returns the status of a command that has ended with a code.
func Exit(code int) metav1.Status {
	if code == 0 {
		return metav1.Status{Status: metav1.StatusSuccess}
	}
	cause := metav1.StatusCause{Type: remotecommand.ExitCodeCauseType, Message: strconv.Itoa(code)}
	return metav1.Status{
		Status: metav1.StatusFailure, Reason: remotecommand.NonZeroExitCodeReason,
		Details: &metav1.StatusDetails{Causes: []metav1.StatusCause{cause}},
	}
}

// Serve upgrades a request, and runs the command on its streams. A client that has gone has nobody to be told of errors.
func Serve(w http.ResponseWriter, r *http.Request, o *corev1.PodExecOptions, run Command) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	open := openSPDY
	if IsWebSocket(r) {
		open = openSocket
	}
	s := open(w, r, o, cancel)
	if s == nil {
		return
	}
	if o.TTY {
		s.Stderr = s.Stdout
	}
	status, _ := json.Marshal(run(ctx, s.Streams)) // It holds only text and numbers.
	// A client that is still sending its input would log an error, by the luck of the scheduler.
	time.Sleep(time.Millisecond)
	s.finish(status)
}

type session struct {
	Streams
	finish func(status []byte)
}

func newSession() *session {
	return &session{Streams: Streams{Stdin: strings.NewReader(""), Stdout: io.Discard, Stderr: io.Discard}}
}

var protocols = []string{remotecommand.StreamProtocolV5Name, remotecommand.StreamProtocolV4Name}

func openSPDY(w http.ResponseWriter, r *http.Request, o *corev1.PodExecOptions, gone func()) *session {
	if _, err := httpstream.Handshake(r, w, protocols); err != nil {
		return nil
	}
	type opened struct {
		httpstream.Stream
		replied <-chan struct{}
	}
	wanted := map[string]bool{
		corev1.StreamTypeError: true, corev1.StreamTypeStdin: o.Stdin, corev1.StreamTypeStdout: o.Stdout,
		corev1.StreamTypeStderr: o.Stderr && !o.TTY, corev1.StreamTypeResize: o.TTY,
	}
	maps.DeleteFunc(wanted, func(_ string, isWanted bool) bool { return !isWanted })
	arrivals := make(chan opened, 5)
	conn := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(s httpstream.Stream, replied <-chan struct{}) error {
		arrivals <- opened{s, replied}
		return nil
	})
	if conn == nil {
		return nil
	}
	go func() {
		<-conn.CloseChan()
		gone()
	}()
	s, streams := newSession(), map[string]httpstream.Stream{}
	// Like the kubelet, this waits for as many streams as the request names, and then gives up.
	timeout := time.After(remotecommand.DefaultStreamCreationTimeout)
	for len(streams) < len(wanted) {
		select {
		case arrived := <-arrivals:
			<-arrived.replied
			streams[arrived.Headers().Get(corev1.StreamType)] = arrived.Stream
		case <-conn.CloseChan():
			return nil
		case <-timeout:
			_ = conn.Close()
			return nil
		}
	}
	if stream := streams[corev1.StreamTypeStdin]; stream != nil {
		s.Stdin = spool(stream)
	}
	if stream := streams[corev1.StreamTypeResize]; stream != nil {
		spool(stream)
	}
	if stream := streams[corev1.StreamTypeStdout]; stream != nil {
		s.Stdout = stream
	}
	if stream := streams[corev1.StreamTypeStderr]; stream != nil {
		s.Stderr = stream
	}
	s.finish = func(status []byte) {
		if stream := streams[corev1.StreamTypeError]; stream != nil {
			_, _ = stream.Write(status)
		}
		_ = conn.Close()
	}
	return s
}

// spool reads a stream ahead, since one that nobody reads holds up the connection.
func spool(from io.Reader) io.Reader {
	in, out := network.Pipe(nil, nil, 0)
	go func() {
		_, _ = io.Copy(in, from)
		_ = in.Close()
	}()
	return out
}

func openSocket(w http.ResponseWriter, r *http.Request, o *corev1.PodExecOptions, gone func()) *session {
	conn, err := (&websocket.Upgrader{Subprotocols: protocols}).Upgrade(w, r, nil)
	if err != nil {
		return nil
	}
	s, turn := newSession(), &sync.Mutex{}
	in, stdin := network.Pipe(nil, nil, 0)
	if o.Stdin {
		s.Stdin = stdin
	}
	if o.Stdout {
		s.Stdout = channel{conn, turn, remotecommand.StreamStdOut}
	}
	if o.Stderr {
		s.Stderr = channel{conn, turn, remotecommand.StreamStdErr}
	}
	go func() {
		defer gone()
		defer func() { _ = in.Close() }()
		for {
			_, message, err := conn.ReadMessage()
			switch {
			case err != nil:
				return
			case len(message) > 0 && message[0] == remotecommand.StreamStdIn:
				_, _ = in.Write(message[1:])
			case bytes.Equal(message, []byte{remotecommand.StreamClose, remotecommand.StreamStdIn}):
				_ = in.Close()
			}
		}
	}()
	s.finish = func(status []byte) {
		_, _ = channel{conn, turn, remotecommand.StreamErr}.Write(status)
		_ = conn.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseNormalClosure, ""), time.Time{})
		_ = conn.Close()
	}
	return s
}

// channel is one stream of a WebSocket. Each message begins with its number.
type channel struct {
	conn   *websocket.Conn
	turn   *sync.Mutex
	number byte
}

func (c channel) Write(data []byte) (int, error) {
	c.turn.Lock()
	defer c.turn.Unlock()
	if err := c.conn.WriteMessage(websocket.BinaryMessage, append([]byte{c.number}, data...)); err != nil {
		return 0, err
	}
	return len(data), nil
}
