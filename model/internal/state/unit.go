package state

import (
	"cmp"
	"strconv"

	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
)

// Unit is a unit of an application. Whoever changes its fields calls [Unit.Touch].
type Unit struct {
	App    *Application
	Number int
	Life   status.Life

	Cloud
	Attachments []*Attachment

	// Agent runs the unit's hooks, and is nil while none does.
	Agent *sim.Actor
	// Hook is the one that is running, and HookError why it last failed.
	Hook, HookError string
	Progress
	// CharmStatus is what the charm last set.
	CharmStatus status.Info
	// Stored holds what the charm keeps with state-set, and Ports those that it has opened, such as "80/tcp".
	Stored map[string]string
	Ports  []string
	// Tasks wait their turn.
	Tasks      []*Task
	Running    *Task
	Resolution Resolution

	// WorkloadShown and AgentShown are what status shows.
	WorkloadShown, AgentShown History

	// Changed fires for what the unit's agent reacts to.
	Changed Signal

	hadAgent bool
	shown    status.Unit
	// indexedID and indexedPod are what the application's index has it under.
	indexedID  string
	indexedPod types.UID
}

// Cloud is what the provisioner last reported of a unit's pod.
type Cloud struct {
	ProviderID string
	// Pod is set once the pod knows which unit it is.
	Pod       types.UID
	Address   string
	Container status.Info
}

// Name returns the unit's name, such as "webapp/0".
func (u *Unit) Name() string { return u.App.Name + "/" + strconv.Itoa(u.Number) }

// Alive reports whether the unit is not on its way out.
func (u *Unit) Alive() bool { return u.Life == status.Alive }

// Finished reports whether the unit's agent has nothing left to do.
func (u *Unit) Finished() bool { return u.Life == status.Dead || u.Life == status.Removed }

// IngressAddress returns where others reach the unit: its application's Service, once that is known.
func (u *Unit) IngressAddress() string { return cmp.Or(u.App.Address, u.Address) }

// AddUnit adds a unit of a number that is free.
func (s *State) AddUnit(app *Application, number int) *Unit {
	u := &Unit{App: app, Number: number, Life: status.Alive}
	u.Touch()
	s.unitNumbers[app.Name] = max(s.unitNumbers[app.Name], number+1)
	return u
}

// AddNextUnit adds a unit with the next number of the name's counter.
func (s *State) AddNextUnit(app *Application) *Unit { return s.AddUnit(app, s.unitNumbers[app.Name]) }

// DestroyUnit starts a unit's teardown.
func (s *State) DestroyUnit(u *Unit) {
	if u.Alive() {
		u.Life = status.Dying
		u.Touch()
		u.Changed.Fire()
		for _, m := range u.Memberships {
			m.tellOthers(u.App)
		}
	}
}

// RemoveUnit drops a unit and its attachments, whatever its life.
func (s *State) RemoveUnit(u *Unit) {
	if u.Life == status.Removed {
		return
	}
	s.killUnit(u)
	u.Life = status.Removed
	u.Touch()
	s.publishUnit(u)
	s.removeSecretsOf(u.App, u)
	if len(u.App.LeavingUnits()) == 0 {
		u.App.Resized.Fire()
	}
}

func (s *State) killUnit(u *Unit) {
	for len(u.Attachments) > 0 {
		s.RemoveAttachment(u.Attachments[0])
	}
	s.DestroyUnit(u)
	u.Life, u.Memberships = status.Dead, nil
	u.Touch()
	u.Changed.Fire()
	s.touch(u.App)
}

// Connect makes an actor the unit's agent for as long as the actor lives.
func (s *State) Connect(a *sim.Actor, u *Unit) {
	s.CommitUnit(a, u, func() {
		u.Agent, u.hadAgent = a, true
		s.agentCame(u)
		a.OnExit(func(error) {
			if u.Agent == a {
				s.CommitNow(a.Identity(), u.App, func() {
					s.EndTask(u, TaskResult{Failed: true, Message: "action terminated"})
					u.Agent, u.Hook, u.HookError = nil, "", ""
					s.agentWent(u)
					u.Touch()
				})
			}
		})
	})
}
