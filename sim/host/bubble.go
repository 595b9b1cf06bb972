package host

import (
	"testing"
	"testing/synctest"
	"time"

	utilrand "k8s.io/apimachinery/pkg/util/rand"

	"github.com/squall/squall/sim/internal/errand"
)

const (
	// lingering is the virtual time that goroutines get to end after their program's context has.
	lingering = 5 * time.Minute
	// ownWork is how many times longer the watchdog waits when it is the world that is busy.
	ownWork = 10
)

// seedRuntime is set by the linker, in a program that squall test has built.
var seedRuntime func(seed uint64)

// Seeded reports whether the runtime's own choices follow from a run's seed, as they do under squall test.
func Seeded() bool { return seedRuntime != nil }

// InBubble calls live with a host in a new synctest bubble, and then stops its programs. live must
// close the world that it makes. The result is what was wrong with their goroutines, or nil.
//
// If time stands still for as long as stall, by the wall clock, the bubble is left to itself, and live may never return.
func InBubble(t *testing.T, seed uint64, stall time.Duration, live func(*Host)) *Trouble {
	Prepare()
	dropRealConnections()
	hosts, ended := make(chan *Host, 1), make(chan bool, 1)
	errands := errand.NewRunner()
	go func() {
		// synctest panics if goroutines remain.
		defer func() { ended <- recover() != nil }()
		synctest.Test(t, func(*testing.T) {
			h := newHost(currentBubble())
			h.errands = errands
			hosts <- h
			h.reseed(seed)
			// On a goroutine of its own, a t.Fatal within it ends only that.
			lived := make(chan struct{})
			go func() {
				defer close(lived)
				live(h)
			}()
			<-lived
			h.waitFor(func() {
				h.stop()
				time.Sleep(lingering)
			})
			h.forgetGoroutines()
		})
	}()
	h := <-hosts
	watchdog := time.NewTicker(stall / 2)
	defer watchdog.Stop()
	for seen, still := uint64(0), 0; ; {
		select {
		case run := <-errands.Waiting():
			run()
			// A wait for a real server has a time limit of its own, and is no stall.
			select {
			case <-watchdog.C:
			default:
			}
			continue
		case remain := <-ended:
			errands.Close()
			if !remain {
				return nil
			}
			return leftBehind(h.goroutines())
		case <-watchdog.C:
		}
		if waits := h.waits.Load(); waits != seen || h.paused.Load() {
			seen, still = waits, 0
		} else if still++; still >= 2*ownWork || (still >= 2 && waits%2 == 1) {
			disown(h)
			errands.Abandon()
			return stalled(h.goroutines())
		}
	}
}

func (h *Host) reseed(seed uint64) {
	synctest.Wait()
	if utilrand.Seed(int64(seed)); Seeded() {
		seedRuntime(seed)
	}
}

// Pause calls wait, which blocks on something outside the bubble. Time stands still meanwhile, and that is no stall.
func (h *Host) Pause(wait func()) {
	if h.bubble == "" {
		wait()
		return
	}
	h.waitFor(synctest.Wait)
	h.paused.Store(true)
	wait()
	h.paused.Store(false)
	// How the wait went must not show in the runtime's later choices.
	h.reseed(uint64(h.world.Rand("runtime").IntN(1 << 30)))
}

// InRealTime calls live with a host whose programs run by the wall clock, for a world on a real control
// plane, and then stops them. The world counts as settled only once they have been idle for quiet.
func InRealTime(quiet time.Duration, live func(*Host)) {
	dropRealConnections()
	h := newHost("")
	defer h.forgetGoroutines()
	defer h.stop()
	h.quiet = quiet
	live(h)
}
