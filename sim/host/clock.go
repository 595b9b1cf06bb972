package host

import (
	"net/http"
	"strings"
	"testing/synctest"
	"time"

	"github.com/squall/squall/sim/internal/door"
	"github.com/squall/squall/sim/internal/errand"
	"github.com/squall/squall/sim/kind"
)

// bubbleClock is a synctest bubble's. The programs' timers are invisible to it, so it sleeps until
// the world's next one, or until a program hands something in.
type bubbleClock struct{ *Host }

var _ errand.Clock = bubbleClock{}

func (c bubbleClock) Errands() *errand.Runner { return c.errands }

func (bubbleClock) Now() time.Time { return time.Now().UTC() }

func (c bubbleClock) AdvanceTo(t time.Time) {
	c.waitFor(func() {
		timer := time.NewTimer(time.Until(t))
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-c.knock:
			synctest.Wait()
			c.admit()
		}
	})
}

// waitFor marks a time in which the programs run and the world does not.
func (h *Host) waitFor(wait func()) {
	h.waits.Add(1)
	wait()
	h.waits.Add(1)
}

// guest implements sim.Guest, for programs that run in real time.
type guest struct{ *Host }

func (g guest) Knock() <-chan struct{} { return g.knock }

func (g guest) Quiet() time.Duration { return g.quiet + g.interregnum() }

func (g guest) Admit() (stirred bool) {
	g.admit()
	g.mutex.Lock()
	defer g.mutex.Unlock()
	stirred, g.stirred = g.stirred, false
	return stirred
}

// stirs reports whether a request shows a program to be at work. One at rest still polls, and renews its lease.
func stirs(r *http.Request) bool {
	if door.IsTask(r.Context()) {
		return false
	}
	return (r.Method != http.MethodGet || r.URL.Query().Has("watch")) && !strings.Contains(r.URL.Path, "/"+kind.Lease.Group+"/")
}
