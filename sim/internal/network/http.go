package network

import (
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"math/big"
	"net"
	"net/http"
	"strings"
	"sync"
)

// ServeHTTP answers one request on a connection, in the background. No connection is kept alive, since a client's
// pool may outlive the run.
func ServeHTTP(ctx context.Context, conn net.Conn, handler http.Handler) {
	server := &http.Server{
		Handler: handler, BaseContext: func(net.Listener) context.Context { return ctx }, ErrorLog: log.New(io.Discard, "", 0),
		Protocols: &http.Protocols{},
	}
	server.Protocols.SetHTTP1(true)
	server.SetKeepAlivesEnabled(false)
	_ = server.Serve(&single{conn: conn}) // It ends at the second Accept.
}

// single is a listener that has one connection.
type single struct {
	conn  net.Conn
	taken bool
}

func (s *single) Accept() (net.Conn, error) {
	if s.taken {
		return nil, net.ErrClosed
	}
	s.taken = true
	return s.conn, nil
}

func (*single) Close() error { return nil }

func (s *single) Addr() net.Addr { return s.conn.LocalAddr() }

// SelfSigned returns a certificate that nobody trusts. It draws no randomness, which would make a first run differ.
var SelfSigned = sync.OnceValues(func() (tls.Certificate, error) {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	der, err := x509.CreateCertificate(strings.NewReader(""), template, template, key.Public(), key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
})
