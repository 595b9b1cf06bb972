package live

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/shell"

	"github.com/squall/squall/properties/juju"
	"github.com/squall/squall/suites/internal/blame"
	"github.com/squall/squall/suites/internal/wire"
)

// caller plays a test. Its charms have no code.
type caller struct {
	*testing.T
	server *Server
	dir    string
}

func newCaller(t *testing.T, change func(*Options), defects ...string) caller {
	t.Helper()
	charms, err := filepath.Abs("../../../fixtures/charms")
	if err != nil {
		t.Fatal(err)
	}
	c := caller{T: t, dir: t.TempDir()}
	o := Options{
		Controller: juju.ControllerOptions{Inputs: juju.Inputs{Charms: []string{charms}}, Seed: 1},
		Setup:      blame.Choice{Defects: defects}.For(juju.Wanted{}), Out: filepath.Join(c.dir, "out"),
	}
	if change != nil {
		change(&o)
	}
	if c.server, err = New(o); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.server.Close)
	return c
}

func alone(o *Options) { o.Alone = true }

func (c caller) ask(r wire.Request) wire.Response {
	c.Helper()
	response := c.server.Answer(c.Context(), r)
	if response.Error != "" {
		c.Fatal(response.Error)
	}
	return response
}

func (c caller) try(line string) wire.Response {
	c.Helper()
	words, err := shell.Fields(line, nil)
	if err != nil {
		c.Fatal(err)
	}
	return c.ask(wire.Request{Kind: wire.Kind(words[0]), Args: words[1:], Dir: c.dir})
}

// do returns the output of the last line.
func (c caller) do(lines ...string) (stdout string) {
	c.Helper()
	for _, line := range lines {
		response := c.try(line)
		if response.Code != 0 {
			c.Fatalf("%s: exit code %d: %s", line, response.Code, response.Stderr)
		}
		stdout = string(response.Stdout)
	}
	return stdout
}

func (c caller) sleep(seconds float64) { c.ask(wire.Request{Kind: wire.Sleep, Seconds: seconds}) }

func (c caller) verdict(failure string) wire.Response {
	c.Helper()
	return c.ask(wire.Request{Kind: wire.Verdict, Failure: failure, Compare: true})
}

type unit struct {
	Address  string
	Workload struct{ Current string } `json:"workload-status"`
}

func (c caller) units(model, app string) map[string]unit {
	c.Helper()
	var status struct {
		Applications map[string]struct{ Units map[string]unit }
	}
	if err := json.Unmarshal([]byte(c.do("juju status --format json -m "+model)), &status); err != nil {
		c.Fatal(err)
	}
	return status.Applications[app].Units
}

func (c caller) write(name, content string) {
	c.Helper()
	path := filepath.Join(c.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		c.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		c.Fatal(err)
	}
}

func (c caller) has(text string, parts ...string) {
	c.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			c.Errorf("no %q in\n%s", part, text)
		}
	}
}

func (c caller) lacks(text, part string) {
	c.Helper()
	if strings.Contains(text, part) {
		c.Errorf("there is %q in\n%s", part, text)
	}
}
