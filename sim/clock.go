package sim

import "time"

// Clock is a world's source of time.
type Clock interface {
	Now() time.Time
	// AdvanceTo moves the clock towards t. It may stop short if something outside the world needs attention.
	AdvanceTo(t time.Time)
}

// jumpingClock moves at once: nothing outside the world can be waiting.
type jumpingClock struct{ now time.Time }

// Epoch returns the date at which virtual time starts.
func Epoch() time.Time { return time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC) }

func (c *jumpingClock) Now() time.Time        { return c.now }
func (c *jumpingClock) AdvanceTo(t time.Time) { c.now = t }
