package pebble

import (
	"slices"
	"time"
)

// Records is what outlives the container: changes, notices and identities. The zero value works.
type Records struct {
	now func() time.Time
	// changes are by id, and notices by when they were last repeated.
	changes    []*change
	notices    []*notice
	identities map[string]*identity

	lastChange, lastTask, lastNotice int
	// repeats counts the times that a notice was new or repeated. It is the cursor of events.
	repeats int
}

// Pebble's bounds on changes and on notices.
const (
	maxRecords = 1000
	maxAge     = 7 * 24 * time.Hour
)

// reopen ends the changes that an earlier server left behind.
func (r *Records) reopen(now func() time.Time) {
	r.now = now
	for _, c := range slices.Clone(r.changes) {
		for _, t := range c.Tasks {
			if t.Status == doing && t.Kind == "start" {
				r.fail(t, "service already started, not retrying")
			} else if !t.Status.ready() {
				r.setStatus(t, hold)
			}
		}
	}
}

// prune drops what is too old, and then the oldest of too many.
func (r *Records) prune() {
	oldest := r.now().Add(-maxAge)
	excess := len(r.changes) - maxRecords
	r.changes = slices.DeleteFunc(r.changes, func(c *change) bool {
		c.pruned = c.Ready && (excess > 0 || c.ReadyTime.Before(oldest))
		if c.pruned {
			excess--
		}
		return c.pruned
	})
	r.notices = slices.DeleteFunc(r.notices, func(n *notice) bool {
		return n.LastOccurred.Before(oldest) || n.change != nil && n.change.pruned
	})
	r.notices = slices.Delete(r.notices, 0, max(0, len(r.notices)-maxRecords))
}

// EventKind says which hook an event becomes.
type EventKind int

// The kinds of event.
const (
	CustomNotice EventKind = iota
	CheckFailed
	CheckRecovered
)

// Event is what Juju's agent turns into a hook. Key is a custom notice's, and Check is the name of a check.
type Event struct {
	Kind                 EventKind
	NoticeID, Key, Check string
}

// EventsAfter returns the events since a cursor, and the cursor for the next call. Cursor 0 replays what Pebble still
// holds. A notice that was repeated meanwhile is one event.
func (r *Records) EventsAfter(cursor int) (events []Event, next int) {
	for _, n := range slices.Backward(r.notices) {
		if n.cursor <= cursor {
			break
		}
		event, ok := n.event()
		if ok && r.now().Sub(n.LastOccurred) <= maxAge {
			events = append(events, event)
		}
	}
	slices.Reverse(events)
	return events, r.repeats
}

// event reads a notice as Juju's agent does.
func (n *notice) event() (Event, bool) {
	switch c := n.change; {
	case c == nil:
		return Event{Kind: CustomNotice, NoticeID: n.ID, Key: n.Key}, true
	case c.Kind == performCheck && c.Status == failed:
		return Event{Kind: CheckFailed, NoticeID: n.ID, Check: c.check}, true
	case c.Kind == recoverCheck && c.Status == done:
		return Event{Kind: CheckRecovered, NoticeID: n.ID, Check: c.check}, true
	}
	return Event{}, false
}
