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
	guest      sim.Guest
}

func newPatientClock(b *backend, guest sim.Guest) *patientClock {
	epoch := sim.Epoch()
	return &patientClock{backend: b, epoch: epoch, now: epoch, guest: guest}
}

func (c *patientClock) Now() time.Time { return c.now }

func (c *patientClock) AdvanceTo(t time.Time) {
	var moment time.Duration
	if broken := c.broken(); broken != nil {
		c.world.Halt(broken)
	}
	idle := t.Sub(c.epoch) - c.activeAt
	switch {
	case idle > 30*time.Second && slices.ContainsFunc(c.remote.objects.List(kind.Namespace), kind.Terminating):
		moment = 20 * time.Second // The namespace controller waits for seconds before each look.
	case idle > 30*time.Second:
		moment = 2500 * time.Millisecond // Longer than the scheduler's first back-offs.
	case idle > 200*time.Millisecond:
		moment = 60 * time.Millisecond
	}
	if c.guest != nil {
		c.advanceWithGuest(t, idle, moment)
	} else if !c.remote.pump(time.Until(c.activeWhen.Add(moment)), nil, c.unsolicited) {
		c.now = t
	}
}

func (c *patientClock) advanceWithGuest(t time.Time, idle, moment time.Duration) {
	if idle > 30*time.Second {
		moment = max(moment, c.guest.Quiet())
	} else if moment > 0 {
		moment = 250 * time.Millisecond // An informer looks every 100 ms for whether its cache is full.
	}
	end := c.activeWhen.Add(moment)
	pumped := c.remote.pump(time.Until(end), c.guest.Knock(), c.unsolicited)
	if c.guest.Admit() {
		c.activeAt, c.activeWhen = c.world.Now(), time.Now()
	} else if !pumped && !time.Now().Before(end) {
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
