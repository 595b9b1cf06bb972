package pebble

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

// client speaks to a Pebble as ops does.
type client struct {
	t *testing.T
	// send returns the stream of a response.
	send func(*http.Request) io.Reader
}

// object is JSON, for requests that may be wrong in any way.
type object = map[string]any

// answer is a decoded response.
type answer struct {
	HTTP   int
	Code   int `json:"status-code"`
	Type   string
	Status string
	Change string
	Result any
	// Contents are those of pulled files, or a command's output by socket.
	Contents map[string]string
}

// at returns a part of the result as text. A step is a key or an index.
func (a answer) at(steps ...any) string {
	value := a.Result
	for _, step := range steps {
		index, isIndex := step.(int)
		if list, _ := value.([]any); isIndex && index < len(list) {
			value = list[index]
		} else {
			fields, _ := value.(object)
			value = fields[fmt.Sprint(step)]
		}
	}
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (c client) open(method, target string, header http.Header, body []byte) (*http.Response, *bufio.Reader) {
	c.t.Helper()
	r := must(http.NewRequest(method, "http://localhost/v1/"+target, bytes.NewReader(body)))
	r.Header = header
	stream := bufio.NewReader(c.send(r))
	response, err := http.ReadResponse(stream, r)
	if err != nil {
		c.t.Fatalf("%s %s: %v", method, target, err)
	}
	return response, stream
}

func (c client) do(method, target, contentType string, body []byte) answer {
	c.t.Helper()
	header := http.Header{"Content-Type": {contentType}, "Accept": {"multipart/form-data"}}
	response, _ := c.open(method, target, header, body)
	a := answer{HTTP: response.StatusCode, Contents: map[string]string{}}
	text := must(io.ReadAll(response.Body))
	if _, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Type")); parameters["boundary"] != "" {
		form := multipart.NewReader(bytes.NewReader(text), parameters["boundary"])
		for part, err := form.NextPart(); err == nil; part, err = form.NextPart() {
			text = must(io.ReadAll(part))
			if part.FormName() == "files" {
				a.Contents[part.Header.Get("Content-Disposition")] = string(text)
			}
		}
	}
	if err := json.Unmarshal(text, &a); err != nil {
		c.t.Fatalf("%s %s: %v in %q", method, target, err, text)
	}
	return a
}

func (c client) get(target string) answer { return c.do("GET", target, "", nil) }

func (c client) post(target string, body object) answer {
	return c.do("POST", target, "application/json", must(json.Marshal(body)))
}

// wait returns the change that a request began, once it is ready.
func (c client) wait(a answer) answer {
	if a.Change == "" {
		return a
	}
	return c.get("changes/" + a.Change + "/wait?timeout=2m")
}

func (c client) layer(label, text string) answer {
	return c.post("layers", object{"action": "add", "label": label, "format": "yaml", "layer": text, "combine": true})
}

func (c client) services(action string, names ...string) answer {
	return c.wait(c.post("services", object{"action": action, "services": names}))
}

func (c client) notify(key, repeatAfter string) {
	c.post("notices", object{"action": "add", "type": "custom", "key": key, "repeat-after": repeatAfter})
}

func (c client) push(item object, content string) answer {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	metadata := must(json.Marshal(object{"action": "write", "files": []object{item}}))
	must(must(form.CreateFormField("request")).Write(metadata))
	must(io.WriteString(must(form.CreateFormFile("files", item["path"].(string))), content))
	must(0, form.Close())
	return c.do("POST", "files", form.FormDataContentType(), body.Bytes())
}

func (c client) pull(names ...string) answer {
	return c.get("files?" + url.Values{"action": {"read"}, "path": names}.Encode())
}

func (c client) remove(name string, recursive bool) answer {
	return c.post("files", object{"action": "remove", "paths": []object{{"path": name, "recursive": recursive}}})
}

// exec returns a command's change, with its output as the contents.
func (c client) exec(body object) answer {
	c.t.Helper()
	begun := c.post("exec", body)
	if begun.Change == "" {
		return begun
	}
	sockets := []string{"control", "stdio"}
	if body["split-stderr"] == true {
		sockets = append(sockets, "stderr")
	}
	streams := map[string]*bufio.Reader{}
	for _, socket := range sockets {
		// The key and its answer are the example of RFC 6455.
		header := http.Header{"Upgrade": {"websocket"}, "Connection": {"Upgrade"}}
		header.Set("Sec-WebSocket-Version", "13")
		header.Set("Sec-WebSocket-Key", "dGhlIHNhbXBsZSBub25jZQ==")
		response, stream := c.open("GET", "tasks/"+begun.at("task-id")+"/websocket/"+socket, header, nil)
		if response.StatusCode != 101 || response.Header.Get("Sec-WebSocket-Accept") != "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=" {
			c.t.Fatalf("the upgrade of %s gave %v", socket, response)
		}
		streams[socket] = stream
	}
	contents := map[string]string{"working-dir": begun.at("working-dir")}
	for _, socket := range sockets[1:] {
		contents[socket] = readFrames(streams[socket])
	}
	ended := c.wait(begun)
	ended.Contents = contents
	return ended
}

// readFrames joins the binary frames before the one that says "end".
func readFrames(stream io.Reader) string {
	read := func(size uint64) []byte {
		data := make([]byte, size)
		must(io.ReadFull(stream, data))
		return data
	}
	var all strings.Builder
	for {
		head := read(2)
		size := uint64(head[1])
		switch size {
		case 126:
			size = uint64(binary.BigEndian.Uint16(read(2)))
		case 127:
			size = binary.BigEndian.Uint64(read(8))
		}
		payload := read(size)
		if head[0] == 0x81 && string(payload) == `{"command":"end"}` {
			return all.String()
		}
		all.Write(payload)
	}
}
