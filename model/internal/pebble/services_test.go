package pebble

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/squall/squall/model/internal/files"
)

const webAndDatabase = `services:
  web: {override: replace, command: "web [ --port 80 ]", startup: enabled, requires: [db], after: [db]}
  db: {override: replace, command: db}`

const week = 7 * 24 * time.Hour

func (c *container) states() (states []string) {
	a := c.get("services")
	for i := range c.server.Services() {
		states = append(states, a.at(i, "name")+" "+a.at(i, "current"))
	}
	return states
}

func TestEachStartInALaneTakesASecond(t *testing.T) {
	c := newContainer(t)
	c.plan(webAndDatabase)
	began := c.time
	change := c.post("services", object{"action": "replan"}).Change
	same(t, "the states at once", c.states(), []string{"db active", "web inactive"})
	same(t, "a short wait", c.get("changes/"+change+"/wait?timeout=1500ms").HTTP, http.StatusGatewayTimeout)
	same(t, "the change", c.wait(answer{Change: change}).at("status"), "Done")
	same(t, "the time taken", c.time.Sub(began), 2*time.Second)
	same(t, "the timers", len(c.timers), 0)
	same(t, "db", c.server.Services()[0], Service{"db", "override: replace\ncommand: db\n", false, true, 1})
}

func TestReplanRestartsOnlyWhatChanged(t *testing.T) {
	c := newContainer(t)
	c.plan(webAndDatabase)
	c.services("replan")
	c.plan(webAndDatabase)
	c.services("replan")
	c.plan("services: {web: {override: merge, environment: {A: b}}}")
	c.services("replan")
	same(t, "the starts", []int{c.server.Services()[0].Starts, c.server.Services()[1].Starts}, []int{1, 2})
}

func TestAFailingCommandBacksOffWithoutTimersUntilItWorks(t *testing.T) {
	c := newContainer(t)
	c.plan(webAndDatabase)
	c.scripts["web --port 80"] = Output{Stderr: "bad config\n", Code: 2}
	change := c.services("start", "web")
	if !strings.Contains(change.at("err"), "exited quickly with code 2") ||
		!strings.Contains(change.at("tasks", 1, "log"), "    bad config") {
		t.Errorf("the change is %v", change.Result)
	}
	c.pass(week)
	same(t, "the states", c.states(), []string{"db active", "web backoff"})
	same(t, "the timers that fired", c.fired, 2)
	clear(c.scripts)
	same(t, "the states once it works", c.states(), []string{"db active", "web active"})
}

func TestAStartCanBeCutShort(t *testing.T) {
	for want, cut := range map[string]func(c *container, change string){
		"start aborted":         func(c *container, id string) { c.post("changes/"+id, object{"action": "abort"}) },
		"stopped before the 1s": func(c *container, _ string) { c.services("stop", "db") },
		"already started":       func(c *container, _ string) { c.server.Stop(); c.boot() },
	} {
		c := newContainer(t)
		c.plan(webAndDatabase)
		begun := c.post("services", object{"action": "start", "services": []string{"web"}})
		cut(c, begun.Change)
		ended := c.wait(begun)
		if !strings.Contains(ended.at("err"), want) || ended.at("tasks", 1, "status") != "Hold" || len(c.timers) > 0 {
			t.Errorf("want %q and no timers, got %v and %d", want, ended.Result, len(c.timers))
		}
	}
}

func TestOnlySIGKILLEndsAService(t *testing.T) {
	c := newContainer(t)
	c.plan(webAndDatabase)
	c.services("start", "web")
	c.post("signals", object{"signal": "SIGHUP", "services": []string{"db"}})
	c.post("signals", object{"signal": "SIGKILL", "services": []string{"web"}})
	same(t, "the states", c.states(), []string{"db active", "web backoff"})
	c.pass(time.Second)
	same(t, "web's starts", c.server.Services()[1].Starts, 2)
}

func TestAWaitGetsNoAnswerFromAServerThatStops(t *testing.T) {
	c := newContainer(t)
	c.plan(webAndDatabase)
	begun := c.post("services", object{"action": "replan"})
	c.After(time.Millisecond, c.server.Stop)
	_, ok := c.server.Serve(must(http.NewRequest("GET", "/v1/changes/"+begun.Change+"/wait", nil)), c.pass)
	same(t, "answered", ok, false)
	same(t, "the timers", len(c.timers), 0)
	same(t, "running", c.server.Services()[0].Running, false)
}

func TestTheImagesLayersAreInThePlanAndDoNotRun(t *testing.T) {
	c := newContainer(t)
	put := func(name, text string) {
		c.root.Put("/var/lib/pebble/default/layers/"+name, files.NewFile([]byte(text)))
	}
	put("001-base.yaml", "services: {app: {override: replace, startup: enabled}}")
	put("002-more.d/001-app.yaml", "services: {app: {override: merge, command: app}}")
	put("README", "not a layer")
	c.boot()
	same(t, "the plan", c.server.Plan(),
		"services:\n    app:\n        startup: enabled\n        override: replace\n        command: app\n")
	same(t, "the states", c.states(), []string{"app inactive"})

	put("003-bad.yaml", "colour: red")
	c.boot()
	same(t, "the answer", c.get("system-info").at("message"),
		`cannot load plan: cannot parse layer "bad": unknown section "colour"`)
}
