package juju

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mvdan.cc/sh/v3/shell"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/sim"
)

// caller gives juju commands to a live model, from a folder in which the probe lies.
type caller struct {
	*testing.T
	live   *Live
	client model.Client
}

func (p probe) call(t *testing.T) *caller {
	t.Helper()
	dir := t.TempDir()
	p.write(t, filepath.Join(dir, "probe"))
	controller, err := NewController(ControllerOptions{Inputs: Inputs{CharmCode: true}, Assume: []string{"db"}, Seed: 1})
	mustRunCode(t, err)
	t.Cleanup(controller.Close)
	live, err := controller.AddModel(t.Context(), 0, "test")
	mustRunCode(t, err)
	t.Cleanup(live.Close)
	return &caller{t, live, model.Client{Controller: "k8s", Model: "test", Dir: dir, Start: time.Date(2030, 1, 2, 3, 0, 0, 0, time.UTC)}}
}

func (c *caller) write(name, content string) {
	c.Helper()
	path := filepath.Join(c.client.Dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		c.Fatal(err)
	}
}

func (c *caller) holds(name, want string) {
	c.Helper()
	if got, err := os.ReadFile(filepath.Join(c.client.Dir, name)); err != nil || !strings.Contains(string(got), want) {
		c.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

func (c *caller) juju(line string) (model.Reply, model.Lack) {
	c.Helper()
	words, err := shell.Fields(line, nil)
	mustRunCode(c.T, err)
	reply, err := c.live.Juju(c.Context(), c.client, words, c.live.Wait)
	lack, isLack := errors.AsType[model.Lack](err)
	if !isLack {
		mustRunCode(c.T, err)
	}
	return reply, lack
}

// exits holds a command to its code, and to parts of all that it prints. It returns the standard output.
func (c *caller) exits(code int, line string, parts ...string) string {
	c.Helper()
	reply, lack := c.juju(line)
	if reply.Code != code || lack != "" {
		c.Fatalf("juju %s: got %+v and the lack %q, want the code %d", line, reply, lack, code)
	}
	for _, part := range parts {
		if !strings.Contains(reply.Stdout+reply.Stderr, part) {
			c.Errorf("juju %s does not print %s:\n%s%s", line, part, reply.Stdout, reply.Stderr)
		}
	}
	return reply.Stdout
}

func (c *caller) ok(line string, parts ...string) string {
	c.Helper()
	return c.exits(0, line, parts...)
}

func (c *caller) prints(line, want string) {
	c.Helper()
	if got := c.ok(line); got != want {
		c.Errorf("juju %s\n got: %q\nwant: %q", line, got, want)
	}
}

func (c *caller) omits(line, part string) {
	c.Helper()
	if got := c.ok(line); strings.Contains(got, part) {
		c.Errorf("juju %s prints %s:\n%s", line, part, got)
	}
}

func (c *caller) lacks(line, want string) {
	c.Helper()
	if reply, lack := c.juju(line); !strings.Contains(string(lack), want) {
		c.Errorf("juju %s: got %+v and the lack %q, want %q", line, reply, lack, want)
	}
}

// replays plays the steps as they are saved, far from the caller's files, and holds their tasks to the live model's.
func (c *caller) replays(p probe) {
	c.Helper()
	dir := c.TempDir()
	p.write(c.T, filepath.Join(dir, "probe"))
	file := fmt.Sprintf("version: 1\ncharm-code: true\nseed: %d\nsteps:\n", c.live.played.Seed)
	for _, step := range c.live.played.Steps {
		line, _ := json.Marshal(step.String())
		file += "  - " + string(line) + "\n"
	}
	s, err := ParseScenario(filepath.Join(dir, "s.yaml"), []byte(file), Inputs{}, nil)
	mustRunCode(c.T, err)
	played, err := s.Play(c.Context(), Options{Seed: c.live.played.Seed}, report.New(1))
	mustRunCode(c.T, err)
	if got, want := tasksIn(played.Recording.Events), tasksIn(c.live.run.Events()); got != want || want == "" {
		c.Errorf("the replay's tasks are\n%s\nand the model's were\n%s", got, want)
	}
}

func tasksIn(events []sim.Event) (text string) {
	for _, e := range events {
		if task, ok := e.Fact.(status.Task); ok {
			text += task.String() + "\n"
		}
	}
	return text
}
