package pebble

import (
	"crypto/sha1"
	"encoding/base64"
	"encoding/binary"
	"math"
	"net/http"
	"path"
	"slices"
)

// openWebSocket answers an upgrade with all that the socket will ever send.
func (s *Server) openWebSocket(r request) reply {
	id, socket, key := r.id(), path.Base(r.URL.Path), r.Header.Get("Sec-WebSocket-Key")
	at := slices.IndexFunc(s.outputs, func(o output) bool { return o.task == id && o.socket == socket })
	if at < 0 {
		return s.noWebSocket(id, socket)
	}
	if key == "" {
		return badRequest("not a websocket handshake")
	}
	text := s.outputs[at].text
	s.outputs = slices.Delete(s.outputs, at, at+1)

	// RFC 6455 fixes the suffix and the hash.
	sum := sha1.Sum([]byte(key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"))
	response := reply("HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n" +
		"Sec-WebSocket-Accept: " + base64.StdEncoding.EncodeToString(sum[:]) + "\r\n\r\n")
	const textFrame, binaryFrame = 0x81, 0x82
	if text != "" {
		// ops decodes each frame alone, so a single one splits no character.
		response = appendFrame(response, binaryFrame, text)
	}
	if socket != "control" {
		response = appendFrame(response, textFrame, `{"command":"end"}`)
	}
	return response
}

func (s *Server) noWebSocket(id, socket string) reply {
	for _, c := range s.records.changes {
		at := slices.IndexFunc(c.Tasks, func(t *task) bool { return t.ID == id })
		if at >= 0 && c.Kind != "exec" {
			return badRequest("%q tasks do not have websockets", c.Tasks[at].Kind)
		}
		if at >= 0 {
			return failure(http.StatusNotFound, "cannot find %s websocket for task %q", socket, id)
		}
	}
	return failure(http.StatusNotFound, "cannot find task %q", id)
}

func appendFrame(to []byte, kind byte, payload string) []byte {
	switch size := len(payload); {
	case size < 126:
		to = append(to, kind, byte(size))
	case size <= math.MaxUint16:
		to = binary.BigEndian.AppendUint16(append(to, kind, 126), uint16(size))
	default:
		to = binary.BigEndian.AppendUint64(append(to, kind, 127), uint64(size))
	}
	return append(to, payload...)
}
