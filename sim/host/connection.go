package host

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/network"
)

const (
	// answerTime keeps a protocol that never waits from stopping the clock.
	answerTime = time.Millisecond
	// tlsHandshake is the first byte of one.
	tlsHandshake = 0x16
)

// source is a program's end of each connection.
var source = network.Target{Address: "10.0.0.2", Port: 40000}

// connect returns a connection that lasts until the process or the container ends.
func (p *process) connect(l *listener) net.Conn {
	c, from, latency := l.container, source, time.Duration(0)
	if own := p.container; own != nil && own.pod != nil {
		from.Address = own.pod.Status.PodIP
	}
	if l.standIn == nil || l.standIn.HTTP == nil {
		latency = answerTime
		p.publish(sim.Contact{Target: c.title(), Call: "connect to port " + strconv.Itoa(l.port), Outcome: "accepted"})
	}
	client, server := network.Pipe(from.Addr(), l.dialled.Addr(), latency)
	fails := func(outcome string) {
		p.publish(sim.Contact{Target: c.title(), Call: "port " + strconv.Itoa(l.port), Outcome: outcome, Unreachable: true})
	}
	stopBreak := context.AfterFunc(c.ctx, func() {
		fails("the container ended")
		if errors.Is(context.Cause(c.ctx), errNodeDown) {
			server.Vanish()
		} else {
			server.Abort(syscall.ECONNRESET)
		}
	})
	stopClose := context.AfterFunc(p.ctx, func() { _ = client.Close() })
	go func() {
		if sleep(c.ctx, l.hangs) {
			p.answer(l, mortalConn{server, c})
		}
	}()
	if l.hangs > 0 {
		fails("it hangs")
	}
	return &podConn{Conn: client, container: c, release: func() {
		stopClose()
		stopBreak()
	}}
}

// mortalConn is a container's end of a connection. What a stand-in does after the container's end reaches nobody.
type mortalConn struct {
	*network.Conn
	container *Container
}

func (c mortalConn) Write(data []byte) (int, error) {
	if !c.container.runs() {
		return 0, net.ErrClosed
	}
	return c.Conn.Write(data)
}

func (c mortalConn) Close() error {
	if !c.container.runs() {
		return nil
	}
	return c.Conn.Close()
}

func (p *process) answer(l *listener, conn mortalConn) {
	c := l.container
	if l.standIn != nil && l.standIn.TCP != nil {
		c.call(func() { l.standIn.TCP(c, conn) })
		_ = conn.Close()
		return
	}
	// To see whether a port is open needs no answer.
	var first [1]byte
	if _, err := conn.Peek(first[:]); err != nil {
		return
	}
	if l.standIn == nil {
		conn.Abort(c.pods.gap("nothing answers on port %d of %s: give it a StandIn with HTTP or TCP", l.port, c.describe()))
		return
	}
	var served net.Conn = conn
	if first[0] == tlsHandshake {
		secured, err := l.secure(conn)
		if err != nil {
			conn.Abort(err)
			return
		}
		served = secured
	}
	network.ServeHTTP(c.ctx, served, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := &statusWriter{ResponseWriter: w}
		c.call(func() { l.standIn.HTTP(c, answer, r) })
		if code := cmp.Or(answer.code, http.StatusOK); c.runs() {
			call := fmt.Sprintf("%s :%d%s", r.Method, l.port, r.URL.EscapedPath())
			p.publish(sim.Contact{Target: c.title(), Call: call, Outcome: strconv.Itoa(code) + " " + http.StatusText(code)})
		}
	}))
}

// secure answers a TLS handshake.
func (l *listener) secure(conn net.Conn) (*tls.Conn, error) {
	pair, err := network.SelfSigned()
	if s := l.certificate; s != nil {
		pair, err = tls.X509KeyPair(s.Data[corev1.TLSCertKey], s.Data[corev1.TLSPrivateKeyKey])
	}
	if err != nil {
		return nil, err
	}
	secured := tls.Server(conn, &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequestClientCert})
	err = secured.Handshake()
	if refusal := (*net.OpError)(nil); errors.As(err, &refusal) && refusal.Op == "remote error" && l.certificate == nil {
		err = l.container.pods.gap("%s mounts no Secret with tls.crt and tls.key, and its stand-in's own certificate "+
			"was refused: answer with TCP and tls.Server", l.container.describe())
	}
	return secured, err
}

// certificateOf returns the first Secret with a key pair that a container mounts, or nil.
func (n *Pods) certificateOf(c *Container) *corev1.Secret {
	if c.pod == nil {
		return nil
	}
	for _, v := range c.pod.Spec.Volumes {
		if !slices.ContainsFunc(c.spec.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == v.Name }) {
			continue
		}
		for _, name := range secretsIn(v) {
			s := sim.Lookup[*corev1.Secret](n.host.world.Objects(), c.pod.Namespace, name)
			if s != nil && len(s.Data[corev1.TLSCertKey]) > 0 && len(s.Data[corev1.TLSPrivateKeyKey]) > 0 {
				return s
			}
		}
	}
	return nil
}

func secretsIn(v corev1.Volume) (names []string) {
	if v.Secret != nil {
		return []string{v.Secret.SecretName}
	}
	if v.Projected != nil {
		for _, source := range v.Projected.Sources {
			if source.Secret != nil {
				names = append(names, source.Secret.Name)
			}
		}
	}
	return names
}

// statusWriter notes an answer's code.
type statusWriter struct {
	http.ResponseWriter
	code int
}

func (w *statusWriter) WriteHeader(code int) {
	w.code = code
	w.ResponseWriter.WriteHeader(code)
}

func (w *statusWriter) Flush() { _ = http.NewResponseController(w.ResponseWriter).Flush() }

func (w *statusWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
