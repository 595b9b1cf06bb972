// Package pebble simulates Pebble, the service manager in a charm's workload containers. It speaks Pebble's HTTP API
// over a file system in memory and in virtual time. No program really runs.
package pebble

import (
	"net/http"
	"time"

	"github.com/squall/squall/model/internal/files"
)

// Clock is virtual time. After's f must not block.
type Clock interface {
	Now() time.Time
	After(d time.Duration, f func()) (stop func())
}

// Output is what a command printed, and its exit code.
type Output struct {
	Stdout, Stderr string
	Code           int
}

// Workload says what the container's programs would do.
type Workload interface {
	Exec(command []string) (Output, bool)
	Status(port int, path string) (code int, ok bool)
	Unanswered(command []string)
	Missing(path string, folder bool)
}

// Records is what outlives the container.
type Records struct{}

// Options says what a server works on.
type Options struct {
	Root     *files.Node
	Records  *Records
	Clock    Clock
	Workload Workload
	BootID   string
	OnEvent  func()
}

// Server is one run of Pebble.
type Server struct{ stopped bool }

// New starts a server.
func New(Options) *Server { return &Server{} }

// Stop ends the container.
func (s *Server) Stop() { s.stopped = true }

// Serve answers one request.
func (s *Server) Serve(*http.Request, func(time.Duration)) (response []byte, ok bool) {
	return []byte("HTTP/1.1 501 Not Implemented\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"), !s.stopped
}

// Service is a service of the plan.
type Service struct {
	Name, Definition string
	Enabled, Running bool
	Starts           int
}

// Services lists the services by name.
func (s *Server) Services() []Service { return nil }

// Plan returns the combined plan as YAML.
func (s *Server) Plan() string { return "{}\n" }

// EventKind says which hook an event becomes.
type EventKind int

// The kinds of event.
const (
	CustomNotice EventKind = iota
	CheckFailed
	CheckRecovered
)

// Event is what Juju's agent turns into a hook.
type Event struct {
	Kind                 EventKind
	NoticeID, Key, Check string
}

// EventsAfter returns the events since a cursor.
func (r *Records) EventsAfter(cursor int) (events []Event, next int) { return nil, cursor }

// Down reports whether a check of a level is down.
func (s *Server) Down(string) bool { return false }
