package state

import (
	"maps"
	"time"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
)

// An agent claims its lease for twice the time for which it promises to be the leader, and renews it half-way.
const (
	leaseLength  = time.Minute
	LeasePromise = leaseLength / 2
)

var leaseManager = sim.Identity{Name: "lease-manager", Role: sim.Subject}

// lease is how an application's leadership stands.
type lease struct {
	// expiry runs while the leader does not renew.
	expiry *sim.Timer
	// lapsing says that the leader's agent is up, and knows that it could not renew.
	lapsing bool
}

// IsLeader reports whether a unit's agent can promise that it leads. The lease itself lasts a little longer.
func (u *Unit) IsLeader() bool { return u.App.Leader == u && !u.App.lease.lapsing }

// elect gives a free lease to one of the agents that wait for it. A dying leader keeps its own until it is dead.
func (s *State) elect(app *Application) {
	if app.Leader != nil && app.Leader.Finished() {
		app.depose()
	}
	candidates := app.index.connected
	if app.Leader != nil || len(candidates) == 0 {
		return
	}
	if number, drawn := s.Likeness.Leaders[app.Name]; drawn && app.Unit(number) != nil && app.Unit(number).Alive() {
		if app.Unit(number).Agent == nil {
			return
		}
		candidates = unitSet{app.Unit(number)}
	}
	app.Leader = candidates[s.world.Rand("leader/"+app.Name).IntN(len(candidates))]
	app.Leader.Touch()
	app.Leader.Changed.Fire()
}

// reserveLease keeps a new application's for its first unit, for a while, unless its charm's code runs. Scenarios
// count on knowing who leads, and a modelled charm has no bug that another leader would show.
func (s *State) reserveLease(app *Application) {
	if _, drawn := s.Likeness.Leaders[app.Name]; !drawn && !app.Charm.RunsCode() && len(app.Units) > 0 {
		app.Leader = app.Units[0]
		s.expireLease(app, leaseLength)
	}
}

func (app *Application) depose() {
	app.stopExpiry()
	app.Leader.Touch()
	app.Leader.Changed.Fire()
	app.Leader, app.lease = nil, lease{}
}

func (app *Application) stopExpiry() {
	if app.lease.expiry != nil {
		app.lease.expiry.Stop()
		app.lease.expiry = nil
	}
}

func (s *State) expireLease(app *Application, after time.Duration) {
	app.stopExpiry()
	app.lease.expiry = s.world.After(after, func() { s.CommitNow(leaseManager, app, app.depose) })
}

func (s *State) agentCame(u *Unit) {
	if u.IsLeader() {
		u.App.stopExpiry()
	}
}

func (s *State) agentWent(u *Unit) {
	if u.IsLeader() {
		s.expireLease(u.App, s.world.Rand("leader/"+u.App.Name).Between(LeasePromise, leaseLength))
	}
}

// LapseLease has the leader fail to renew its lease. It returns how long the lease still lasts, or false if no
// unit's agent is holding one.
func (s *State) LapseLease(app *Application) (left time.Duration, ok bool) {
	if app.Leader == nil || app.lease.expiry != nil {
		return 0, false
	}
	app.lease.lapsing = true
	app.Leader.Changed.Fire()
	s.expireLease(app, LeasePromise)
	return LeasePromise, true
}

// SetLeaderSettings changes the settings that a leader leaves for its followers.
func (s *State) SetLeaderSettings(app *Application, changes map[string]string) {
	if values := WithChanges(app.LeaderSettings.Values, changes); !maps.Equal(values, app.LeaderSettings.Values) {
		app.LeaderSettings = Bag{Values: values, Version: app.LeaderSettings.Version + 1}
		app.Intent.Fire()
	}
}

// Likeness holds outcomes that chance decides, for a world that is to be compared with the one that had them.
type Likeness struct {
	// Leaders holds the unit that wins each application's elections, while it is there.
	Leaders     map[string]int
	RelationIDs map[[2]status.End]int
}
