package pebble

import (
	"fmt"
	"testing"
	"time"
)

func TestANoticeIsAnEventWhenItIsNewOrRepeated(t *testing.T) {
	c := newContainer(t)
	c.notify("a.b/one", "1h")
	c.notify("a.b/two", "")
	_, cursor := c.kept.EventsAfter(0)
	c.notify("a.b/one", "1h")
	same(t, "the events within the hour", c.events(cursor), nil)
	c.pass(2 * time.Hour)
	c.notify("a.b/one", "1h")
	same(t, "the calls of OnEvent", c.told, 3)

	c.server.Stop()
	c.boot()
	events, _ := c.kept.EventsAfter(0)
	same(t, "the replay", events, []Event{{CustomNotice, "2", "a.b/two", ""}, {CustomNotice, "1", "a.b/one", ""}})
	c.pass(week - time.Hour)
	same(t, "the events after one has expired", c.events(0), []EventKind{CustomNotice})
}

func TestALongPollEndsAtANotice(t *testing.T) {
	c := newContainer(t)
	began := c.time
	c.After(3*time.Second, func() { c.notify("a.b/c", "") })
	same(t, "the key", c.get("notices?timeout=30s").at(0, "key"), "a.b/c")
	same(t, "the time taken", c.time.Sub(began), 3*time.Second)
}

func TestRecordsAreBounded(t *testing.T) {
	c := checked(t, "ignore", "tcp: {port: 80}")
	for i := range maxRecords + 50 {
		c.post("exec", object{"command": []string{"true"}})
		c.notify(fmt.Sprint("a.b/c", i), "")
	}
	c.get("system-info")
	sizes := []int{len(c.kept.changes), len(c.kept.notices), len(c.server.outputs)}
	same(t, "changes, notices and outputs", sizes, []int{maxRecords, maxRecords, maxOutputs})
	same(t, "the check's change", c.get("changes/1").at("status"), "Doing")
}

func TestZeroRecordsHaveNoEvents(t *testing.T) {
	events, next := new(Records).EventsAfter(0)
	if events != nil || next != 0 {
		t.Errorf("got %v and %d", events, next)
	}
}
