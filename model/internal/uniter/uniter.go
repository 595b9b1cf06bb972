// Package uniter is a unit's agent: it runs the charm's hooks. No charm code is run, so a hook only
// takes time, sets the usual status, and does what the charm's squall.yaml says.
package uniter

import (
	"fmt"
	"slices"
	"time"

	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/internal/worker"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
)

// UpdateStatusPeriod is how often Juju runs the update-status hook.
const UpdateStatusPeriod = 5 * time.Minute

const (
	firstRetry = 5 * time.Second
	lastRetry  = 40 * time.Second
)

type uniter struct {
	*state.Unit
	actor *sim.Actor
	st    *state.State
	// These hooks come from the agent's own start and clock, and so are not in state.
	pebbleReadyDue, updateStatusDue bool
}

// hook is one run of a hook.
type hook struct {
	name string
	// begin and done change state. Either may be nil.
	begin, done func()
}

// Run is a unit's agent until the unit is dead. between is called before each hook and wait, and may be nil.
func Run(a *sim.Actor, st *state.State, unit *state.Unit, between func()) {
	u := &uniter{Unit: unit, actor: a, st: st, pebbleReadyDue: len(unit.App.Charm.Containers) > 0}
	unit.Changed.Watch(a)
	unit.App.Intent.Watch(a)
	st.Connect(a, unit)
	// Only a hook that does something is worth a timer.
	if u.patchesServiceIn("update-status") {
		a.Every(UpdateStatusPeriod, func() {
			u.updateStatusDue = true
			a.Wake()
		})
	}
	for u.Alive() || (u.Life == status.Dying && !u.TornDown) {
		if between != nil {
			between()
		}
		switch next := u.next(); {
		case next.name != "":
			u.run(next)
		case u.updateStatusDue:
			// It is left out of status, where it would keep the model from ever settling.
			u.updateStatusDue = false
			u.perform("update-status")
		case u.Hook != "":
			st.CommitUnit(a, unit, func() { u.Hook = "" })
		default:
			a.Wait()
		}
	}
	st.CommitUnit(a, unit, func() { u.Hook = "" })
}

func (u *uniter) next() hook {
	app := u.App
	for _, r := range u.Joined {
		if r.Life != status.Alive || !u.Alive() {
			return hook{name: r.Endpoint(app) + "-relation-broken", done: func() {
				u.Joined = slices.DeleteFunc(slices.Clone(u.Joined), func(other *state.Relation) bool { return other == r })
			}}
		}
	}
	revision, config, leader := app.Revision, app.ConfigVersion+1, app.Leader == u.Unit
	switch {
	case !u.Alive() && u.Started:
		return hook{name: "stop", begin: u.maintain("stopping charm software"), done: func() { u.Started = false }}
	case !u.Alive():
		return hook{name: "remove", done: func() { u.TornDown = true }}
	case !u.Installed:
		return hook{name: "install", begin: u.maintain(status.InstallingCharm), done: func() { u.Installed, u.Revision = true, revision }}
	case u.Revision != revision:
		return hook{name: "upgrade-charm", done: func() { u.Revision = revision }}
	case leader && !u.WasLeader:
		return hook{name: "leader-elected", done: func() { u.WasLeader = true; u.setStatus() }}
	case u.ConfigVersion != config:
		return hook{name: "config-changed", done: func() { u.ConfigVersion = config }}
	case !u.Started:
		return hook{name: "start", done: func() { u.Started = true; u.setStatus() }}
	case u.pebbleReadyDue:
		return hook{name: "pebble-ready", done: func() { u.pebbleReadyDue = false }}
	}
	for _, r := range app.Relations {
		if r.Life == status.Alive && !slices.Contains(u.Joined, r) {
			return hook{name: r.Endpoint(app) + "-relation-joined", done: func() { u.Joined = append(u.Joined, r) }}
		}
	}
	return hook{}
}

func (u *uniter) maintain(message string) func() {
	return func() { u.CharmStatus = status.Info{Current: status.Maintenance, Message: message} }
}

func (u *uniter) setStatus() {
	switch message := u.App.Charm.Hints.FollowersWait; {
	case !u.Started:
	case message != "" && !u.WasLeader:
		u.CharmStatus = status.Info{Current: status.Waiting, Message: message}
	default:
		u.CharmStatus = status.Info{Current: status.Active}
	}
}

func (u *uniter) run(h hook) {
	u.st.CommitUnit(u.actor, u.Unit, func() {
		if u.Hook = h.name; h.begin != nil {
			h.begin()
		}
	})
	u.actor.SleepBetween(50*time.Millisecond, 1500*time.Millisecond)
	if u.perform(h.name) {
		u.st.CommitUnit(u.actor, u.Unit, h.done)
	}
}

// perform does a hook's work. Juju retries a hook that fails, until the unit is on its way out.
func (u *uniter) perform(name string) (succeeded bool) {
	if !u.patchesServiceIn(name) {
		return true
	}
	for delay := firstRetry; u.Alive() && !succeeded; delay = min(2*delay, lastRetry) {
		done, err := u.patchService()
		if err != nil {
			worker.Logf(u.actor, sim.Error, u.App.Name, "%s: hook %q failed: %v", u.Name(), name, err)
			u.showError(fmt.Sprintf("hook failed: %q", name))
		}
		if succeeded = done; !done {
			u.actor.WaitAtMost(delay)
		}
	}
	u.showError("")
	return succeeded
}

func (u *uniter) showError(message string) {
	if u.HookError != message {
		u.st.CommitUnit(u.actor, u.Unit, func() { u.HookError = message })
	}
}
