package juju

import (
	"maps"
	"slices"
	"strings"

	"github.com/squall/squall/model/status"
)

const (
	installHook = "install"
	configHook  = "config-changed"
	startHook   = "start"
	upgradeHook = "upgrade-charm"
	leaderHook  = "leader-elected"
	pebbleHook  = "pebble-ready"
	stopHook    = "stop"
	removeHook  = "remove"
	joinedHook  = "-relation-joined"
	brokenHook  = "-relation-broken"
)

// hookRecord follows one unit's hooks by its agent's status. That does not show a hook that runs twice in a row,
// so a hook is taken to have seen all that happened before it ended.
type hookRecord struct {
	app   *application
	shown status.Unit
	// finished holds the hooks that have surely succeeded.
	begun, finished map[string]bool
	// config and revision are the latest that a hook has seen.
	config   int
	revision int
	// joined holds the endpoints whose relations the unit is surely in.
	joined map[string]bool

	wasLeader, pebbleDue bool
}

func newHookRecord(app *application) *hookRecord {
	return &hookRecord{app: app, begun: map[string]bool{}, finished: map[string]bool{}, joined: map[string]bool{}}
}

// hookOf returns the hook that a unit is running, or "".
func hookOf(u status.Unit) string {
	if u.Agent.Current != status.Executing {
		return ""
	}
	return strings.TrimSuffix(strings.TrimPrefix(u.Agent.Message, "running "), " hook")
}

func hasAgent(u status.Unit) bool {
	return u.Agent.Current == status.Idle || u.Agent.Current == status.Executing
}

// show takes in a new status. If that begins a hook, it returns what is wrong with that, if anything.
func (r *hookRecord) show(u status.Unit) (began bool, wrong string) {
	before := r.shown
	r.shown, r.wasLeader = u, r.wasLeader || u.Leader
	last, next := hookOf(before), hookOf(u)
	if hasAgent(u) && !hasAgent(before) {
		r.pebbleDue = len(r.app.charm.Containers) > 0
		// Juju may run start again in a new container.
		delete(r.finished, startHook)
	}
	if last == next {
		return false, ""
	}
	r.saw(last)
	// A hook that is cut short by a removal may not have succeeded.
	if last != "" && hasAgent(u) && (u.Life == status.Alive || last == removeHook) {
		r.finished[last] = true
		if endpoint, ok := strings.CutSuffix(last, joinedHook); ok {
			r.joined[endpoint] = true
		}
	}
	if next == "" {
		return false, ""
	}
	wrong = r.objection(next)
	r.begun[next] = true
	if endpoint, ok := strings.CutSuffix(next, brokenHook); ok {
		delete(r.joined, endpoint)
	}
	return true, wrong
}

func (r *hookRecord) saw(hook string) {
	switch hook {
	case configHook:
		r.config = r.app.configChanges
	case installHook, upgradeHook:
		r.revision = r.app.revision
	case pebbleHook:
		r.pebbleDue = false
	}
}

// objection says why Juju would not run a hook now, or returns "".
func (r *hookRecord) objection(hook string) string {
	endpoint, breaks := strings.CutSuffix(hook, brokenHook)
	switch tearsDown := hook == stopHook || hook == removeHook; {
	case r.finished[removeHook] || (r.begun[removeHook] && hook != removeHook):
		return "after remove"
	case tearsDown && r.shown.Life == status.Alive:
		return "while it is alive"
	case hook == removeHook && r.finished[startHook] && !r.begun[stopHook]:
		return "before stop"
	case hook == removeHook && len(r.joined) > 0:
		return "before it has left its relations"
	case hook == removeHook:
		return ""
	case r.begun[stopHook] && hook != stopHook && !breaks:
		return "after stop"
	case hook != installHook && !r.begun[installHook]:
		return "before install"
	case (hook == installHook || hook == startHook) && r.finished[hook]:
		return "a second time"
	case hook == startHook && !r.begun[configHook]:
		return "before config-changed"
	case hook == stopHook && !r.begun[startHook]:
		return "before start"
	case hook == leaderHook && !r.wasLeader:
		return "though it is not the leader"
	case breaks && !r.begun[endpoint+joinedHook]:
		return "though it has not joined"
	}
	return ""
}

// settle returns the hooks that an idle unit should have run, given the endpoints on which it has relations.
func (r *hookRecord) settle(endpoints []string) (missed []string) {
	due := func(hook string, isDue bool) {
		if isDue {
			missed = append(missed, hook)
		}
	}
	due(installHook, !r.begun[installHook])
	due(upgradeHook, r.begun[installHook] && r.revision != r.app.revision)
	due(leaderHook, r.shown.Leader && !r.begun[leaderHook])
	due(configHook, !r.begun[configHook] || r.config != r.app.configChanges)
	due(startHook, !r.begun[startHook])
	due(pebbleHook, r.pebbleDue)
	for _, endpoint := range endpoints {
		due(endpoint+joinedHook, !r.begun[endpoint+joinedHook])
	}
	for _, endpoint := range slices.Sorted(maps.Keys(r.joined)) {
		due(endpoint+brokenHook, !slices.Contains(endpoints, endpoint))
	}
	return missed
}
