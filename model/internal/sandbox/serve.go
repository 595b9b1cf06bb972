package sandbox

import (
	"bufio"
	"errors"
	"io"
	"net"
	"strconv"
	"syscall"
)

// accept serves each connection on a goroutine of its own, which ends when the hook's processes do.
func accept(listener net.Listener, serve func(net.Conn)) {
	open := make(chan struct{}, maxConnections)
	for {
		open <- struct{}{}
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			serve(conn)
			closeAll(conn)
			<-open
		}()
	}
}

// serveFirst answers the hook's first process. If that ends without a word, the zygote gives its exit code.
func (s *session) serveFirst() {
	s.serveCalls(s.channel, true)
	status, err := readMessage(s.life, 64)
	s.do(func() {
		if err != nil {
			s.fail(errors.New("the interpreter ended during the hook"))
			return
		}
		code, _ := strconv.Atoi(status[0])
		s.exited(code)
	})
}

// serveCalls answers the messages of one process until it or the hook ends.
func (s *session) serveCalls(conn net.Conn, first bool) {
	reader := bufio.NewReader(conn)
	for {
		call, err := readMessage(reader, s.pool.limits.message())
		if err != nil && !errors.Is(err, errMalformed) && !errors.Is(err, errTooLarge) {
			return
		}
		var reply message
		running := s.do(func() {
			if err == nil {
				reply, err = s.answer(call, first)
			}
			if errors.Is(err, errTooLarge) {
				s.passed(s.pool.limits.passedMessage())
			} else if err != nil {
				s.exit = &Exit{Code: killed, Stderr: err.Error() + "\n"}
			}
		})
		if !running {
			<-s.over
			return
		}
		if reply != nil && reply.write(conn) != nil {
			return
		}
	}
}

// relay passes a connection to a real socket on to the World, for a client that has no shims, such as curl.
func (s *session) relay(conn net.Conn, t Target) {
	var errno syscall.Errno
	connect := func() {
		if s.count() {
			errno = s.world.Connect(t)
		}
	}
	if !s.do(connect) || errno != 0 {
		return
	}
	var request, response []byte
	buffer := make([]byte, 256<<10)
	for complete := false; !complete; {
		n, err := conn.Read(buffer)
		if err != nil {
			return
		}
		request = append(request, buffer[:n]...)
		running := s.do(func() {
			if int64(len(request)) > s.pool.limits.message() {
				s.passed(s.pool.limits.passedMessage())
				return
			}
			response, complete, errno = s.exchange(t, request)
		})
		if !running || errno != 0 {
			return
		}
	}
	// What the client sends later is dropped. Closing with it unread would reset the connection.
	go func() {
		_, _ = conn.Write(response)
		if unix, ok := conn.(*net.UnixConn); ok {
			_ = unix.CloseWrite()
		}
	}()
	_, _ = io.Copy(io.Discard, conn)
}
