package uniter

import (
	"strconv"
	"time"

	"github.com/squall/squall/model/internal/charmpod"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/status"
)

const (
	firstRetry = 5 * time.Second
	lastRetry  = 5 * time.Minute
)

func backoff(failures int) time.Duration { return min(firstRetry<<min(failures-1, 10), lastRetry) }

func failure(h *state.Hook) string { return "hook failed: " + strconv.Quote(h.Name()) }

// resume deals with a hook that has failed, or that must follow the last one. It reports whether it did anything.
func (u *uniter) resume() bool {
	switch {
	case u.Attempts == 0 && !u.Alive():
		u.commit(func() { u.Pending = nil })
	case u.Resolution == state.Skip:
		u.commit(func() {
			u.announce(u.Pending, status.Hook{Stage: status.Skipped})
			u.finish(u.Pending)
		})
	case u.Attempts == 0 || u.Resolution == state.Retry || u.due(u.retryAt):
		u.run(u.Pending)
	default:
		return false
	}
	return true
}

func (u *uniter) announce(h *state.Hook, fact status.Hook) {
	fact.Application, fact.Number, fact.Name, fact.Remote = u.App.Name, u.Number, h.Name(), h.Remote
	u.actor.Publish(fact)
}

func (u *uniter) run(h *state.Hook) {
	// These can come for ever. They are left out of status, where they would keep the model from ever settling.
	routine := h.Kind == state.UpdateStatus || (u.HookError == failure(h) && u.Resolution == state.Unresolved)
	begun, boots := false, u.st.ControllerBoots
	u.commit(func() {
		switch {
		case u.st.ControllerDown || u.st.ControllerBoots != boots: // A hook begins only once the controller has recorded it.
		case !u.Finished() && (h.Kind != state.LeaderElected || u.IsLeader()):
			u.begin(h, routine)
			begun = true
		case u.Pending == h:
			u.Pending, u.Attempts, u.HookError = nil, 0, ""
		}
	})
	if !begun {
		return
	}
	var outcome charmpod.Outcome
	if u.code != nil {
		outcome = u.code.RunHook(h, routine)
	} else {
		outcome = u.runModelled(h)
	}
	u.commit(func() { u.end(h, outcome) })
}

func (u *uniter) begin(h *state.Hook, routine bool) {
	u.announce(h, status.Hook{Stage: status.Begun})
	u.updateAt, u.Resolution = never, state.Unresolved
	if !routine {
		u.Hook = h.Name()
	}
	if u.Pending != h && u.pebbleOf(h) == nil {
		u.Pending, u.Attempts = h, 0
	}
	if u.Pending == h {
		u.Attempts++
	}
	switch {
	case h.Kind == state.ConfigChanged:
		h.Config = u.App.ConfigView()
	case h.Kind == state.Install && !u.StatusSet:
		u.CharmStatus = status.Info{Current: status.Maintenance, Message: status.InstallingCharm}
	case h.Kind == state.Stop:
		u.CharmStatus = status.Info{Current: status.Maintenance, Message: "stopping charm software"}
	}
}

// end makes the hook's held writes if it has succeeded, and puts the unit into error state if not.
func (u *uniter) end(h *state.Hook, outcome charmpod.Outcome) {
	if u.Finished() {
		return
	}
	fact := outcome.Conclude()
	u.announce(h, fact)
	succeeded := fact.Stage == status.Succeeded
	if p := u.pebbleOf(h); p != nil {
		p.end(h, succeeded || fact.Capped, u.now())
	}
	switch {
	case succeeded:
		u.finish(h)
	case u.Pending == h || h.Kind == state.PebbleReady:
		u.HookError = failure(h)
		wait := backoff(max(u.Attempts, 1))
		u.retryAt = u.now() + u.actor.Rand().Between(wait*4/5, wait)
	}
	if fact.Capped {
		u.retryAt = never // Each try could take as long again, in real time.
	}
	if h.Kind != state.UpdateStatus || (outcome.Changed != nil && outcome.Changed()) {
		u.idleRounds = 0
	} else if hurried := u.updatePeriod() < UpdateStatusPeriod; outcome.Reordered || hurried {
		u.idleRounds++
		if u.idleRounds < IdleRounds || (hurried && u.idleRounds < hurriedRounds) {
			u.updateAt = u.now() + u.updatePeriod()
		}
	}
}

// finish records a hook as done, and queues the one that must follow it.
func (u *uniter) finish(h *state.Hook) {
	if u.Pending == h || u.HookError == failure(h) {
		u.HookError = u.failingPebble()
	}
	u.Pending, u.Attempts, u.Resolution = nil, 0, state.Unresolved
	switch h.Kind {
	case state.Install:
		u.Installed, u.Revision = true, h.Version
	case state.UpgradeCharm:
		u.Revision, u.Pending = h.Version, &state.Hook{Kind: state.ConfigChanged}
	case state.ConfigChanged:
		u.finishConfig(h)
	case state.Start:
		u.Started, u.restarted = true, false
		if !u.StatusSet {
			u.CharmStatus = status.Info{Current: status.Unknown}
		}
	case state.Stop:
		u.Started, u.CharmStatus = false, status.Info{Current: status.Maintenance}
	case state.Remove:
		u.TornDown = true
	case state.LeaderElected:
		u.WasLeader = true
	case state.LeaderSettingsChanged:
		u.leaderSettings = h.Version
	case state.StorageAttached:
		u.Stores = state.WithChanges(u.Stores, map[string]string{h.Of: h.StorageID})
	case state.StorageDetaching:
		delete(u.Stores, h.Of)
	}
	if h.Relation != nil {
		u.finishRelationHook(h)
	}
	if h.Secret != nil {
		u.finishSecretHook(h)
	}
	if u.code == nil {
		u.finishModelled(h)
	}
}

// failingPebble returns the error of a pebble-ready that has yet to succeed, or "".
func (u *uniter) failingPebble() string {
	if u.code != nil {
		for _, w := range u.Pod.Workloads {
			if u.polled(w).failures > 0 {
				return failure(&state.Hook{Kind: state.PebbleReady, Of: w.Name})
			}
		}
	}
	return ""
}

func (u *uniter) finishConfig(h *state.Hook) {
	u.Config = h.Config
	if !u.Started {
		u.Pending = &state.Hook{Kind: state.Start}
	}
	for _, m := range u.Memberships {
		if member := m.Own(u.App).Members[u.Name()]; member != nil {
			u.st.Write(u.App, m.Relation, &member.Data, u.AddressData())
		}
	}
}

func (u *uniter) finishSecretHook(h *state.Hook) {
	switch secret := h.Secret; h.Kind {
	case state.SecretChanged:
		reader := secret.Reader(u.Unit)
		reader.Told = max(reader.Told, h.Version)
	case state.SecretExpired:
		secret.Expired[h.Version] = true
	case state.SecretRotate:
		u.st.PlanRotation(secret)
	default:
		secret.Obsolete[h.Version] = true
	}
}

// runTask runs an action or a command, whose failure is no error of the unit's.
func (u *uniter) runTask() {
	task := u.Tasks[0]
	u.commit(func() {
		u.st.BeginTask(u.Unit)
		u.setPorts(task.Ports)
		if u.code == nil {
			u.st.EndTask(u.Unit, state.TaskResult{})
		}
	})
	if u.code == nil {
		return
	}
	conclude := u.code.RunTask(task)
	u.commit(func() {
		fact, result := conclude()
		u.actor.Publish(fact)
		u.st.EndTask(u.Unit, result)
	})
}
