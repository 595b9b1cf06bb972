package envtest

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// patientClock jumps only once the real controllers have been quiet for a moment: the longer the world
// is about to think that nothing has happened, the longer that moment is.
type patientClock struct {
	*backend
	epoch, now time.Time
	guest      sim.Guest
	// retriedAfter is the time of the last change that refused pods were tried again after.
	retriedAfter time.Duration
}

func newPatientClock(b *backend, guest sim.Guest) *patientClock {
	epoch := sim.Epoch()
	return &patientClock{backend: b, epoch: epoch, now: epoch, guest: guest, retriedAfter: -1}
}

func (c *patientClock) Now() time.Time { return c.now }

func (c *patientClock) AdvanceTo(t time.Time) {
	var moment time.Duration
	if broken := c.broken(); broken != nil {
		c.world.Halt(broken)
	}
	idle := t.Sub(c.epoch) - c.activeAt
	if idle > 30*time.Second && c.retriedAfter != c.activeAt {
		c.retriedAfter = c.activeAt
		if c.retryRefused() {
			c.activeWhen = time.Now()
		}
	}
	switch {
	case idle > 30*time.Second && c.collectorIsBehind():
		moment = 70 * time.Second // It looks for new kinds every 30 s, and may then be backing off.
	case idle > 30*time.Second && slices.ContainsFunc(c.remote.objects.List(kind.Namespace), kind.Terminating):
		moment = 20 * time.Second // The namespace controller waits for seconds before each look.
	case idle > 30*time.Second:
		moment = 2500 * time.Millisecond // Longer than the scheduler's first back-offs.
	case idle > 200*time.Millisecond:
		moment = 60 * time.Millisecond
	}
	if c.remote.pump(time.Until(c.heldUntil), nil, c.unsolicited) {
		return
	}
	if c.guest != nil {
		c.advanceWithGuest(t, idle, moment)
	} else if !c.remote.pump(time.Until(c.activeWhen.Add(moment)), nil, c.unsolicited) {
		c.now = t
	}
}

// collectorIsBehind reports whether the real garbage collector has yet to act on the deletion of a custom resource.
func (c *patientClock) collectorIsBehind() bool {
	objects := c.remote.objects
	if objects.Count(kind.Definition) == 0 {
		return false
	}
	all, present, owners := objects.List(nil), map[types.UID]bool{}, map[types.UID]bool{}
	for _, o := range all {
		present[o.GetUID()] = true
	}
	for _, o := range all {
		for _, owner := range o.GetOwnerReferences() {
			k := c.remote.ownerKind(owner)
			if k != nil && k.IsCustom() && !present[owner.UID] && !kind.Terminating(o) {
				return true
			}
			owners[owner.UID] = owners[owner.UID] || kind.Terminating(o)
		}
	}
	return slices.ContainsFunc(all, func(o kind.Object) bool {
		waits := slices.Contains(o.GetFinalizers(), metav1.FinalizerDeleteDependents) || slices.Contains(o.GetFinalizers(), metav1.FinalizerOrphanDependents)
		return kind.Of(o).IsCustom() && kind.Terminating(o) && waits && !owners[o.GetUID()]
	})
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
