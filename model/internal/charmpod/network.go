package charmpod

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/squall/squall/model/internal/sandbox"
	"github.com/squall/squall/model/internal/script"
)

func (s *session) workloadAt(socket string) *Workload {
	if i := slices.IndexFunc(s.Workloads, func(w *Workload) bool { return w.socket() == socket }); i >= 0 {
		return s.Workloads[i]
	}
	return nil
}

func (s *session) Connect(t sandbox.Target) syscall.Errno {
	errno := s.connect(t)
	s.disconnected = s.disconnected || errno != 0
	if t.Socket != "" {
		s.refused = errno != 0
	}
	return errno
}

// connect takes a workload that runs some service to listen on any port. What it is asked there may be a gap.
func (s *session) connect(t sandbox.Target) syscall.Errno {
	if t.Socket != "" {
		switch w := s.workloadAt(t.Socket); {
		case w == nil:
			s.gap("nothing listens on the socket %s", t.Socket)
			return syscall.ENOENT
		case w.Boots == 0:
			return syscall.ENOENT
		case !w.up:
			return syscall.ECONNREFUSED
		}
		return 0
	}
	pod, inCluster := s.podAt(t.Host)
	if pod == s.Pod && pod.listener(t.Port) == nil {
		pod.assumeImageServices()
	}
	if inCluster && (pod == nil || (pod.Charm.RunsCode() && pod.listener(t.Port) == nil)) {
		return syscall.ECONNREFUSED
	}
	return 0
}

// listener returns the workload that would answer on a port now, or nil.
func (p *Pod) listener(port int) *Workload {
	candidates := slices.DeleteFunc(slices.Clone(p.Workloads), func(w *Workload) bool { return !p.script(w.Name).Listens(port) })
	if len(candidates) == 0 {
		candidates = p.Workloads
	}
	if i := slices.IndexFunc(candidates, (*Workload).serves); i >= 0 {
		return candidates[i]
	}
	return nil
}

func (s *session) Exchange(t sandbox.Target, sent []byte) (response []byte, complete bool, errno syscall.Errno) {
	r, err := readRequest(sent)
	if t.Socket != "" && (errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)) {
		return nil, false, 0
	}
	switch {
	case err != nil:
		s.gap("it speaks a protocol other than HTTP to port %d, which cannot be answered", t.Port)
	case t.Socket != "":
		response = s.askPebble(s.workloadAt(t.Socket), r)
	case s.isAPIServer(t.Host):
		response = s.askKubernetes(r)
	default:
		response = s.askServer(t, r)
	}
	if response == nil {
		s.disconnected = true
		return nil, true, syscall.ECONNRESET
	}
	return response, true, 0
}

func readRequest(sent []byte) (*http.Request, error) {
	if !bytes.Contains(sent, []byte("\r\n\r\n")) {
		return nil, io.ErrUnexpectedEOF
	}
	r, err := http.ReadRequest(bufio.NewReader(bytes.NewReader(sent)))
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return r, err
}

func (s *session) askPebble(w *Workload, r *http.Request) []byte {
	if w == nil || w.server == nil {
		return nil
	}
	server := w.server
	if r.Header.Get("Upgrade") == "" {
		s.actor.SleepBetween(time.Millisecond, 10*time.Millisecond)
	}
	if w.server == server {
		if response, ok := server.Serve(r, s.actor.Sleep); ok {
			s.refused = bytes.HasPrefix(response, []byte("HTTP/1.1 4"))
			return response
		}
	}
	s.struck = workloadEnded
	return nil
}

func (s *session) askServer(t sandbox.Target, r *http.Request) []byte {
	s.actor.SleepBetween(time.Millisecond, 50*time.Millisecond)
	address := addressOf(t) + r.URL.RequestURI()
	reply, found := s.Charm.Script().URL(address)
	pod, inCluster := s.podAt(t.Host)
	switch {
	case found:
	case !inCluster || (pod != nil && !pod.Charm.RunsCode()):
		address, _, _ = strings.Cut(address, "?")
		s.unanswered("the URL "+address, fmt.Sprintf(`urls: {%q: {body: ""}}`, address))
	case pod == nil || pod.listener(t.Port) == nil:
		s.struck = workloadEnded
	default:
		reply, found = s.askWorkload(pod.listener(t.Port), t.Port, r.URL.Path)
	}
	if !found {
		return nil
	}
	body, mediaType := []byte(reply.Body), "text/plain; charset=utf-8"
	if bytes.HasPrefix(body, []byte("{")) || bytes.HasPrefix(body, []byte("[")) {
		mediaType = "application/json"
	}
	return respond(r, reply.Status, http.Header{"Content-Type": {mediaType}}, body)
}

func (s *session) askWorkload(w *Workload, port int, path string) (script.Reply, bool) {
	reply, found := w.pod.script(w.Name).Route(port, path)
	if !found {
		s.gap(`the request for %s on port %d of the container %s has no answer. For the squall.yaml of %s: `+
			`workload: {%s: {http: [{port: %d, path: %s, body: ""}]}}`, path, port, w.Name, w.pod.Charm.Name, w.Name, port, word(path))
	}
	return reply, found
}

// addressOf returns a URL's scheme and host.
func addressOf(t sandbox.Target) string {
	scheme, usual := "http://", 80
	if t.TLS {
		scheme, usual = "https://", 443
	}
	return scheme + strings.TrimSuffix(net.JoinHostPort(t.Host, strconv.Itoa(t.Port)), ":"+strconv.Itoa(usual))
}

func respond(to *http.Request, code int, header http.Header, body []byte) []byte {
	var whole bytes.Buffer
	response := http.Response{
		StatusCode: code, ProtoMajor: 1, ProtoMinor: 1, Request: to, Header: header, Close: true,
		ContentLength: int64(len(body)), Body: io.NopCloser(bytes.NewReader(body)),
	}
	_ = response.Write(&whole) // A buffer takes all.
	return whole.Bytes()
}
