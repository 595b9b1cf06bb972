package host

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"
)

// dialTimeout is that of http.DefaultTransport, and of the API server's calls to a kubelet.
const dialTimeout = 30 * time.Second

// realConnections says that the default transport may hold some in its pool.
var realConnections atomic.Bool

// defaultTransport is nil if a program has put another type in its place.
var defaultTransport, _ = http.DefaultTransport.(*http.Transport)

// The transport is changed in place, and this early, so that its clones are changed too. For all but a hosted
// program it works as before.
func init() {
	t := defaultTransport
	if t == nil || t.DialContext == nil || t.Proxy == nil {
		return
	}
	dial, proxy := t.DialContext, t.Proxy
	t.Proxy = func(r *http.Request) (*url.URL, error) {
		if isHosted(r.Context()) {
			return nil, nil
		}
		return proxy(r)
	}
	t.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		if !isHosted(ctx) {
			realConnections.Store(true)
			return dial(ctx, network, address)
		}
		ctx, cancel := context.WithTimeout(ctx, dialTimeout)
		defer cancel()
		return Dial(ctx, network, address)
	}
}

// isHosted also holds for a goroutine of a run whose process is not known.
func isHosted(ctx context.Context) bool {
	return callerOf(ctx) != nil || (currentBubble() != "" && currentHost() != nil)
}

// dropRealConnections keeps a program from reusing one that the test has made. It is called outside a bubble.
func dropRealConnections() {
	if realConnections.Swap(false) {
		defaultTransport.CloseIdleConnections()
	}
}

// guardResolver keeps a program with a dialer of its own from looking up a name on the real network. It is called
// outside a bubble.
func guardResolver() {
	// Go makes a package-level channel at its first look-up, which must not belong to a bubble.
	refuse := func(context.Context, string, string) (net.Conn, error) { return nil, errNotHosted }
	_, _ = (&net.Resolver{PreferGo: true, Dial: refuse}).LookupHost(context.Background(), "squall.invalid.")
	dial := net.DefaultResolver.Dial
	if dial == nil {
		dial = (&net.Dialer{}).DialContext
	}
	net.DefaultResolver.PreferGo = true
	net.DefaultResolver.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		switch p := callerOf(ctx); {
		case p != nil && p.host.pods != nil:
			return nil, p.host.pods.gap("a name was looked up past the simulated network, by net.Dial, a look-up or " +
				"an http.Transport of the program's own: give that properties.Dial as its dialer")
		case isHosted(ctx):
			return nil, errNotHosted
		}
		return dial(ctx, network, address)
	}
}
