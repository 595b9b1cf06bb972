package state

import "slices"

// Progress is what the controller keeps of a unit's hooks, so it outlasts the agent and the pod.
type Progress struct {
	Installed, Started, TornDown bool
	// StatusSet says that the charm has ever set its unit's status.
	StatusSet bool
	Revision  int
	// Config is what the last config-changed saw. It is zero until one has run.
	Config    ConfigView
	WasLeader bool

	// Pending must succeed before any other hook runs. Attempts is how often it has begun.
	Pending  *Hook
	Attempts int

	Memberships []*Membership
	// Stores holds the id of each store's storage, from its storage-attached to its storage-detaching.
	Stores map[string]string
}

// ConfigView is all that config-changed follows.
type ConfigView struct {
	// Version is the application's plus one, so that zero means never.
	Version int
	Address string
}

// ConfigView returns what a config-changed would see now.
func (app *Application) ConfigView() ConfigView {
	return ConfigView{Version: app.ConfigVersion + 1, Address: app.Address}
}

// Membership is how far a unit's hooks have followed a relation that it has entered.
type Membership struct {
	*Relation
	Created bool
	// Units holds the remote units that have joined, with the version of each one's data that a hook has seen.
	Units      map[string]int
	AppVersion int
	// Owed is the unit whose joined has yet to be followed by a changed.
	Owed string
}

// Membership returns nil unless the unit has entered the relation, and not left it.
func (p *Progress) Membership(r *Relation) *Membership {
	if i := slices.IndexFunc(p.Memberships, func(m *Membership) bool { return m.Relation == r }); i >= 0 {
		return p.Memberships[i]
	}
	return nil
}

// HookKind is a hook's name, less the endpoint, store or container that it is for.
type HookKind string

// The hooks.
const (
	Install               HookKind = "install"
	Start                 HookKind = "start"
	Stop                  HookKind = "stop"
	Remove                HookKind = "remove"
	ConfigChanged         HookKind = "config-changed"
	UpgradeCharm          HookKind = "upgrade-charm"
	UpdateStatus          HookKind = "update-status"
	LeaderElected         HookKind = "leader-elected"
	LeaderSettingsChanged HookKind = "leader-settings-changed"
	RelationCreated       HookKind = "relation-created"
	RelationJoined        HookKind = "relation-joined"
	RelationChanged       HookKind = "relation-changed"
	RelationDeparted      HookKind = "relation-departed"
	RelationBroken        HookKind = "relation-broken"
	StorageAttached       HookKind = "storage-attached"
	StorageDetaching      HookKind = "storage-detaching"
	PebbleReady           HookKind = "pebble-ready"
	PebbleNotice          HookKind = "pebble-custom-notice"
	PebbleCheckFailed     HookKind = "pebble-check-failed"
	PebbleCheckRecovered  HookKind = "pebble-check-recovered"
	SecretChanged         HookKind = "secret-changed"
	SecretExpired         HookKind = "secret-expired"
	SecretRotate          HookKind = "secret-rotate"
	SecretRemove          HookKind = "secret-remove"
)

// Hook is a hook, with all that it is about.
type Hook struct {
	Kind HookKind
	// Of is the endpoint, the store or the container.
	Of string
	// Version is that of the data, the charm, the leader's settings or the secret that the hook tells of.
	Version int
	Config  ConfigView

	Relation *Membership
	// Remote is empty where an application's data has changed.
	Remote, Departing string
	StorageID         string
	Secret            *Secret
	// Notice and Key are a custom notice's id and key. For a check, Key is its name.
	Notice, Key string
}

// Name returns the name by which the charm knows the hook.
func (h *Hook) Name() string {
	if h.Of == "" {
		return string(h.Kind)
	}
	return h.Of + "-" + string(h.Kind)
}

// Resolution is what the user has said to do with a failed hook.
type Resolution int

// The resolutions.
const (
	Unresolved Resolution = iota
	Retry
	Skip
)

// Resolve tells a unit's agent what to do with its failed hook.
func (s *State) Resolve(u *Unit, how Resolution) {
	u.Resolution = how
	u.Changed.Fire()
}
