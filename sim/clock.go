package sim

import "time"

// Clock is a world's source of time.
type Clock interface {
	Now() time.Time
	// AdvanceTo moves the clock towards t. It may stop short if something outside the world needs attention.
	AdvanceTo(t time.Time)
}

// Guest is code that runs beside a world in real time, and that its clock must wait for.
type Guest interface {
	// Knock receives when the guest has something for the world.
	Knock() <-chan struct{}
	// Admit takes that in, and reports whether the guest has been at work since the last call.
	Admit() (stirred bool)
	// Quiet is the real time for which it can be idle and still have work to do.
	Quiet() time.Duration
}

// jumpingClock moves at once: nothing outside the world can be waiting.
type jumpingClock struct{ now time.Time }

// Epoch returns the date at which virtual time starts.
func Epoch() time.Time { return time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC) }

func (c *jumpingClock) Now() time.Time        { return c.now }
func (c *jumpingClock) AdvanceTo(t time.Time) { c.now = t }
