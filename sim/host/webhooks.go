package host

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"runtime/debug"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/admission"
)

// webhookTimeout is the API server's default.
const webhookTimeout = 10 * time.Second

// Webhooks returns where a program registers its webhooks, given the context that it was started
// with. They are served for as long as it lives. It returns nil for any other context.
func Webhooks(ctx context.Context) *http.ServeMux {
	if p, ok := ctx.Value(processKey{}).(*process); ok {
		return p.webhooks
	}
	return nil
}

// serving returns a living process that serves a request, or nil. One that stands still is out of its Service.
func (h *Host) serving(r *http.Request) *process {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	var ready []*process
	for _, p := range h.running {
		_, pattern := p.webhooks.Handler(r)
		isOtherProgram := len(ready) > 0 && (p.UserAgent == "" || p.UserAgent != ready[0].UserAgent)
		if pattern != "" && !isOtherProgram && p.suspension.Load() == nil {
			ready = append(ready, p)
		}
	}
	if len(ready) == 0 {
		return nil
	}
	h.reviews++
	return ready[h.reviews%len(ready)]
}

func (p *process) serveWebhook(w http.ResponseWriter, r *http.Request) {
	defer func() {
		if value := recover(); value != nil {
			p.host.panicked(p, fmt.Sprint(value), string(debug.Stack()), false)
			w.WriteHeader(http.StatusInternalServerError)
		}
	}()
	p.webhooks.ServeHTTP(w, r)
}

// callWebhook implements sim.Webhooks.
func (h *Host) callWebhook(path string, review []byte) ([]byte, error) {
	r := &http.Request{
		Method: http.MethodPost, URL: &url.URL{Path: path}, Header: http.Header{"Content-Type": {"application/json"}},
		Body: io.NopCloser(bytes.NewReader(review)), ContentLength: int64(len(review)),
	}
	if h.bubble != "" {
		h.waitFor(synctest.Wait) // A program that has just been started has yet to register.
	}
	p := h.serving(r)
	switch {
	case p == nil && (h.webhookPaths[path] || h.anySuspended()):
		return nil, errRefused
	case p == nil:
		return nil, admission.ErrUnserved
	case h.webhookPaths == nil:
		h.webhookPaths = map[string]bool{}
	}
	h.webhookPaths[path] = true
	ctx, cancel := context.WithTimeout(p.ctx, webhookTimeout)
	defer cancel()
	answer, done, earlier := httptest.NewRecorder(), make(chan struct{}), h.takeRequests()
	defer h.handIn(func() { h.requests = append(h.requests, earlier...) })
	go func() {
		defer close(done)
		p.serveWebhook(answer, r.WithContext(ctx))
	}()
	if !h.serveUntil(ctx, done) {
		return nil, ctx.Err()
	}
	if answer.Code != http.StatusOK {
		return nil, errors.New("it answered " + http.StatusText(answer.Code))
	}
	return answer.Body.Bytes(), nil
}

// serveUntil answers at once what a webhook asks of the cluster. The world is in the middle of a request, and cannot run an actor for it.
func (h *Host) serveUntil(ctx context.Context, done <-chan struct{}) (answered bool) {
	for !answered && ctx.Err() == nil {
		h.waitFor(func() {
			select {
			case <-done:
				answered = true
			case <-ctx.Done():
			case <-h.knock:
				if h.bubble != "" {
					synctest.Wait()
				}
			}
		})
		if answered {
			break
		}
		for _, request := range h.takeRequests() {
			if !h.authorize(request) {
				continue
			}
			stop := h.door.ServeAtOnce(request.Exchange, sim.Identity{Name: request.from.Name, Role: sim.Subject})
			request.from.actor.OnExit(func(error) { stop() })
		}
	}
	return answered
}

// WebhookHandler returns what a real API server calls. The world may then be waiting for that server, so
// what a webhook asks of the cluster goes straight there.
func (h *Host) WebhookHandler(server *rest.Config) (http.Handler, error) {
	client, err := rest.HTTPClientFor(server)
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(server.Host)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if p := h.serving(r); p == nil {
			http.Error(w, errRefused.Error(), http.StatusServiceUnavailable)
		} else {
			p.serveWebhook(w, r.WithContext(context.WithValue(r.Context(), realServerKey{}, realServer{client, address})))
		}
	}), err
}

type realServerKey struct{}

type realServer struct {
	client  *http.Client
	address *url.URL
}

func (s realServer) forward(r *http.Request, body []byte) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.URL.Scheme, r.URL.Host, r.Host, r.Body = s.address.Scheme, s.address.Host, "", nil
	if len(body) > 0 {
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	return s.client.Transport.RoundTrip(r)
}
