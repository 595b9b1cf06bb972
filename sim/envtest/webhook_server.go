package envtest

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// webhookServer takes the API server's calls to webhooks on loopback. It answers none itself: each
// waits until the world next waits for the API server.
type webhookServer struct {
	server *httptest.Server
	calls  chan *webhookCall
	// probes counts the probes so far.
	probes int
}

type webhookCall struct {
	path           string
	review, answer []byte
	err            error
	answered       chan struct{}
}

func startWebhookServer() *webhookServer {
	s := &webhookServer{calls: make(chan *webhookCall)}
	s.server = httptest.NewUnstartedServer(s)
	s.server.Config.ErrorLog = log.New(io.Discard, "", 0) // The API server drops connections as it likes.
	s.server.StartTLS()
	return s
}

func (s *webhookServer) stop() {
	if s != nil {
		_ = s.server.Config.Close() // This ends the calls that still wait, as Close would not.
		s.server.Close()
	}
}

// address returns how to reach a path. The tag is for the caller to know the address by.
func (s *webhookServer) address(tag, path string) admissionv1.WebhookClientConfig {
	return admissionv1.WebhookClientConfig{
		URL:      new(s.server.URL + "/" + tag + "/" + strings.TrimPrefix(path, "/")),
		CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.server.Certificate().Raw}),
	}
}

// tagOf returns the tag of one of the server's addresses, and nothing for any other.
func (s *webhookServer) tagOf(address admissionv1.WebhookClientConfig) string {
	if address.URL == nil || !strings.HasPrefix(*address.URL, s.server.URL+"/") {
		return ""
	}
	tag, _ := splitTag(strings.TrimPrefix(*address.URL, s.server.URL))
	return tag
}

func splitTag(tagged string) (tag, path string) {
	tag, path, _ = strings.Cut(strings.TrimPrefix(tagged, "/"), "/")
	return tag, "/" + path
}

// waiting receives the calls. Without a server there are none.
func (s *webhookServer) waiting() <-chan *webhookCall {
	if s == nil {
		return nil
	}
	return s.calls
}

func (s *webhookServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	review, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	_, path := splitTag(r.URL.Path)
	call := &webhookCall{path: path, review: review, answered: make(chan struct{})}
	select {
	case s.calls <- call:
	case <-r.Context().Done():
		return
	}
	select {
	case <-call.answered:
	case <-r.Context().Done():
		return
	}
	if call.err != nil {
		http.Error(w, call.err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	_, _ = w.Write(call.answer) // If the API server has hung up, it says so to its own client.
}
