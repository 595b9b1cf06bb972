// Package uniter is a unit's agent. It has no queue: after each hook it compares what it has handled with the model,
// and takes the first difference. The hooks are a charm's own code, or Squall's model of a charm.
package uniter

import (
	"cmp"
	"time"

	"github.com/squall/squall/model/internal/charmpod"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
)

const (
	// UpdateStatusPeriod is how often Juju runs the update-status hook, give or take a fifth.
	UpdateStatusPeriod = 5 * time.Minute
	// IdleRounds is how many update-status hooks in a row must change nothing, where the order of sets varies,
	// before they are skipped.
	IdleRounds = 3
	// hurriedRounds takes its place under a shorter interval. Whoever sets one waits for what a charm counts or times itself.
	hurriedRounds = 12

	never = time.Duration(-1)
)

// Options say where an agent runs. The zero value is for a podspec charm's, which runs in its operator's pod.
type Options struct {
	// Pod is a sidecar unit's own.
	Pod *charmpod.Pod
	// Between is called before each hook and wait.
	Between func()
}

type uniter struct {
	*state.Unit
	Options
	actor *sim.Actor
	st    *state.State
	// code is nil unless the charm's own code runs.
	code *charmpod.Container
	// terminating says that the container has had SIGTERM.
	terminating bool
	// wakeAt is when something is due that no signal announces.
	wakeAt time.Duration
	// interval is the model's for update-status, as the agent last saw it. schedules counts how often that has changed.
	interval  time.Duration
	schedules int
	memory
}

// memory is what the agent loses when it restarts, or loses its link to the controller.
type memory struct {
	boot  int
	since time.Duration
	// restarted is true until a start hook has told the charm so.
	restarted bool
	// leaderSettings is the version that a hook has seen, plus one.
	leaderSettings int
	workloads      map[*charmpod.Workload]*polled
	retryAt        time.Duration
	// updateAt is when update-status is due. idleRounds counts those in a row that had
	// another order of sets, and changed nothing.
	updateAt   time.Duration
	idleRounds int
}

// Run is a unit's agent, until the unit is dead or the container is told to end. It reports whether it was told.
func Run(a *sim.Actor, st *state.State, unit *state.Unit, o Options) (terminated bool) {
	u := &uniter{Unit: unit, Options: o, actor: a, st: st}
	unit.Changed.Watch(a)
	unit.App.Intent.Watch(a)
	if o.Pod != nil {
		defer o.Pod.Attend(a, func() {
			u.terminating = true
			a.Wake()
		})()
	}
	st.Connect(a, unit)
	u.deploy()
	u.forget()
	u.scheduleUpdates()
	for (u.Alive() || (u.Life == status.Dying && !u.TornDown)) && !u.terminating {
		if o.Between != nil {
			o.Between()
		}
		if u.interval != st.HookInterval {
			u.scheduleUpdates()
		}
		u.turn()
	}
	if u.terminating && u.Started && !st.ControllerDown && !u.Finished() {
		u.run(&state.Hook{Kind: state.Stop})
	}
	u.commit(func() { u.Hook = "" })
	return u.terminating
}

// scheduleUpdates replaces the timer of update-status.
func (u *uniter) scheduleUpdates() {
	u.interval, u.idleRounds = u.st.HookInterval, 0
	u.schedules++
	if u.updateAt > u.now() {
		u.updateAt = never
	}
	if !u.has(state.UpdateStatus) {
		return
	}
	// The spread stops just short of a fifth, so that the hook is over within the model's quiet window.
	own, period := u.schedules, u.updatePeriod()
	u.actor.Every(u.actor.Rand().Between(period*4/5, period*71/60), func() {
		if u.schedules == own {
			u.updateAt = u.now()
			u.actor.Wake()
		}
	})
}

func (u *uniter) updatePeriod() time.Duration { return cmp.Or(u.interval, UpdateStatusPeriod) }

func (u *uniter) now() time.Duration { return u.actor.World().Now() }

func (u *uniter) commit(change func()) { u.st.CommitUnit(u.actor, u.Unit, change) }

// deploy puts the charm into a pod that lacks it. That, and not a refresh, is what causes upgrade-charm on a sidecar.
func (u *uniter) deploy() {
	if u.Pod == nil {
		return
	}
	if !u.Pod.Holds(u.Unit) {
		u.commit(func() {
			u.Pod.Deploy(u.Unit)
			if u.Installed && u.Alive() && (u.Attempts == 0 || u.Pending.Kind == state.Stop) {
				u.Pending, u.Attempts = &state.Hook{Kind: state.UpgradeCharm}, 0
			}
		})
	}
	if u.Pod.Charm.RunsCode() {
		u.code = u.Pod.StartCharm(u.actor, u.Unit)
	}
}

// forget starts the agent's memory afresh. On a sidecar that always counts as a reboot.
func (u *uniter) forget() {
	u.memory = memory{boot: u.st.ControllerBoots, since: u.now(), restarted: u.Pod != nil, updateAt: never}
	if u.code != nil {
		u.code.Forget()
	}
	if u.Attempts > 0 {
		u.retryAt = u.now() + firstRetry
		u.commit(func() { u.HookError = failure(u.Pending) })
	}
}

// turn does the one thing that comes next.
func (u *uniter) turn() {
	u.wakeAt = never
	switch {
	case u.st.ControllerDown:
	case u.boot != u.st.ControllerBoots:
		u.forget()
		return
	case u.proceed():
		return
	}
	if u.Hook != "" {
		u.commit(func() { u.Hook = "" })
		return
	}
	if u.wakeAt == never {
		u.actor.Wait()
	} else {
		u.actor.WaitAtMost(u.wakeAt - u.now())
	}
	if u.code != nil {
		u.lag()
	}
}

// lag is the time that news takes to reach the agent. Changes merge meanwhile, and other units get ahead.
func (u *uniter) lag() {
	if u.actor.Rand().Percent(15) {
		u.actor.SleepBetween(100*time.Millisecond, 3*time.Second)
	}
}

// due reports whether a time has come, and otherwise has the agent woken when it does.
func (u *uniter) due(at time.Duration) bool {
	if at > u.now() && (u.wakeAt == never || at < u.wakeAt) {
		u.wakeAt = at
	}
	return at != never && at <= u.now()
}
