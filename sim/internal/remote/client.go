// Package remote speaks the protocols of a pod's exec, SPDY and WebSocket, over connections in memory.
package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"

	"github.com/gorilla/websocket"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	oldspdy "k8s.io/apimachinery/pkg/util/httpstream/spdy" //nolint:staticcheck // client-go still uses it.
	clientsocket "k8s.io/client-go/transport/websocket"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

// Dialer opens a connection to the API server.
type Dialer func(ctx context.Context, network, address string) (net.Conn, error)

// Redirect makes one of client-go's upgrading round trippers use a dialer. It returns nil for any other. They take
// no dialer from a rest.Config, and an executor goes back to the very same one for its connection, so that is changed.
func Redirect(rt http.RoundTripper, dial Dialer) http.RoundTripper {
	// The constructors refuse only a transport that is not an http.Transport, or that comes with other settings.
	switch rt := rt.(type) {
	case *oldspdy.SpdyRoundTripper:
		config := oldspdy.RoundTripperConfig{UpgradeTransport: &http.Transport{DialContext: dial}}
		redirected, _ := oldspdy.NewRoundTripperWithConfig(config)
		*rt = *redirected
		return plain{rt}
	case *spdy.SpdyRoundTripper:
		config := spdy.RoundTripperConfig{UpgradeTransport: &http.Transport{DialContext: dial}}
		redirected, _ := spdy.NewRoundTripperWithConfig(config)
		*rt = *redirected
		return plain{rt}
	case *clientsocket.RoundTripper:
		return socketClient{rt, dial}
	}
	return nil
}

// plain leaves out TLS.
type plain struct{ http.RoundTripper }

func (p plain) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.URL.Scheme = "http"
	return p.RoundTripper.RoundTrip(r)
}

type socketClient struct {
	holder *clientsocket.RoundTripper
	dial   Dialer
}

func (s socketClient) RoundTrip(r *http.Request) (*http.Response, error) {
	dialer := websocket.Dialer{NetDialContext: s.dial}
	for name, values := range r.Header {
		if http.CanonicalHeaderKey(name) == "Sec-Websocket-Protocol" {
			dialer.Subprotocols = values
		}
	}
	address := url.URL{Scheme: "ws", Host: r.URL.Host, Path: r.URL.Path, RawQuery: r.URL.RawQuery}
	conn, response, err := dialer.DialContext(r.Context(), address.String(), nil)
	if errors.Is(err, websocket.ErrBadHandshake) {
		refusal := &apierrors.StatusError{}
		if json.NewDecoder(response.Body).Decode(&refusal.ErrStatus) != nil {
			return nil, &httpstream.UpgradeFailureError{Cause: fmt.Errorf("%w (%s)", err, response.Status)}
		}
		return nil, &httpstream.UpgradeFailureError{Cause: refusal}
	}
	s.holder.Conn = conn
	return response, err
}
