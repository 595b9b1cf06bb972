// Package hooktool is the commands by which a charm talks to Juju, and the writes that they hold until its hook has
// succeeded.
package hooktool

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
)

// Version is the release of Juju that charms are told they run under. ops goes by it for what it may use.
const Version = "3.6.14"

// ControllerAddress is where agents are told that the controller is.
const ControllerAddress = "controller-service.controller.svc.cluster.local:17070"

var errNotLeader = errors.New("this unit is not the leader")

// Options are what a context is made from.
type Options struct {
	Actor *sim.Actor
	State *state.State
	Unit  *state.Unit
	// Charm is the one in the unit's pod, which may be older than the application's.
	Charm *charm.Charm
	// Either Hook or Task is set.
	Hook   *state.Hook
	Task   *state.Task
	Stores []Store
	Cache  Cache
	// Resource returns the path of a resource in the charm's container, or false if it is not at hand.
	Resource func(name string) (string, bool)
	// Gap is told of what Juju might have taken, and Squall does not.
	Gap func(format string, args ...any)
	// Routine keeps a status back until the hook has ended, so that only a net change shows.
	Routine bool
}

// Store is storage that a unit has.
type Store struct{ Name, ID, Location string }

// Context is one run of a hook or a task.
type Context struct {
	Options
	relations []*relation
	// deposed holds for the rest of the hook, once the unit has been told that it does not lead.
	deposed bool
	// Lapsed says that it had first been told that it does. It may lead again by the hook's end.
	Lapsed bool
	// promised is the time until which the unit has been told that it leads.
	promised time.Duration
	config   map[string]string
	stored   map[string]string
	ports    []string
	secrets  []*secretChange

	unitStatus, appStatus status.Info
	// Outcome is what an action has said of itself.
	Outcome status.Task
}

// New begins a context. The relations and their members are fixed from here on.
func New(o Options) *Context {
	c := &Context{Options: o, ports: slices.Clone(o.Unit.Ports), stored: map[string]string{}}
	c.Outcome.Results = map[string]string{}
	if o.Hook == nil {
		c.Hook = &state.Hook{}
	}
	for _, m := range o.Unit.Memberships {
		c.relations = append(c.relations, c.view(m))
	}
	return c
}

// isLeader keeps a promise that it has made, even if the lease has not been renewed since.
func (c *Context) isLeader() bool {
	if now := c.Actor.World().Now(); c.Unit.IsLeader() {
		c.promised = now + state.LeasePromise
	} else if now >= c.promised || c.Unit.App.Leader != c.Unit {
		c.Lapsed = c.Lapsed || !c.deposed && c.promised > 0
		c.deposed = true
	}
	return !c.deposed
}

// Commit makes all the held writes, or none. It is called in a transaction.
func (c *Context) Commit() error {
	u, st := c.Unit, c.State
	needsLease := slices.ContainsFunc(c.relations, func(r *relation) bool { return len(r.appWrites) > 0 }) ||
		slices.ContainsFunc(c.secrets, func(change *secretChange) bool { return change.Unit == nil })
	if needsLease && u.App.Leader != u {
		return errors.New("cannot apply changes: " + strconv.Quote(u.Name()) + " is not leader of " + strconv.Quote(u.App.Name))
	}
	for _, r := range c.relations {
		own := r.Own(u.App)
		st.Write(u.App, r.Relation, &own.Members[u.Name()].Data, r.unitWrites)
		st.Write(u.App, r.Relation, &own.Data, r.appWrites)
	}
	for _, change := range c.secrets {
		change.commit(st, u)
	}
	u.Stored, u.Ports = state.WithChanges(u.Stored, c.stored), c.ports
	return nil
}

// Environment returns the variables that say which hook this is, and of which unit.
func (c *Context) Environment() map[string]string {
	h, u := c.Hook, c.Unit
	env := map[string]string{
		"JUJU_UNIT_NAME": u.Name(), "JUJU_MODEL_NAME": status.ModelName, "JUJU_MODEL_UUID": c.State.UUID,
		"JUJU_VERSION": Version, "JUJU_CONTEXT_ID": u.Name() + "-" + h.Name(), "JUJU_HOOK_NAME": h.Name(),
		"JUJU_API_ADDRESSES": ControllerAddress, "JUJU_AGENT_SOCKET_NETWORK": "unix",
	}
	for _, blank := range []string{"AVAILABILITY_ZONE", "MACHINE_ID", "PRINCIPAL_UNIT", "CHARM_HTTP_PROXY", "CHARM_HTTPS_PROXY", "CHARM_FTP_PROXY"} {
		env["JUJU_"+blank] = ""
	}
	env["JUJU_CHARM_NO_PROXY"] = "127.0.0.1,localhost,::1"
	for name, value := range c.particulars() {
		env["JUJU_"+name] = value
	}
	return env
}

func (c *Context) particulars() map[string]string {
	switch h := c.Hook; {
	case c.Task != nil && c.Task.Action != "":
		id := strconv.Itoa(c.Task.ID)
		return map[string]string{"ACTION_NAME": c.Task.Action, "ACTION_UUID": id, "ACTION_TAG": "action-" + id}
	case h.Relation != nil:
		env := map[string]string{
			"RELATION": h.Of, "RELATION_ID": h.Of + ":" + strconv.Itoa(h.Relation.ID),
			"REMOTE_APP": h.Relation.Other(c.Unit.App).App.Name, "REMOTE_UNIT": h.Remote,
		}
		if h.Departing != "" {
			env["DEPARTING_UNIT"] = h.Departing
		}
		return env
	case h.StorageID != "":
		store, _ := c.store(h.StorageID)
		return map[string]string{"STORAGE_ID": h.StorageID, "STORAGE_LOCATION": store.Location, "STORAGE_KIND": "filesystem"}
	case h.Secret != nil:
		env := map[string]string{"SECRET_ID": "secret:" + h.Secret.ID, "SECRET_LABEL": c.labelOf(h.Secret)}
		if h.Kind == state.SecretRemove || h.Kind == state.SecretExpired {
			env["SECRET_REVISION"] = strconv.Itoa(h.Version)
		}
		return env
	case h.Kind == state.PebbleNotice:
		return map[string]string{"WORKLOAD_NAME": h.Of, "NOTICE_ID": h.Notice, "NOTICE_TYPE": "custom", "NOTICE_KEY": h.Key}
	case h.Kind == state.PebbleCheckFailed || h.Kind == state.PebbleCheckRecovered:
		return map[string]string{"WORKLOAD_NAME": h.Of, "PEBBLE_CHECK_NAME": h.Key}
	case h.Kind == state.PebbleReady:
		return map[string]string{"WORKLOAD_NAME": h.Of}
	}
	return nil
}

var tools = map[string]func(*Context, *call) error{
	"action-fail": (*Context).actionFail, "action-get": (*Context).actionGet, "action-log": (*Context).actionLog,
	"action-set": (*Context).actionSet,

	"relation-get": (*Context).relationGet, "relation-ids": (*Context).relationIDs, "relation-list": (*Context).relationList,
	"relation-model-get": (*Context).relationModelGet, "relation-set": (*Context).relationSet,

	"secret-add": (*Context).secretAdd, "secret-get": (*Context).secretGet, "secret-grant": (*Context).secretGrant,
	"secret-ids": (*Context).secretIDs, "secret-info-get": (*Context).secretInfoGet, "secret-remove": (*Context).secretRemove,
	"secret-revoke": (*Context).secretRevoke, "secret-set": (*Context).secretSet,

	"state-delete": (*Context).stateDelete, "state-get": (*Context).stateGet, "state-set": (*Context).stateSet,
	"is-leader": (*Context).isLeaderTool, "leader-get": (*Context).leaderGet, "leader-set": (*Context).leaderSet,
	"config-get": (*Context).configGet, "juju-log": (*Context).jujuLog,

	"application-version-set": (*Context).versionSet, "goal-state": (*Context).goalState,
	"status-get": (*Context).statusGet, "status-set": (*Context).statusSet,

	"close-port": (*Context).closePort, "open-port": (*Context).openPort, "opened-ports": (*Context).openedPorts,
	"network-get": (*Context).networkGet, "unit-get": (*Context).unitGet,

	"credential-get": (*Context).credentialGet, "resource-get": (*Context).resourceGet,
	"storage-get": (*Context).storageGet, "storage-list": (*Context).storageList,
	"storage-add": refuse("adding storage to a unit of a container model not supported"),
	"juju-reboot": refuse("juju-reboot is not supported for a unit of a container model"),
}

func refuse(why string) func(*Context, *call) error {
	return func(*Context, *call) error { return errors.New(why) }
}

var names = slices.Sorted(maps.Keys(tools))

// Names returns those of all the tools.
func Names() []string { return names }

// Has reports whether there is a tool of this name.
func Has(name string) bool { return tools[name] != nil }
