// Package network is the cluster's network as a hosted program sees it: names, addresses and connections in memory.
package network

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"
)

// Conn is one end of a connection in memory. A write never blocks, and no mutex is held during a wait, so that
// virtual time can pass.
type Conn struct {
	in, out       *stream
	local, remote net.Addr
}

// stream is one direction of a connection.
type stream struct {
	mutex   sync.Mutex
	unread  bytes.Buffer
	latency time.Duration
	// arrives is when what is unread may be read. The deadlines are the reader's and the writer's.
	arrives, readBy, writeBy time.Time
	// end is what a read returns once all has been read, and broken what a write returns.
	end, broken error
	// lost drops what is written.
	lost    bool
	changed chan struct{}
}

// Pipe returns the two ends of a connection. What the server writes takes the latency to arrive.
func Pipe(from, to net.Addr, latency time.Duration) (client, server *Conn) {
	up, down := &stream{changed: make(chan struct{})}, &stream{changed: make(chan struct{}), latency: latency}
	return &Conn{in: down, out: up, local: from, remote: to}, &Conn{in: up, out: down, local: to, remote: from}
}

func (s *stream) change(f func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	f()
	close(s.changed)
	s.changed = make(chan struct{})
}

func passed(deadline time.Time) bool { return !deadline.IsZero() && !time.Now().Before(deadline) }

// take reads what has arrived. If nothing has, it returns what to wait for.
func (s *stream) take(into []byte, peek bool) (n int, changed <-chan struct{}, wake time.Time, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch {
	case passed(s.readBy):
		return 0, nil, wake, os.ErrDeadlineExceeded
	case s.unread.Len() == 0 && s.end != nil:
		return 0, nil, wake, s.end
	case s.unread.Len() == 0:
		return 0, s.changed, s.readBy, nil
	case !passed(s.arrives) && !s.readBy.IsZero() && s.readBy.Before(s.arrives):
		return 0, s.changed, s.readBy, nil
	case !passed(s.arrives):
		return 0, s.changed, s.arrives, nil
	case peek:
		return copy(into, s.unread.Bytes()), nil, wake, nil
	}
	return copy(into, s.unread.Next(len(into))), nil, wake, nil
}

// Read implements net.Conn.
func (c *Conn) Read(into []byte) (int, error) { return c.read(into, false) }

// Peek is [Conn.Read] that leaves the bytes to be read again.
func (c *Conn) Peek(into []byte) (int, error) { return c.read(into, true) }

func (c *Conn) read(into []byte, peek bool) (int, error) {
	for {
		n, changed, wake, err := c.in.take(into, peek)
		if changed == nil {
			return n, c.failure("read", err)
		}
		var timer <-chan time.Time
		if !wake.IsZero() {
			timer = time.After(time.Until(wake))
		}
		select {
		case <-changed:
		case <-timer:
		}
	}
}

// Write implements net.Conn.
func (c *Conn) Write(data []byte) (n int, err error) {
	s := c.out
	s.change(func() {
		switch {
		case s.broken != nil:
			err = s.broken
		case passed(s.writeBy):
			err = os.ErrDeadlineExceeded
		case s.lost:
			n = len(data)
		default:
			if s.unread.Len() == 0 {
				s.arrives = time.Now().Add(s.latency)
			}
			n, err = s.unread.Write(data)
		}
	})
	return n, c.failure("write", err)
}

// failure words an error as a socket's.
func (c *Conn) failure(op string, err error) error {
	if err == nil || err == io.EOF { //nolint:errorlint // A reader's EOF is never wrapped.
		return err
	}
	if number, ok := err.(syscall.Errno); ok { //nolint:errorlint // Only a bare one lacks its call's name.
		err = os.NewSyscallError(op, number)
	}
	return &net.OpError{Op: op, Net: "tcp", Source: c.local, Addr: c.remote, Err: err}
}

// Close implements net.Conn.
func (c *Conn) Close() error {
	c.Abort(io.EOF)
	return nil
}

// Abort closes this end. The other reads what has been sent, and then gets err.
func (c *Conn) Abort(err error) {
	c.in.change(func() {
		c.in.unread.Reset()
		// As on a socket, the other end may still write. It learns of the end by reading.
		c.in.end, c.in.lost = net.ErrClosed, true
	})
	c.out.change(func() {
		if c.out.end == nil && !c.out.lost {
			c.out.end = err
		}
		c.out.broken = net.ErrClosed
	})
}

// KeepAlive is how long Go's default probes take to give up on a peer that has gone silent.
const KeepAlive = 150 * time.Second

// Vanish closes this end without a word to the other, which times out in the end.
func (c *Conn) Vanish() {
	c.out.change(func() { c.out.lost = true })
	c.Abort(nil)
	time.AfterFunc(KeepAlive, func() {
		c.out.change(func() {
			if c.out.end == nil {
				c.out.end = syscall.ETIMEDOUT
			}
		})
	})
}

// LocalAddr implements net.Conn.
func (c *Conn) LocalAddr() net.Addr { return c.local }

// RemoteAddr implements net.Conn.
func (c *Conn) RemoteAddr() net.Addr { return c.remote }

// SetDeadline implements net.Conn.
func (c *Conn) SetDeadline(t time.Time) error {
	return errors.Join(c.SetReadDeadline(t), c.SetWriteDeadline(t))
}

// SetReadDeadline implements net.Conn.
func (c *Conn) SetReadDeadline(t time.Time) error {
	c.in.change(func() { c.in.readBy = t })
	return nil
}

// SetWriteDeadline implements net.Conn.
func (c *Conn) SetWriteDeadline(t time.Time) error {
	c.out.change(func() { c.out.writeBy = t })
	return nil
}
