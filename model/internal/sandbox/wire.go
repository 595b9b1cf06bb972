package sandbox

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"strconv"
)

// message is what Go and the runner send each other. Both it and each field come after their length.
type message []string

var (
	errMalformed = errors.New("the hook sent Squall a malformed message")
	errTooLarge  = errors.New("message too large")
)

func (m message) write(w io.Writer) error {
	data := make([]byte, 4, 256)
	for _, field := range m {
		data = append(binary.BigEndian.AppendUint32(data, uint32(len(field))), field...)
	}
	binary.BigEndian.PutUint32(data, uint32(len(data)-4))
	_, err := w.Write(data)
	return err
}

// readMessage reads a message of at least one field. It trusts no length, since the charm can write anything.
func readMessage(r io.Reader, limit int64) (message, error) {
	var header [4]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return nil, err
	}
	length := int64(binary.BigEndian.Uint32(header[:]))
	if length > limit {
		return nil, errTooLarge
	}
	var buffer bytes.Buffer
	if _, err := io.CopyN(&buffer, r, length); err != nil {
		return nil, err
	}
	var m message
	for body := buffer.Bytes(); len(body) > 0 || m == nil; {
		if len(body) < 4 || int64(binary.BigEndian.Uint32(body)) > int64(len(body)-4) {
			return nil, errMalformed
		}
		end := 4 + int(binary.BigEndian.Uint32(body))
		m, body = append(m, string(body[4:end])), body[end:]
	}
	return m, nil
}

// fields takes a message apart. After a field that is missing or wrong, bad is true.
type fields struct {
	rest message
	bad  bool
}

func (f *fields) take(n int64) []string {
	if n < 0 || n > int64(len(f.rest)) {
		f.bad = true
		return []string{""}
	}
	taken := f.rest[:n:n]
	f.rest = f.rest[n:]
	return taken
}

func (f *fields) text() string { return f.take(1)[0] }

func (f *fields) number() int64 {
	n, err := strconv.ParseInt(f.text(), 10, 64)
	f.bad = f.bad || err != nil || n < 0
	return n
}

func (f *fields) target() Target {
	return Target{Socket: f.text(), Host: f.text(), Port: int(f.number()), TLS: f.number() == 1}
}

func (f *fields) command() Command {
	c := Command{Stdin: []byte(f.text()), Args: f.take(f.number())}
	f.bad = f.bad || len(c.Args) == 0
	for len(f.rest) > 0 {
		if c.Files == nil {
			c.Files = map[string][]byte{}
		}
		name := f.text()
		c.Files[name] = []byte(f.text())
	}
	return c
}
