package state

import (
	"fmt"
	"slices"
	"time"

	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
)

// forceWait is how long --force leaves each stage of a removal to finish by itself.
const forceWait = time.Minute

// Cleanup is a fallback that --force has queued.
type Cleanup struct {
	Due time.Duration

	name string
	app  *Application
	// unit is nil for the application's own clean-up.
	unit *Unit
	run  func(*Unit)
	// byName is true of a clean-up that knows its unit only by name, so that its application's removal does not cancel it.
	byName bool
}

func (s *State) queueForcedRemoval(app *Application, noWait bool) {
	wait := forceWait
	if noWait {
		wait = 0
	}
	for _, u := range app.Units {
		byName := s.Defects.On(defects.ForceCleanupByName)
		s.queue("force-destroy "+u.Name(), wait, &Cleanup{app: app, unit: u, run: s.killUnit, byName: byName})
		s.queue("force-remove "+u.Name(), 2*wait, &Cleanup{app: app, unit: u, run: s.RemoveUnit, byName: byName})
	}
	s.queue("force-remove "+app.Name, 2*wait, &Cleanup{app: app})
}

func (s *State) queue(what string, after time.Duration, c *Cleanup) {
	s.cleanupCount++
	c.name, c.Due = fmt.Sprintf("clean-up %d (%s)", s.cleanupCount, what), s.world.Now()+after
	i, _ := slices.BinarySearchFunc(s.Cleanups, c.Due, func(other *Cleanup, due time.Duration) int {
		if other.Due <= due {
			return -1
		}
		return 1
	})
	s.Cleanups = slices.Insert(s.Cleanups, i, c)
	s.publish(sim.Job{Name: c.name, Owner: c.app.Name, Queued: true})
	s.CleanupsChanged.Fire()
}

// RunDueCleanups runs the clean-ups whose time has come.
func (s *State) RunDueCleanups() {
	for len(s.Cleanups) > 0 && s.Cleanups[0].Due <= s.world.Now() {
		c := s.Cleanups[0]
		s.Cleanups = s.Cleanups[1:]
		s.publish(sim.Job{Name: c.name, Owner: c.app.Name})
		if c.unit == nil {
			s.forget(c.app)
		} else if u := s.targetOf(c); u != nil && u.Life != status.Removed {
			c.run(u)
		}
	}
}

func (s *State) targetOf(c *Cleanup) *Unit {
	if namesake := s.Applications[c.app.Name]; c.byName && namesake != nil {
		return namesake.Unit(c.unit.Number)
	}
	return c.unit
}

func (s *State) cancelCleanups(app *Application) {
	s.Cleanups = slices.DeleteFunc(s.Cleanups, func(c *Cleanup) bool {
		cancelled := c.app == app && !c.byName
		if cancelled {
			s.publish(sim.Job{Name: c.name, Owner: app.Name})
		}
		return cancelled
	})
}
