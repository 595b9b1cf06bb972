package juju

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/status"
)

const (
	installHook = "install"
	configHook  = "config-changed"
	startHook   = "start"
	upgradeHook = "upgrade-charm"
	leaderHook  = "leader-elected"
	updateHook  = "update-status"
	stopHook    = "stop"
	removeHook  = "remove"
	pebbleHook  = "-pebble-ready"
	createdHook = "-relation-created"
	brokenHook  = "-relation-broken"
)

// hookRecord follows one unit's hooks.
type hookRecord struct {
	app   *application
	shown status.Unit
	// unfinished is the hook that has begun, and has neither succeeded nor been skipped.
	unfinished      string
	begun, finished map[string]bool
	// config, revision and the application's address are the latest that a hook has seen.
	config, revision int
	address          string
	// pod is the one in which the last hook ran.
	pod types.UID
	// relations counts those that the unit is in, by endpoint. Peers are left out.
	relations map[string]int
	// pebblesDue holds the containers that the agent has yet to report.
	pebblesDue map[string]bool

	// started lasts from start to stop. leaving says that the stop was the teardown's.
	started, leaving bool
	// startDue says that the agent has come back since the last start, and faultsAtStart how many faults there had been.
	startDue      bool
	faultsAtStart int
}

func newHookRecord(app *application) *hookRecord {
	return &hookRecord{app: app, begun: map[string]bool{}, finished: map[string]bool{}, relations: map[string]int{}, pebblesDue: map[string]bool{}}
}

func hasAgent(u status.Unit) bool {
	return u.Agent.Current == status.Idle || u.Agent.Current == status.Executing
}

func isPebbles(hook string) bool { return strings.Contains(hook, "-pebble-") }

func (r *hookRecord) show(u status.Unit) {
	if hasAgent(u) && !hasAgent(r.shown) && r.app.charm.Sidecar {
		r.startDue = true
		clear(r.pebblesDue)
		for name := range r.app.charm.Containers {
			r.pebblesDue[name] = true
		}
	}
	r.shown = u
}

// surroundings is what else decides whether a hook may run.
type surroundings struct {
	// pod is a sidecar unit's, if known. podGoes says that it is being deleted, and faults how many have struck so far.
	pod     types.UID
	podGoes bool
	faults  int
	address string
}

// begin returns what is wrong with running a hook now, if anything.
func (r *hookRecord) begin(hook string, around surroundings) (wrong string) {
	resumes := r.unfinished == hook
	if !resumes {
		wrong = r.objection(hook, around)
	}
	r.begun[hook], r.pod = true, around.pod
	if !isPebbles(hook) {
		r.unfinished = hook
	}
	switch hook {
	case installHook, upgradeHook:
		r.revision = r.app.revision
	case configHook:
		r.config, r.address = r.app.configChanges, around.address
	case startHook:
		r.faultsAtStart = around.faults
	case stopHook:
		r.leaving = r.shown.Life != status.Alive && !around.podGoes && !resumes
	}
	return wrong
}

func (r *hookRecord) finish(hook string) {
	r.finished[hook], r.unfinished = true, ""
	if hook == startHook || hook == stopHook {
		r.started, r.startDue = hook == startHook, false
	}
	if container, ok := strings.CutSuffix(hook, pebbleHook); ok {
		delete(r.pebblesDue, container)
	}
	if endpoint, ok := strings.CutSuffix(hook, createdHook); ok && r.app.charm.Endpoints[endpoint].Role != charm.Peers {
		r.relations[endpoint]++
	}
	if endpoint, ok := strings.CutSuffix(hook, brokenHook); ok {
		if r.relations[endpoint]--; r.relations[endpoint] == 0 {
			delete(r.relations, endpoint)
		}
	}
}

// objection says why Juju would not run a hook now, or returns "".
func (r *hookRecord) objection(hook string, around surroundings) string {
	endpoint, change, inRelation := strings.Cut(hook, "-relation-")
	alive, cutsIn := r.shown.Life == status.Alive, hook == stopHook && around.podGoes
	isNewPod := around.pod != r.pod && around.pod != "" && r.pod != ""
	switch {
	case r.finished[removeHook]:
		return "after remove"
	// The agent that did not finish may have lost the hook's cause with its memory, or been stopped.
	case r.unfinished != "" && r.unfinished != stopHook && r.unfinished != leaderHook && !cutsIn:
		return "though " + r.unfinished + " has yet to succeed"
	case hook != installHook && !r.finished[installHook]:
		return "before install"
	case (hook == stopHook || hook == removeHook) && alive && !cutsIn:
		return "while it is alive"
	// A new pod that resumes a hook skips it.
	case r.finished[installHook] && isNewPod && alive && r.unfinished == "" && hook != upgradeHook && !around.podGoes:
		return "in a new pod, before upgrade-charm"
	case hook == removeHook && r.started:
		return "before stop"
	case hook == removeHook && len(r.relations) > 0:
		return "before it has left its relations"
	case r.leaving && hook != removeHook && !isPebbles(hook):
		return "after stop"
	case hook == installHook && r.finished[hook],
		hook == startHook && r.started && !r.startDue && around.faults == r.faultsAtStart:
		return "a second time"
	case hook == startHook && !r.finished[configHook]:
		return "before config-changed"
	case (hook == stopHook || hook == updateHook || change == "joined" || change == "changed") && !r.finished[startHook]:
		return "before start"
	case hook == leaderHook && !r.shown.Leader:
		return "though it is not the leader"
	case inRelation && change != "created" && !r.finished[endpoint+createdHook]:
		return "before that relation's created"
	case change == "broken" && r.relations[endpoint] == 0:
		return "though it is in no such relation"
	}
	return ""
}

// settle returns the hooks that an idle unit should have run, given how many relations it has on each endpoint.
func (r *hookRecord) settle(relations map[string]int, address string) (missed []string) {
	due := func(hook string, isDue bool) {
		if isDue {
			missed = append(missed, hook)
		}
	}
	due(installHook, !r.finished[installHook])
	due(upgradeHook, r.finished[installHook] && !r.app.charm.Sidecar && r.revision != r.app.revision)
	due(leaderHook, r.shown.Leader && !r.finished[leaderHook])
	due(configHook, !r.finished[configHook] || r.config != r.app.configChanges || r.address != address)
	due(startHook, !r.started || r.startDue)
	for _, container := range slices.Sorted(maps.Keys(r.pebblesDue)) {
		due(container+pebbleHook, true)
	}
	for _, endpoint := range slices.Sorted(maps.Keys(r.app.charm.Endpoints)) {
		due(endpoint+createdHook, r.relations[endpoint] < relations[endpoint])
		due(endpoint+brokenHook, r.relations[endpoint] > relations[endpoint])
	}
	return missed
}
