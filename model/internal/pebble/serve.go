package pebble

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"
)

// version is the release of Pebble that the simulation is compared with.
const version = "v1.28.0"

type request struct {
	*http.Request
	query url.Values
	sleep func(time.Duration)
}

// id returns the id in a path such as /v1/changes/ID/wait.
func (r request) id() string { return strings.Split(r.URL.Path, "/")[3] }

// list returns a parameter that may be repeated, and may hold several values with commas between.
func (r request) list(name string) (values []string) {
	for value := range strings.SplitSeq(strings.Join(r.query[name], ","), ",") {
		if value = strings.TrimSpace(value); value != "" {
			values = append(values, value)
		}
	}
	return values
}

func optionalDuration(text string) (time.Duration, error) {
	return time.ParseDuration(cmp.Or(text, "0"))
}

func decode[T any](body io.Reader, into *T) error { return json.NewDecoder(body).Decode(into) }

// reply is a whole HTTP response.
type reply []byte

type handler func(*Server, request) reply

var routes = []struct {
	pattern   string
	get, post handler
}{
	{"/v1/changes/*/wait", (*Server).waitForChange, nil},
	{"/v1/changes/*", (*Server).getChange, (*Server).abortChange},
	{"/v1/changes", (*Server).getChanges, nil},
	{"/v1/checks", (*Server).getChecks, (*Server).postChecks},
	{"/v1/exec", nil, (*Server).exec},
	{"/v1/files", (*Server).getFiles, (*Server).postFiles},
	{"/v1/health", (*Server).getHealth, nil},
	{"/v1/identities", (*Server).getIdentities, (*Server).postIdentities},
	{"/v1/layers", nil, (*Server).addLayer},
	{"/v1/notices/*", (*Server).getNotice, nil},
	{"/v1/notices", (*Server).getNotices, (*Server).addNotice},
	{"/v1/plan", (*Server).getPlan, nil},
	{"/v1/services", (*Server).getServices, (*Server).postServices},
	{"/v1/signals", nil, (*Server).sendSignal},
	{"/v1/system-info", (*Server).getSystemInfo, nil},
	{"/v1/tasks/*/websocket/*", (*Server).openWebSocket, nil},
}

// Serve answers one request with the bytes of a whole HTTP/1.1 response. r.Body must be complete. sleep lets virtual
// time pass: other calls, timers and Stop can happen meanwhile, and it may panic to unwind a killed caller. ok is false
// if the server stopped before it could answer.
func (s *Server) Serve(r *http.Request, sleep func(time.Duration)) (response []byte, ok bool) {
	s.settle()
	if s.stopped {
		return nil, false
	}
	if r.Body == nil {
		r.Body = http.NoBody
	}
	s.records.prune()
	response = s.route(request{r, r.URL.Query(), sleep})
	s.disk.Commit()
	if s.stopped {
		return nil, false
	}
	s.settle()
	return response, true
}

func (s *Server) route(r request) reply {
	if s.broken != nil {
		return failure(http.StatusInternalServerError, "cannot load plan: %v", s.broken)
	}
	for _, route := range routes {
		matched, _ := path.Match(route.pattern, r.URL.Path)
		switch {
		case !matched || strings.HasSuffix(r.URL.Path, "/"):
		case r.Method == http.MethodGet && route.get != nil:
			return route.get(s, r)
		case r.Method == http.MethodPost && route.post != nil:
			return route.post(s, r)
		default:
			return failure(http.StatusMethodNotAllowed, "method %q not allowed", r.Method)
		}
	}
	// This is also the answer for /v1/warnings, which ops can call and Pebble no longer has.
	return failure(http.StatusNotFound, "invalid API endpoint requested")
}

func (s *Server) getSystemInfo(request) reply {
	return success(map[string]string{"boot-id": s.options.BootID, "version": version})
}

func respond(status int, contentType string, body []byte) reply {
	const head = "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %d\r\nConnection: close\r\n\r\n"
	return append(fmt.Appendf(nil, head, status, http.StatusText(status), contentType, len(body)), body...)
}

// envelope is the JSON around every result.
type envelope[T any] struct {
	Type   string `json:"type"`
	Code   int    `json:"status-code"`
	Status string `json:"status"`
	Change string `json:"change,omitempty"`
	Result T      `json:"result,omitzero"`
}

func (e envelope[T]) encode() []byte {
	e.Status = http.StatusText(e.Code)
	// Results hold nothing that JSON cannot express.
	body, _ := json.Marshal(e)
	return body
}

func (e envelope[T]) reply() reply { return respond(e.Code, "application/json", e.encode()) }

func success[T any](result T) reply {
	return envelope[T]{Type: "sync", Code: http.StatusOK, Result: result}.reply()
}

func accepted[T any](c *change, result T) reply {
	return envelope[T]{Type: "async", Code: http.StatusAccepted, Change: c.ID, Result: result}.reply()
}

// problem is an error in a response.
type problem struct {
	Message string `json:"message"`
	Kind    string `json:"kind,omitempty"`
}

func (p problem) reply(status int) reply {
	return envelope[problem]{Type: "error", Code: status, Result: p}.reply()
}

func failure(status int, format string, args ...any) reply {
	return problem{Message: fmt.Sprintf(format, args...)}.reply(status)
}

func badRequest(format string, args ...any) reply {
	return failure(http.StatusBadRequest, format, args...)
}

func badBody(err error) reply { return badRequest("cannot decode request body: %v", err) }

// badData is the wording that some endpoints have for badBody.
func badData(err error) reply { return badRequest("cannot decode data from request body: %v", err) }

func badAction(action string) reply { return badRequest("invalid action %q", action) }
