package state

import (
	"cmp"
	"strings"

	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/model/status"
)

// Running is the container status of a ready pod.
const Running status.Value = "running"

var severities = status.BySeverity()

func (s *State) publishApplication(app *Application) {
	changed := app.index.touched
	failure := app.failure()
	if failure != app.shownFailure {
		changed, app.shownFailure = app.Units, failure
	}
	for _, u := range changed {
		s.publishUnit(u)
	}
	app.index.touched = app.index.touched[:0]

	worst := app.worstOfUnits()
	if app.CharmStatus.Current != "" && worst.Current != status.Error {
		worst = app.CharmStatus
	}
	switch {
	case failure != "":
		worst = status.Info{Current: status.Error, Message: failure}
	case !app.Alive():
		worst = status.Info{Current: status.Terminated}
	case len(app.index.running) < app.Scale && worst.Current != status.Error && worst.Current != status.Blocked:
		worst = status.Info{Current: status.Waiting, Message: status.InstallingAgent}
	}
	shown := status.Application{
		Name: app.Name, Charm: app.Charm.Name, Channel: app.Channel, Revision: app.Revision, Life: app.Life,
		Scale: app.Scale, Trust: app.Trust, Config: app.configText, Status: worst, Address: app.Address, ProviderID: app.ProviderID,
		Exposed: app.Exposed, Constraints: app.constraintsText, Endpoints: app.endpointsText, Version: app.Version,
	}
	if shown != app.shown && app.shown.Life != status.Removed {
		app.shown = shown
		s.date(&app.Shown, app, worst)
		s.publish(shown)
	}
}

// worstOfUnits returns the most severe status, as the first unit that has it words it.
func (app *Application) worstOfUnits() status.Info {
	for _, units := range app.bySeverity {
		if len(units) > 0 {
			return units[0].shown.Workload
		}
	}
	return status.Info{Current: status.Unknown}
}

func (app *Application) failure() string {
	return cmp.Or(app.Failures[Operator], app.Failures[Hooks], app.Failures[Workload])
}

func (s *State) publishUnit(u *Unit) {
	shown := status.Unit{
		Application: u.App.Name, Number: u.Number, Life: u.Life, Leader: u.App.Leader == u,
		Workload: s.workloadStatus(u), Agent: agentStatus(u), ProviderID: u.ProviderID, Address: u.Address,
	}
	if u.Life != status.Removed {
		shown.Ports = strings.Join(u.Ports, ",")
	}
	if shown == u.shown {
		return
	}
	if shown.Ports != u.shown.Ports {
		u.App.countPorts(u.shown.Ports, -1)
		u.App.countPorts(shown.Ports, 1)
	}
	for i, severity := range severities {
		if severity == u.shown.Workload.Current || severity == shown.Workload.Current {
			u.App.bySeverity[i].put(u, u.Life != status.Removed && shown.Workload.Current == severity)
		}
	}
	u.shown = shown
	s.date(&u.WorkloadShown, u.App, shown.Workload)
	s.date(&u.AgentShown, u.App, shown.Agent)
	s.publish(shown)
}

// workloadStatus merges what the charm says with what the cluster says.
func (s *State) workloadStatus(u *Unit) status.Info {
	container, charm := u.Container, u.CharmStatus
	switch {
	case container.Current == status.Terminated:
		return container
	case u.Life != status.Alive && u.Life != status.Dying:
		return status.Info{Current: status.Terminated}
	case u.HookError != "":
		return status.Info{Current: status.Error, Message: u.HookError}
	case container.Current == status.Error || container.Current == status.Blocked:
		return container
	case container.Current != Running && u.App.failure() != "":
		// The unit is not on its way: it waits for something that has failed.
		return status.Info{Current: status.Error, Message: u.App.failure()}
	case charm.Current == status.Maintenance:
		return charm
	case charm.Current == "" && u.Agent != nil:
		return status.Info{Current: status.Waiting, Message: status.AgentInitialising}
	case charm.Current == "" && u.App.Charm.Sidecar:
		return status.Info{Current: status.Waiting, Message: status.InstallingAgent}
	case charm.Current == "" || (charm.Current == status.Active && container.Current != Running):
		return status.Info{Current: status.Waiting, Message: status.WaitingForContainer}
	case charm.Current == status.Waiting && s.Defects.On(defects.StaleInstallingMessage):
		return status.Info{Current: status.Waiting, Message: status.InstallingAgent}
	}
	return charm
}

func agentStatus(u *Unit) status.Info {
	switch {
	case !u.hadAgent:
		return status.Info{Current: status.Allocating}
	case u.Agent == nil:
		return status.Info{Current: status.Lost}
	case u.Hook != "":
		return status.Info{Current: status.Executing, Message: "running " + u.Hook + " hook"}
	}
	return status.Info{Current: status.Idle}
}

func (s *State) publishStorage(storage *Storage) {
	shown := status.Storage{ID: storage.ID, Life: storage.Life, Status: status.Detached, Claim: storage.Name, ProviderID: string(storage.UID)}
	shown.Volume, shown.SizeMiB, shown.Location = storage.Volume, storage.SizeMiB, Location(storage.App.Charm, storage.Store)
	shown.Pool = cmp.Or(storage.App.Directives[storage.Store].Pool, defaultPool)
	if !storage.Bound {
		shown.Status = status.Pending
	} else if storage.Attached() {
		shown.Status, shown.Unit = status.Attached, storage.firstUser().Name()
	}
	if shown != storage.shown {
		storage.shown = shown
		s.publish(shown)
	}
}
