package pebble

import (
	"testing"
	"time"
)

func checked(t *testing.T, onFailure, check string) *container {
	c := newContainer(t)
	c.plan(`services: {web: {override: replace, command: web, on-check-failure: {up: ` + onFailure + `}}}
checks: {up: {override: replace, ` + check + `}}`)
	return c
}

func (c *container) events(cursor int) (kinds []EventKind) {
	events, _ := c.kept.EventsAfter(cursor)
	for _, event := range events {
		kinds = append(kinds, event.Kind)
	}
	return kinds
}

func TestACheckGoesDownAndUpWithOneTimerEach(t *testing.T) {
	c := checked(t, "ignore", "level: ready, tcp: {port: 80}")
	c.pass(29 * time.Second)
	same(t, "down before the threshold", c.server.Down("ready"), false)
	same(t, "the failures", c.get("checks").at(0, "failures"), "2")
	c.pass(time.Second)
	same(t, "down by level", []bool{c.server.Down("alive"), c.server.Down("ready")}, []bool{false, true})
	events, cursor := c.kept.EventsAfter(0)
	same(t, "the events", events, []Event{{Kind: CheckFailed, NoticeID: "1", Check: "up"}})

	c.pass(time.Hour)
	same(t, "the failures after an hour", c.get("checks").at(0, "failures"), "363")
	c.services("start", "web")
	c.pass(9 * time.Second)
	same(t, "the later events", c.events(cursor), []EventKind{CheckRecovered})
	c.pass(week)
	same(t, "the successes", c.get("checks").at(0, "successes"), "60481")
	same(t, "timers fired and pending, and calls of OnEvent", []int{c.fired, len(c.timers), c.told}, []int{3, 0, 2})
}

func TestASuccessBeforeTheThresholdResetsTheFailures(t *testing.T) {
	c := checked(t, "ignore", "exec: {command: probe}")
	c.pass(25 * time.Second)
	c.services("start", "web")
	c.pass(week)
	same(t, "the failures", c.get("checks").at(0, "failures"), "")
	same(t, "the events", c.told, 0)
}

func TestAFailingCheckRestartsItsServiceOnce(t *testing.T) {
	for _, check := range []string{"http: {url: 'http://localhost/health?x=1'}", "exec: {command: probe 'a'}"} {
		c := checked(t, "restart", "period: 100ms, level: alive, "+check)
		c.codes["80/health"], c.scripts["probe a"] = 503, Output{Code: 1}
		c.post("checks", object{"action": "stop", "checks": []string{"up"}})
		c.services("start", "web")
		c.post("checks", object{"action": "start", "checks": []string{"up"}})
		c.pass(week)
		same(t, "the starts and the timers", []int{c.server.Services()[0].Starts, len(c.timers)}, []int{2, 0})
		same(t, "down by level", []bool{c.server.Down("alive"), c.server.Down("ready")}, []bool{true, true})
	}
}

func TestAShutdownActionFailsTheProbes(t *testing.T) {
	c := checked(t, "shutdown", "exec: {command: probe}")
	c.scripts["probe"] = Output{Code: 1}
	c.services("start", "web")
	same(t, "down at first", c.server.Down("alive"), false)
	c.pass(time.Minute)
	same(t, "down", c.server.Down("alive"), true)
}

func TestACheckThatWasDownWhenItsContainerEndedDoesNotRecover(t *testing.T) {
	c := checked(t, "ignore", "tcp: {port: 80}")
	c.pass(time.Minute)
	c.server.Stop()
	c.boot()
	same(t, "the events", c.events(0), []EventKind{CheckFailed})
	same(t, "the changes in progress", c.get("changes").at(), "[]")
}

func TestExtremePeriodsAndThresholdsCostNothing(t *testing.T) {
	for _, timing := range []string{"period: 1ns, threshold: 1000000000", "period: 1000h, threshold: 1000000000000"} {
		c := checked(t, "ignore", "tcp: {port: 80}, "+timing)
		c.pass(week)
		if c.fired > 1 || len(c.timers) > 0 {
			t.Errorf("with %s, %d timers fired and %d are pending", timing, c.fired, len(c.timers))
		}
	}
	a := newContainer(t).layer("bad", "checks: {up: {override: replace, period: -1s, tcp: {port: 80}}}")
	same(t, "a negative period", a.HTTP, 400)
}
