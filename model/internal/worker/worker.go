// Package worker runs Juju's workers: each is an actor that ends on an error and is started again.
package worker

import (
	"errors"
	"fmt"
	"time"

	"github.com/squall/squall/sim"
)

// RestartDelay is how long Juju waits before it restarts a worker.
const RestartDelay = 3 * time.Second

// Worker describes a worker.
type Worker struct {
	Name string
	// Owner is the application that it serves, if it serves one.
	Owner string
	Run   func(a *sim.Actor) error
	// Fatal has a crash take down the parent, and so its other workers, instead of being restarted alone.
	Fatal bool
}

// Start runs a worker until it finishes or its parent ends. stop ends it early.
func Start(parent *sim.Actor, w Worker) (stop func()) {
	var (
		actor   *sim.Actor
		stopped bool
		launch  func()
	)
	world := parent.World()
	launch = func() {
		if stopped || !parent.Alive() {
			return
		}
		actor = parent.Go(w.Name, w.Run)
		who := actor.Identity()
		world.Publish(who, sim.Worker{Name: w.Name, Owner: w.Owner, Running: true})
		actor.OnExit(func(err error) {
			if err == nil || errors.Is(err, sim.ErrParentEnded) {
				world.Publish(who, sim.Worker{Name: w.Name, Owner: w.Owner})
				return
			}
			world.Publish(who, sim.Worker{Name: w.Name, Owner: w.Owner, Crash: err.Error()})
			if w.Fatal {
				parent.Kill(fmt.Errorf("%s: %w", w.Name, err))
			} else {
				world.After(RestartDelay, launch)
			}
		})
	}
	launch()
	return func() {
		if stopped = true; actor != nil {
			actor.Kill(nil)
		}
	}
}

// Logf adds a line to the model's log.
func Logf(a *sim.Actor, level sim.Level, owner, format string, args ...any) {
	a.Publish(sim.Log{Level: level, Owner: owner, Message: fmt.Sprintf(format, args...)})
}
