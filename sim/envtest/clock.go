package envtest

import (
	"slices"
	"time"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// patientClock jumps only once the real controllers have been quiet for a moment: the longer the world
// is about to think that nothing has happened, the longer that moment is.
type patientClock struct {
	*backend
	epoch, now time.Time
}

func newPatientClock(b *backend) *patientClock {
	epoch := sim.Epoch()
	return &patientClock{backend: b, epoch: epoch, now: epoch}
}

func (c *patientClock) Now() time.Time { return c.now }

func (c *patientClock) AdvanceTo(t time.Time) {
	var moment time.Duration
	if broken := c.broken(); broken != nil {
		c.world.Halt(broken)
	}
	switch idle := t.Sub(c.epoch) - c.activeAt; {
	case idle > 30*time.Second && slices.ContainsFunc(c.remote.objects.List(kind.Namespace), kind.Terminating):
		moment = 20 * time.Second // The namespace controller waits for seconds before each look.
	case idle > 30*time.Second:
		moment = 2500 * time.Millisecond // Longer than the scheduler's first back-offs.
	case idle > 200*time.Millisecond:
		moment = 60 * time.Millisecond
	}
	if !c.remote.pump(time.Until(c.activeWhen.Add(moment)), nil, c.unsolicited) {
		c.now = t
	}
}

// realClock follows the wall clock, and stops short for each event.
type realClock struct {
	*backend
	done <-chan struct{}
	now  time.Time
}

func (c *realClock) Now() time.Time { return c.now }

func (c *realClock) AdvanceTo(t time.Time) {
	c.remote.pump(time.Until(t), c.done, c.unsolicited)
	if c.now = time.Now(); c.now.After(t) {
		c.now = t
	}
}
