package sandbox

import (
	"strconv"
	"strings"
	"syscall"
	"time"
)

// answer acts on one message of the runner. Only the first process can end the hook, or go on without a reply.
func (s *session) answer(call message, first bool) (message, error) {
	f := &fields{rest: call[1:]}
	var act func() message
	oneWay := false
	switch call[0] {
	case "log":
		act, oneWay = func() message { s.log(f.rest); return nil }, first
	case "failed":
		traceback, limit, refused := f.text(), f.text(), f.text()
		act, oneWay = func() message { s.failed(traceback, limit, refused); return nil }, first
	case "exit":
		code := f.number()
		f.bad = f.bad || !first
		act, oneWay = func() message { s.exited(int(code)); return nil }, true
	default:
		act = s.question(call[0], f)
		if act != nil && !s.count() {
			return nil, nil
		}
	}
	if act == nil || f.bad {
		return nil, errMalformed
	}
	result := act()
	if oneWay {
		return nil, nil
	}
	s.now = s.world.Now()
	return s.reply(result), nil
}

// question reads the fields of a call, and returns what answers it, or nil.
func (s *session) question(verb string, f *fields) func() message {
	switch verb {
	case "now":
		return func() message { return nil }
	case "hello":
		return func() message {
			s.processes++
			return message{s.settings, strconv.Itoa(s.processes)}
		}
	case "sleep":
		d := time.Duration(f.number())
		return func() message { s.world.Sleep(d); return nil }
	case "run":
		c := f.command()
		return func() message {
			out, handled := s.world.Run(c)
			return found(handled, strconv.Itoa(out.Code), out.Stdout, out.Stderr)
		}
	case "unanswered":
		f.bad = len(f.rest) == 0
		return func() message { s.world.Unanswered(f.rest); return nil }
	case "resolve", "reverse":
		key, look := f.text(), s.world.Resolve
		if verb == "reverse" {
			look = s.world.Reverse
		}
		return func() message {
			value, ok := look(key)
			return found(ok, value)
		}
	case "connect":
		t := f.target()
		return func() message { return message{strconv.Itoa(int(s.world.Connect(t)))} }
	case "exchange":
		t, request := f.target(), f.text()
		return func() message {
			response, complete, errno := s.exchange(t, []byte(request))
			if !complete {
				response = nil
			}
			return message{strconv.Itoa(int(errno)), string(response)}
		}
	}
	return nil
}

func found(ok bool, result ...string) message {
	if !ok {
		return nil
	}
	return result
}

func (s *session) reply(result message) message {
	return append(message{strconv.FormatInt(s.now.UnixNano(), 10)}, result...)
}

// count reports whether the hook may make one more call, and ends it if not.
func (s *session) count() bool {
	s.calls++
	if s.calls > maxCalls {
		s.passed(passedCalls())
	}
	return s.exit == nil
}

func (s *session) log(args []string) {
	length := 1
	for i, arg := range args {
		length += len(arg)
		if strings.Contains(arg, `File "`) {
			args[i] = s.tidy.Replace(arg)
		}
	}
	if s.output.spend(length) < length {
		s.passed(s.pool.limits.passedOutput())
		return
	}
	s.world.Log(args)
}

func (s *session) failed(traceback, limit, refused string) {
	// The end of a traceback says the most.
	traceback = traceback[max(0, int64(len(traceback))-s.pool.limits.Output):]
	s.failure = Exit{Traceback: s.tidy.Replace(traceback), Refused: refused}
	switch limit {
	case "memory":
		s.failure.Limit = s.pool.limits.passedMemory()
	case "disk":
		s.failure.Limit = s.pool.limits.passedDisk()
	}
}

// exchange keeps the volumes in step around a request to Pebble, which reads and writes them in Go.
func (s *session) exchange(t Target, request []byte) (response []byte, complete bool, errno syscall.Errno) {
	var volumes []string
	if t.Socket != "" {
		volumes = volumesOf(s.hook.Root)
	}
	for _, name := range volumes {
		if err := s.disk.read(name, s.hook.Root.Get(name), s.now); err != nil {
			s.fail(err)
			return nil, false, syscall.ECONNRESET
		}
	}
	response, complete, errno = s.world.Exchange(t, request)
	for _, name := range volumes {
		if err := s.disk.write(name, s.hook.Root.Get(name)); err != nil {
			s.fail(err)
		}
	}
	return response, complete, errno
}
