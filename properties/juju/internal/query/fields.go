package query

import (
	"maps"
	"slices"
	"strings"

	"github.com/squall/squall/model/status"
)

// Kind is what a query is about.
type Kind string

// The kinds, by their names in juju wait-for.
const (
	Model       Kind = "model"
	Application Kind = "application"
	Unit        Kind = "unit"
	machine     Kind = "machine"
)

// Entity is a model, an application or a unit. Only the field for its kind is set, and Life.
type Entity struct {
	Life        status.Life
	Application status.Application
	Unit        status.Unit
}

// Find returns the entity of a kind and a name, if it is there.
func Find(m *status.Model, kind Kind, name string) (Entity, bool) {
	switch kind {
	case Application:
		app, exists := m.Application(name)
		return Entity{Life: app.Life, Application: app}, exists
	case Unit:
		application, _, _ := strings.Cut(name, "/")
		for _, u := range m.Units(application) {
			if u.Name() == name {
				return Entity{Life: u.Life, Unit: u}, true
			}
		}
		return Entity{}, false
	}
	return Entity{Life: m.Life}, m.Life != status.Removed
}

type sort int

const (
	truth sort = iota
	number
	text
	list
)

// value has only the field of its sort set. A truth is the number 1 or 0.
type value struct {
	number float64
	text   string
	items  []Entity
}

func truthOf(holds bool) value {
	if holds {
		return value{number: 1}
	}
	return value{}
}

func (v value) isTrue() bool { return v.number != 0 || v.text != "" || len(v.items) > 0 }

type field struct {
	sort sort
	of   Kind
	get  func(*status.Model, Entity) value
}

func textField[T ~string](get func(Entity) T) field {
	return field{sort: text, get: func(_ *status.Model, e Entity) value { return value{text: string(get(e))} }}
}

// zero is a field that is never set on Kubernetes.
func zero(s sort) field {
	return field{sort: s, of: machine, get: func(*status.Model, Entity) value { return value{} }}
}

func applicationsOf(m *status.Model, _ Entity) (v value) {
	for _, app := range m.Applications() {
		v.items = append(v.items, Entity{Life: app.Life, Application: app})
	}
	return v
}

func unitsOf(m *status.Model, e Entity) (v value) {
	for _, u := range m.Units(e.Application.Name) {
		v.items = append(v.items, Entity{Life: u.Life, Unit: u})
	}
	return v
}

func allUnits(m *status.Model, e Entity) (v value) {
	for _, app := range applicationsOf(m, e).items {
		v.items = append(v.items, unitsOf(m, app).items...)
	}
	return v
}

func modelStatus(e Entity) string {
	if e.Life == status.Alive {
		return "available"
	}
	return "destroying"
}

var (
	life    = textField(func(e Entity) status.Life { return e.Life })
	address = textField(func(e Entity) string { return e.Unit.Address })

	fields = map[Kind]map[string]field{
		Model: {
			"name":         textField(func(Entity) string { return status.ModelName }),
			"status":       textField(modelStatus),
			"applications": {sort: list, of: Application, get: applicationsOf},
			"units":        {sort: list, of: Unit, get: allUnits},
			"life":         life, "is-controller": zero(truth), "machines": zero(list),
		},
		Application: {
			"name":    textField(func(e Entity) string { return e.Application.Name }),
			"status":  textField(func(e Entity) status.Value { return e.Application.Status.Current }),
			"exposed": {sort: truth, get: func(_ *status.Model, e Entity) value { return truthOf(e.Application.Exposed) }},
			"units":   {sort: list, of: Unit, get: unitsOf},
			"life":    life, "min-units": zero(number), "subordinate": zero(truth), "machines": zero(list),
		},
		Unit: {
			"name":             textField(func(e Entity) string { return e.Unit.Name() }),
			"application":      textField(func(e Entity) string { return e.Unit.Application }),
			"workload-status":  textField(func(e Entity) status.Value { return e.Unit.Workload.Current }),
			"workload-message": textField(func(e Entity) string { return e.Unit.Workload.Message }),
			"agent-status":     textField(func(e Entity) status.Value { return e.Unit.Agent.Current }),
			"life":             life, "public-address": address, "private-address": address,
			"machine-id": zero(text), "principal": zero(text), "subordinate": zero(truth), "machines": zero(list),
		},
		machine: {"id": zero(text), "life": zero(text), "status": zero(text), "instance-status": zero(text)},
	}
	unmodelled = map[Kind][]string{
		Model: {"config"}, Application: {"charm-url", "workload-version"}, Unit: {"charm-url", "base", "series"},
	}
)

func fieldNames(kind Kind) []string { return slices.Sorted(maps.Keys(fields[kind])) }
