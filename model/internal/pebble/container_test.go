package pebble

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/squall/squall/model/internal/files"
)

// container is a server with its clock, its workload and a client.
type container struct {
	client
	server  *Server
	root    *files.Node
	kept    Records
	time    time.Time
	timers  []*timer
	fired   int
	told    int
	scripts map[string]Output
	codes   map[string]int
	// unanswered and missing are what the workload was told.
	unanswered, missing []string
}

type timer struct {
	at time.Time
	f  func()
}

func newContainer(t *testing.T) *container {
	c := &container{
		root: files.NewFolder(), time: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC),
		scripts: map[string]Output{}, codes: map[string]int{},
	}
	c.client = client{t, func(r *http.Request) io.Reader {
		response, _ := c.server.Serve(r, c.pass)
		return bytes.NewReader(response)
	}}
	c.boot()
	return c
}

func (c *container) boot() {
	c.server = New(Options{c.root, &c.kept, c, c, "boot", func() { c.told++ }})
}

func (c *container) Now() time.Time { return c.time }

func (c *container) After(d time.Duration, f func()) func() {
	added := &timer{c.time.Add(d), f}
	c.timers = append(c.timers, added)
	return func() { c.timers = slices.DeleteFunc(c.timers, func(t *timer) bool { return t == added }) }
}

// pass lets time go by.
func (c *container) pass(d time.Duration) {
	end := c.time.Add(d)
	for {
		slices.SortStableFunc(c.timers, func(a, b *timer) int { return a.at.Compare(b.at) })
		if len(c.timers) == 0 || c.timers[0].at.After(end) {
			c.time = end
			return
		}
		next := c.timers[0]
		c.time, c.timers = next.at, c.timers[1:]
		c.fired++
		next.f()
	}
}

func (c *container) Exec(command []string) (Output, bool) {
	output, ok := c.scripts[strings.Join(command, " ")]
	return output, ok
}

func (c *container) Status(port int, path string) (int, bool) {
	code, ok := c.codes[fmt.Sprint(port, path)]
	return code, ok
}

func (c *container) Unanswered(command []string) {
	c.unanswered = append(c.unanswered, strings.Join(command, " "))
}

func (*container) Unplanned(string, bool) {}

func (c *container) Missing(path string, folder bool) {
	c.missing = append(c.missing, path+map[bool]string{true: "/"}[folder])
}

// command runs a command, and returns what it printed and its code.
func (c *container) command(args ...string) Output {
	a := c.exec(object{"command": args, "split-stderr": true})
	output := Output{Stdout: a.Contents["stdio"], Stderr: a.Contents["stderr"]}
	must(fmt.Sscan(a.at("tasks", 0, "data", "exit-code"), &output.Code))
	return output
}

func (c *container) sh(script string) Output { return c.command("sh", "-c", script) }

// tree lists the files and the empty folders.
func (c *container) tree() (names []string) {
	for name, node := range c.root.All() {
		if len(node.Children) == 0 {
			names = append(names, name)
		}
	}
	return names
}

func (c *container) plan(text string) {
	c.t.Helper()
	if a := c.layer("test", text); a.HTTP != 200 {
		c.t.Fatalf("the layer was refused: %v", a.Result)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// archive returns a compressed tar, in which a file is filled with "x".
func archive(headers ...tar.Header) string {
	var data bytes.Buffer
	zipped := must(gzip.NewWriterLevel(&data, gzip.BestSpeed))
	writer := tar.NewWriter(zipped)
	for _, header := range headers {
		must(0, writer.WriteHeader(&header))
		must(writer.Write(bytes.Repeat([]byte("x"), int(header.Size))))
	}
	must(0, writer.Close())
	must(0, zipped.Close())
	return data.String()
}
