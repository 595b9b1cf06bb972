package state

import (
	"slices"

	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/model/status"
)

// Removal holds the flags of a removal.
type Removal struct{ Force, NoWait, DestroyStorage bool }

// RemoveApplication starts an application's removal, or adds flags to one that is under way.
func (s *State) RemoveApplication(app *Application, how Removal) {
	if app.Alive() {
		app.Life = status.Dying
	}
	for _, u := range app.Units {
		s.DestroyUnit(u)
	}
	for _, r := range app.Relations {
		s.DestroyRelation(r)
	}
	if how.DestroyStorage {
		app.destroyStorage = true
		for _, storage := range app.Storage {
			s.DestroyStorage(storage)
		}
	}
	if how.Force {
		s.queueForcedRemoval(app, how.NoWait)
	}
	s.touch(app)
	s.Changed.Fire()
}

// advance takes every step of the life cycle that needs no worker.
func (s *State) advance(app *Application) {
	if app.Life == status.Removed {
		return
	}
	for _, u := range slices.Clone(app.index.touched) {
		s.advanceUnit(u)
	}
	if app.Alive() {
		s.matchUnitsToScale(app)
	}
	s.elect(app)
	for _, r := range app.Relations {
		if r.Life == status.Dying && !r.hasUnitsInScope() {
			s.removeRelation(r)
		}
	}
	if app.Life == status.Dying && len(app.Units) == 0 && len(app.Relations) == 0 {
		app.Life = status.Dead
		s.Changed.Fire()
		s.wakeStorage(app.Storage...)
	}
	if app.Life == status.Dead && !app.Holds[Workload] && !app.Holds[Operator] {
		s.forget(app)
	}
}

func (s *State) advanceUnit(u *Unit) {
	// With no agent there is nobody to run the teardown hooks, and the pod may never come back.
	if u.Life == status.Dying && (u.TornDown || (u.Agent == nil && !s.awaitsFirstAgent(u))) {
		for _, attachment := range u.Attachments {
			attachment.Life = status.Dying
		}
		u.Touch()
		if len(u.Attachments) == 0 {
			s.killUnit(u)
		}
	}
	// A sidecar unit stays until its pod has gone: its worker removes it.
	if u.Life == status.Dead && !u.App.Charm.Sidecar {
		s.RemoveUnit(u)
	}
}

// awaitsFirstAgent is true of a unit that is left to an agent which will never come: the controller introduces no pod
// of a dying application.
func (s *State) awaitsFirstAgent(u *Unit) bool {
	return u.App.Charm.Sidecar && !u.App.Alive() && u.ProviderID == "" && s.Defects.On(defects.EarlyRemovalHangs)
}

// matchUnitsToScale keeps a record for each unit whose pod is still to come.
func (s *State) matchUnitsToScale(app *Application) {
	alive := app.AliveUnits()
	if app.Charm.Sidecar {
		// A scale-down runs to its end before the next scale-up.
		for number, scalingDown := 0, alive < len(app.Units); alive < app.Scale && !scalingDown; number++ {
			if app.Unit(number) == nil {
				s.AddUnit(app, number)
				alive++
			}
		}
		return
	}
	for ; alive < app.Scale; alive++ {
		s.AddNextUnit(app)
	}
	for ; alive > app.Scale && len(app.index.unassigned) > 0; alive-- {
		u := app.index.unassigned[len(app.index.unassigned)-1]
		s.DestroyUnit(u)
		s.advanceUnit(u)
	}
}

// forget frees an application's name.
func (s *State) forget(app *Application) {
	for _, u := range slices.Clone(app.Units) {
		s.RemoveUnit(u)
	}
	for _, r := range app.Relations {
		s.removeRelation(r)
	}
	s.cancelCleanups(app)
	s.removeSecretsOf(app, nil)
	app.stopExpiry()
	app.Life, app.Applied = status.Removed, nil
	delete(s.Applications, app.Name)
	s.touch(app)
	s.Changed.Fire()
	s.wakeStorage(app.Storage...)
}
