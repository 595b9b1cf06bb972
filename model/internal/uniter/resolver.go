package uniter

import (
	"maps"
	"slices"
	"time"

	"github.com/squall/squall/model/internal/state"
)

// addressPoll is how often an agent asks whether the controller knows its pod's address yet.
const addressPoll = time.Second

// proceed runs the first thing that is due, in Juju's order of priority. It reports whether there was one.
func (u *uniter) proceed() bool {
	if u.code != nil && u.Address == "" && u.Alive() {
		return u.due(u.now() + addressPoll)
	}
	if u.keepRecords() {
		return true
	}
	var next *state.Hook
	if u.Pending == nil && u.Installed {
		next = firstOf(u.restart, u.created, u.leadership, u.pebble, u.secrets)
	}
	if next == nil && len(u.Tasks) > 0 && (u.Installed || u.Tasks[0].Visit != nil) {
		u.runTask()
		return true
	}
	switch {
	case next != nil:
	case u.Pending != nil:
		return u.resume()
	case !u.Alive():
		next = firstOf(u.storage, u.relations, u.teardown)
	case !u.Installed:
		next = &state.Hook{Kind: state.Install, Version: u.App.Revision}
	default:
		next = firstOf(u.storage, u.refresh, u.config, u.relations, u.updateStatus)
	}
	if next != nil {
		u.run(next)
	}
	return next != nil
}

func firstOf(choices ...func() *state.Hook) *state.Hook {
	for _, choose := range choices {
		if hook := choose(); hook != nil {
			return hook
		}
	}
	return nil
}

// keepRecords takes a step that has no hook, and reports whether there was one.
func (u *uniter) keepRecords() bool {
	switch {
	case u.Pending != nil:
		return false
	case !u.Alive() && !u.Installed:
		u.commit(func() { u.TornDown = true })
	case u.WasLeader && !u.IsLeader():
		u.commit(func() {
			u.WasLeader = false
			if u.code == nil {
				u.setModelledStatus()
			}
		})
	case u.Installed && len(u.unentered())+len(u.finished()) > 0:
		u.commit(u.enterAndLeave)
	default:
		return false
	}
	return true
}

func (u *uniter) restart() *state.Hook {
	if !u.restarted || !u.Started || !u.Alive() {
		return nil
	}
	return &state.Hook{Kind: state.Start}
}

func (u *uniter) leadership() *state.Hook {
	settings := u.App.LeaderSettings.Version + 1
	switch {
	case !u.Alive():
	case u.IsLeader() && !u.WasLeader:
		return &state.Hook{Kind: state.LeaderElected}
	case !u.IsLeader() && u.leaderSettings != settings && u.has(state.LeaderSettingsChanged):
		return &state.Hook{Kind: state.LeaderSettingsChanged, Version: settings}
	}
	return nil
}

func (u *uniter) secrets() *state.Hook {
	if u.code == nil || !u.Alive() {
		return nil
	}
	now := u.actor.World().Time()
	reached := func(date time.Time) bool { return !date.IsZero() && !date.After(now) }
	for _, kind := range []state.HookKind{state.SecretExpired, state.SecretRotate, state.SecretChanged, state.SecretRemove} {
		for _, secret := range u.st.Secrets {
			hook, manages, due := &state.Hook{Kind: kind, Secret: secret, Version: secret.Latest}, secret.ManagedBy(u.Unit), false
			switch reader := secret.Reader(u.Unit); kind {
			case state.SecretExpired:
				due = manages && reached(secret.Expire) && !secret.Expired[secret.Latest]
			case state.SecretRotate:
				due = manages && reached(secret.NextRotation)
			case state.SecretChanged:
				due = reader != nil && reader.Told < secret.Latest && secret.ReadableBy(u.Unit)
			default:
				hook.Version = secret.NextObsolete()
				due = manages && hook.Version != 0
			}
			if due {
				return hook
			}
		}
	}
	return nil
}

func (u *uniter) storage() *state.Hook {
	if u.code == nil {
		return nil
	}
	if !u.Alive() {
		for _, name := range slices.Sorted(maps.Keys(u.Stores)) {
			return &state.Hook{Kind: state.StorageDetaching, Of: name, StorageID: u.Stores[name]}
		}
		return nil
	}
	for _, store := range u.code.Stores() {
		if u.Stores[store.Name] == "" {
			return &state.Hook{Kind: state.StorageAttached, Of: store.Name, StorageID: store.ID}
		}
	}
	return nil
}

func (u *uniter) teardown() *state.Hook {
	if u.Started {
		return &state.Hook{Kind: state.Stop}
	}
	return &state.Hook{Kind: state.Remove}
}

// refresh is for podspec charms. A sidecar's agent goes on with the old charm until its pod is replaced.
func (u *uniter) refresh() *state.Hook {
	if u.Pod != nil || u.Revision == u.App.Revision {
		return nil
	}
	return &state.Hook{Kind: state.UpgradeCharm, Version: u.App.Revision}
}

func (u *uniter) config() *state.Hook {
	if u.Started && u.Config == u.App.ConfigView() {
		return nil
	}
	return &state.Hook{Kind: state.ConfigChanged}
}

func (u *uniter) updateStatus() *state.Hook {
	if !u.due(u.updateAt) {
		return nil
	}
	return &state.Hook{Kind: state.UpdateStatus}
}
