package envtest

import (
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	tag, path      string
	timeout        time.Duration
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
	call := &webhookCall{review: review, answered: make(chan struct{})}
	call.tag, call.path = splitTag(r.URL.Path)
	call.timeout, _ = time.ParseDuration(r.URL.Query().Get("timeout")) // It is only quoted in errors.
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
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	if call.err != nil {
		// The API server quotes a Status as it is, so its error reads as the one in memory does.
		w.WriteHeader(http.StatusInternalServerError)
		call.answer, _ = json.Marshal(metav1.Status{ // API objects always encode.
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
			Status:   metav1.StatusFailure, Code: http.StatusInternalServerError, Message: call.err.Error(),
		})
	}
	_, _ = w.Write(call.answer) // If the API server has hung up, it says so to its own client.
}
