package status

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/squall/squall/sim"
)

// ModelName is the name of the one model, and so of its namespace.
const ModelName = "squall"

// Lifecycle is the fact that the model itself is being destroyed, or has been.
type Lifecycle struct{ Life Life }

// Type implements sim.Fact.
func (Lifecycle) Type() string { return "model" }

// IsProgress implements sim.Progress.
func (Lifecycle) IsProgress() bool { return true }

func (l Lifecycle) String() string { return "model " + ModelName + " " + string(l.Life) }

// Versions is the fact that the controller, and the agents of the model, run these versions of Juju.
type Versions struct {
	Controller, Model string
	// Upgrading is the version that the controller is on its way to, if any.
	Upgrading string
}

// Type implements sim.Fact.
func (Versions) Type() string { return "versions" }

// IsProgress implements sim.Progress.
func (Versions) IsProgress() bool { return true }

func (v Versions) String() string {
	text := "model " + ModelName + " at " + v.Model + ", controller at " + v.Controller
	if v.Upgrading != "" {
		text += ", upgrading to " + v.Upgrading
	}
	return text
}

// Model is the status of the whole model, rebuilt from the trace. So it can be had for any moment of a run.
type Model struct {
	Life Life
	// Versions is zero until the model has started.
	Versions     Versions
	applications map[string]Application
	units        map[string]map[int]Unit
	storage      map[string]Storage
	relations    map[[2]End]Relation
}

// NewModel returns the status of an empty model.
func NewModel() *Model {
	return &Model{
		Life:         Alive,
		applications: map[string]Application{},
		units:        map[string]map[int]Unit{},
		storage:      map[string]Storage{},
		relations:    map[[2]End]Relation{},
	}
}

// Apply takes in one fact of the trace. Facts that are not about status are passed over.
func (m *Model) Apply(fact sim.Fact) {
	switch fact := fact.(type) {
	case Lifecycle:
		m.Life = fact.Life
	case Versions:
		m.Versions = fact
	case Application:
		keep(m.applications, fact.Name, fact, fact.Life)
	case Unit:
		if m.units[fact.Application] == nil {
			m.units[fact.Application] = map[int]Unit{}
		}
		keep(m.units[fact.Application], fact.Number, fact, fact.Life)
	case Storage:
		keep(m.storage, fact.ID, fact, fact.Life)
	case Relation:
		keep(m.relations, fact.Ends, fact, fact.Life)
	}
}

func keep[K comparable, V sim.Fact](in map[K]V, key K, value V, life Life) {
	if life == Removed {
		delete(in, key)
	} else {
		in[key] = value
	}
}

// Application returns an application's status, if there is one of this name.
func (m *Model) Application(name string) (Application, bool) {
	app, ok := m.applications[name]
	return app, ok
}

// Of returns the status of an application, or the workload status of a unit, which may be APP/leader.
func (m *Model) Of(name string) (Info, bool) {
	application, _, isUnit := strings.Cut(name, "/")
	if !isUnit {
		app, exists := m.Application(name)
		return app.Status, exists
	}
	for _, u := range m.Units(application) {
		if u.Name() == name || (u.Leader && name == application+"/leader") {
			return u.Workload, true
		}
	}
	return Info{}, false
}

// Applications returns every application, by name.
func (m *Model) Applications() []Application {
	return slices.SortedFunc(maps.Values(m.applications), func(a, b Application) int { return cmp.Compare(a.Name, b.Name) })
}

// Units returns an application's units, by number.
func (m *Model) Units(application string) []Unit {
	return slices.SortedFunc(maps.Values(m.units[application]), func(a, b Unit) int { return cmp.Compare(a.Number, b.Number) })
}

// Storage returns every storage instance, by ID.
func (m *Model) Storage() []Storage {
	return slices.SortedFunc(maps.Values(m.storage), func(a, b Storage) int {
		return cmp.Or(cmp.Compare(len(a.ID), len(b.ID)), cmp.Compare(a.ID, b.ID))
	})
}

// Relations returns every relation, in a fixed order.
func (m *Model) Relations() []Relation {
	return slices.SortedFunc(maps.Values(m.relations), func(a, b Relation) int { return cmp.Compare(a.String(), b.String()) })
}
