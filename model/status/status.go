// Package status is the public side of the Juju model: what `juju status` shows.
//
// Each change of it is published to the trace, as an [Application], a [Unit] or a [Storage].
package status

import (
	"fmt"
	"strconv"
)

// Value is a status, such as "active".
type Value string

// The statuses of workloads, agents and storage.
const (
	Error       Value = "error"
	Blocked     Value = "blocked"
	Maintenance Value = "maintenance"
	Waiting     Value = "waiting"
	Active      Value = "active"
	Terminated  Value = "terminated"
	Unknown     Value = "unknown"

	Allocating Value = "allocating"
	Executing  Value = "executing"
	Idle       Value = "idle"
	Lost       Value = "lost"

	Pending  Value = "pending"
	Attached Value = "attached"
	Detached Value = "detached"
)

// BySeverity lists the statuses of workloads, the most severe first.
func BySeverity() []Value {
	return []Value{Error, Blocked, Maintenance, Waiting, Active, Terminated, Unknown}
}

// Juju's stock messages.
const (
	InstallingAgent     = "installing agent"
	WaitingForContainer = "waiting for container"
	AgentInitialising   = "agent initialising"
	InstallingCharm     = "installing charm software"
	StoppedByCloud      = "unit stopped by the cloud"
)

// Life is how far something is along the way to removal.
type Life string

// The stages of life.
const (
	Alive   Life = "alive"
	Dying   Life = "dying"
	Dead    Life = "dead"
	Removed Life = "removed"
)

// Info is a status with its message.
type Info struct {
	Current Value  `json:"current"`
	Message string `json:"message,omitempty"`
}

func (i Info) String() string {
	if i.Message == "" {
		return string(i.Current)
	}
	return string(i.Current) + " (" + i.Message + ")"
}

// Application is an application's status.
type Application struct {
	Name     string
	Charm    string
	Channel  string
	Revision int
	Life     Life
	Scale    int
	Trust    bool
	// Config holds the options that are set, as key="value" with spaces between.
	Config string
	Status Info
	// Address and ProviderID are the cluster IP and the UID of its Service.
	Address, ProviderID string
	Exposed             bool
	// Constraints is as `juju constraints` prints it.
	Constraints string
	// Endpoints holds the names of its charm's, in order and joined by commas.
	Endpoints string
	// Version is the workload's: what the charm has set, or a podspec's first image.
	Version string
}

// Type implements sim.Fact.
func (Application) Type() string { return "application" }

// IsProgress implements sim.Progress.
func (Application) IsProgress() bool { return true }

func (a Application) String() string {
	if a.Life == Removed {
		return "application " + a.Name + " removed"
	}
	text := fmt.Sprintf("application %s %s: %s, scale %d, revision %d%s", a.Name, a.Life, a.Status, a.Scale, a.Revision, at(a.Address))
	if a.Trust {
		text += ", trusted"
	}
	if a.Exposed {
		text += ", exposed"
	}
	if a.Config != "" {
		text += ", " + a.Config
	}
	if a.Constraints != "" {
		text += ", constraints " + a.Constraints
	}
	return text
}

// Unit is a unit's status.
type Unit struct {
	Application     string
	Number          int
	Life            Life
	Workload, Agent Info
	Leader          bool
	// ProviderID is the name of the unit's pod if a StatefulSet owns it, and otherwise the pod's UID.
	ProviderID string
	Address    string
	// Ports holds those that the unit has opened, such as "53/udp,80/tcp".
	Ports string
}

// Name returns the unit's name, such as "webapp/0".
func (u Unit) Name() string { return u.Application + "/" + strconv.Itoa(u.Number) }

// Type implements sim.Fact.
func (Unit) Type() string { return "unit" }

// IsProgress implements sim.Progress.
func (Unit) IsProgress() bool { return true }

func (u Unit) String() string {
	if u.Life == Removed {
		return "unit " + u.Name() + " removed"
	}
	text := "unit " + u.label() + " " + string(u.Life) + ": " + u.Workload.String() + ", agent " + u.Agent.String()
	if u.ProviderID != "" {
		text += ", pod " + u.ProviderID
	}
	if u.Ports != "" {
		text += ", ports " + u.Ports
	}
	return text + at(u.Address)
}

func (u Unit) label() string {
	if u.Leader {
		return u.Name() + "*"
	}
	return u.Name()
}

func at(address string) string {
	if address == "" {
		return ""
	}
	return " at " + address
}

// Storage is the status of a storage instance.
type Storage struct {
	// ID is the store's name and a number, such as "data/0".
	ID     string
	Life   Life
	Status Value
	// Claim and ProviderID are the name and the UID of its claim. With no claim, ProviderID is its volume's name.
	Claim, ProviderID string
	// Unit is the name of a unit that it is attached to, if any.
	Unit string
	// Volume is empty until it is bound. Location is where a unit mounts it.
	Volume, Pool, Location string
	SizeMiB                int64
}

// Type implements sim.Fact.
func (Storage) Type() string { return "storage" }

// IsProgress implements sim.Progress.
func (Storage) IsProgress() bool { return true }

func (s Storage) String() string {
	text := "storage " + s.ID + " " + string(s.Life) + ": " + string(s.Status)
	if s.Claim == "" {
		return text + ", volume " + s.ProviderID
	}
	return text + ", claim " + s.Claim
}

// Relation is a relation's status.
type Relation struct {
	Ends [2]End
	Life Life
}

// End is one end of a relation.
type End struct{ Application, Endpoint string }

func (e End) String() string { return e.Application + ":" + e.Endpoint }

// Type implements sim.Fact.
func (Relation) Type() string { return "relation" }

// IsProgress implements sim.Progress.
func (Relation) IsProgress() bool { return true }

func (r Relation) String() string {
	return "relation " + r.Ends[0].String() + " " + r.Ends[1].String() + " " + string(r.Life)
}

// CharmAction is something that a charm did of its own accord, such as setting a new podspec.
type CharmAction struct {
	Application string
	Action      string
}

// SetPodspec is the action of a podspec charm whose spec has changed.
const SetPodspec = "pod-spec-set"

// Type implements sim.Fact.
func (CharmAction) Type() string { return "charm" }

// IsProgress implements sim.Progress.
func (CharmAction) IsProgress() bool { return true }

func (a CharmAction) String() string { return "charm of " + a.Application + ": " + a.Action }
