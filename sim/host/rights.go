package host

import (
	"fmt"
	"net/http"
	"path"
	"runtime"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/squall/squall/sim"
)

// Authorizer decides what a program may do. Its errors are sent as the server's.
type Authorizer interface {
	// Authorize is asked first, of each request.
	Authorize(w *sim.World, r *http.Request, body []byte) error
	// AuthorizeWrite is asked of each write as it reaches the server.
	AuthorizeWrite(w *sim.World, r sim.Request) error
}

// Forbidden says that a program's [Authorizer] answered a request with 403.
type Forbidden struct {
	Err error
	// Origin says what in the program made the request, and Stack shows it. Either may be empty.
	Origin, Stack string
}

// Type implements sim.Fact.
func (Forbidden) Type() string { return "request" }

func (f Forbidden) String() string { return "403 Forbidden: " + f.Err.Error() }

// authorize answers a request that its process may not make, and reports whether it may.
func (h *Host) authorize(request parked) bool {
	p := request.from
	if p.Authorizer == nil || request.URL().Scheme == dialScheme {
		return true
	}
	err := p.Authorizer.Authorize(h.world, &http.Request{Method: request.Method(), URL: request.URL()}, request.Body())
	if err == nil {
		return true
	}
	h.publishForbidden(request, err)
	request.Refuse(err)
	return false
}

// authorizeWrite is an interceptor.
func (h *Host) authorizeWrite(call sim.Call, next func(sim.Call) (sim.Response, error)) (sim.Response, error) {
	request, hosted := h.inFlight[call.Actor]
	if !hosted || request.from.Authorizer == nil || !call.Verb.Writes() {
		return next(call)
	}
	if err := request.from.Authorizer.AuthorizeWrite(h.world, call.Request); err != nil {
		h.publishForbidden(request, err)
		return sim.Response{}, err
	}
	return next(call)
}

func (h *Host) publishForbidden(request parked, err error) {
	if !apierrors.IsForbidden(err) {
		return
	}
	fact := Forbidden{Err: err, Stack: formatCallers(request.callers)}
	switch line := ownLine(request.callers); {
	case passesThrough(request.callers, electionPackage):
		fact.Origin = "leader election"
	case passesThrough(request.callers, "cache.(*Reflector)"):
		fact.Origin, fact.Stack = h.informerOrigin(request)
	case line != "":
		fact.Origin = line
	case passesThrough(request.callers, "client-go/tools/record"), passesThrough(request.callers, "client-go/tools/events"):
		fact.Origin, fact.Stack = "its event recorder", ""
	}
	h.world.Publish(request.from.actor.Identity(), fact)
}

// askerOf returns the number of the calling goroutine if the request may be an informer's that is refused.
func (p *process) askerOf(r *http.Request) string {
	if p.Authorizer == nil || r.Method != http.MethodGet || r.URL.RawQuery == "" {
		return ""
	}
	var start [32]byte
	return strings.Fields(string(start[:runtime.Stack(start[:], false)]))[1]
}

// informerOrigin looks for the line that started an informer. The goroutine that did so mostly still waits for it.
func (h *Host) informerOrigin(request parked) (origin, stack string) {
	// An informer tries for ever, and one look at all goroutines is enough.
	if h.informersTraced[request.URL().Path] {
		return "an informer", ""
	}
	h.informersTraced[request.URL().Path] = true
	byNumber := map[string]goroutine{}
	for _, g := range h.goroutines() {
		byNumber[g.number] = g
	}
	for g := byNumber[request.asker]; g.text != ""; g = byNumber[g.parent] {
		if strings.Contains(g.text, "controller-runtime/pkg/internal/source.") {
			return "the informer of a controller's For, Owns or Watches", ""
		}
		if _, place := g.ownFrame(); place != "" && g.number != request.asker {
			if strings.Contains(g.text, "cache.(*informerCache).") {
				return fmt.Sprintf("the informer that a cached read at %s starts", path.Base(place)), g.text
			}
			return fmt.Sprintf("an informer that was started before %s", path.Base(place)), g.text
		}
	}
	return "an informer", ""
}
