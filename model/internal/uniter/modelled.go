package uniter

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/squall/squall/model/internal/charmpod"
	"github.com/squall/squall/model/internal/script"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/internal/worker"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
)

// This file is the charm of a unit whose code does not run. Its hooks take time, set the usual status, and do what
// its squall.yaml says.

// has reports whether the charm has a hook that only some have. Like Juju, the agent passes over one that is missing.
func (u *uniter) has(kind state.HookKind) bool { return u.code != nil || u.patchesServiceIn(kind) }

func (u *uniter) runModelled(h *state.Hook) charmpod.Outcome {
	u.actor.SleepBetween(50*time.Millisecond, 1500*time.Millisecond)
	// A refresh may bring another charm while the hook waits.
	fact, hint := status.Hook{Stage: status.Succeeded}, u.App.Charm.Hints.PatchService
	for wait, done := firstRetry, !u.patchesServiceIn(h.Kind); !done && u.Alive(); wait = min(2*wait, 8*firstRetry) {
		// No Service is on its way, so a hook that waited for one would never end.
		if u.App.OmitsService() {
			worker.Logf(u.actor, sim.Warning, u.App.Name, "%s: hook %q patches no Service: the podspec omits it", u.Name(), h.Name())
			break
		}
		var err error
		done, err = u.patchService(hint)
		if err != nil {
			worker.Logf(u.actor, sim.Error, u.App.Name, "%s: hook %q failed: %v", u.Name(), h.Name(), err)
			fact = status.Hook{Stage: status.Failed, Failure: err.Error(), Struck: charmpod.RequestFailed}
			break
		}
		// The next update-status will try again. Any other hook waits for the Service, and is seen to.
		if done = done || h.Kind == state.UpdateStatus; !done {
			if u.Hook == "" {
				u.commit(func() { u.Hook, u.HookError = h.Name(), "" })
			}
			u.actor.WaitAtMost(wait)
		}
	}
	return charmpod.Outcome{Conclude: func() status.Hook { return fact }}
}

func (u *uniter) finishModelled(h *state.Hook) {
	if h.Kind == state.Start || h.Kind == state.LeaderElected || h.Kind == state.UpgradeCharm {
		u.setModelledStatus()
	}
	if h.Kind != state.RelationCreated && h.Kind != state.LeaderElected {
		return
	}
	for _, m := range u.Memberships {
		if own := m.Own(u.App); own.Members != nil {
			data, scripted := u.App.Charm.Script().RelationData[own.Endpoint]
			if other := m.Other(u.App); !scripted {
				data = other.App.Charm.Script().Partners[other.Endpoint].Data
			}
			u.give(m.Relation, data)
		}
	}
}

func (u *uniter) setModelledStatus() {
	switch message := u.App.Charm.Hints.FollowersWait; {
	case !u.Started:
	case message != "" && !u.WasLeader:
		u.CharmStatus = status.Info{Current: status.Waiting, Message: message}
	default:
		u.CharmStatus = status.Info{Current: status.Active}
	}
}

// give writes scripted relation data.
func (u *uniter) give(r *state.Relation, data script.Data) {
	own, pod := r.Own(u.App), u.App.Name+"-"+strconv.Itoa(u.Number)
	fill := strings.NewReplacer(
		"{app}", u.App.Name, "{unit}", u.Name(), "{number}", strconv.Itoa(u.Number), "{model}", status.ModelName,
		"{model-uuid}", u.st.UUID, "{host}", charmpod.FQDN(u.App.Name, pod),
	)
	filled := func(values map[string]script.Text) map[string]string {
		texts := map[string]string{}
		for key, value := range values {
			texts[key] = fill.Replace(string(value))
		}
		return texts
	}
	u.st.Write(u.App, r, &own.Members[u.Name()].Data, filled(data.Unit))
	if !u.IsLeader() || own.Data.Version > 0 {
		return
	}
	values := filled(data.App)
	for _, key := range slices.Sorted(maps.Keys(data.Secrets)) {
		secret := &state.Secret{ID: state.NewSecretID(u.actor.Rand()), App: u.App, Grants: []state.Grant{{App: r.Other(u.App).App, Relation: r}}}
		u.st.AddSecret(secret, state.SecretInfo{}, filled(data.Secrets[key]))
		values[key] = u.st.URI(secret)
	}
	u.st.Write(u.App, r, &own.Data, values)
}

// setPorts is open-port and close-port.
func (u *uniter) setPorts(changes map[string]bool) {
	u.Ports = slices.DeleteFunc(slices.Clone(u.Ports), func(port string) bool {
		_, changed := changes[port]
		return changed
	})
	for port, open := range changes {
		if open {
			u.Ports = append(u.Ports, port)
		}
	}
	slices.Sort(u.Ports)
}
