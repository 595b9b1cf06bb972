package status

import (
	"encoding/json"
	"strings"
)

type modelJSON struct {
	Model struct {
		Name       string `json:"name"`
		Type       string `json:"type"`
		Controller string `json:"controller"`
		Cloud      string `json:"cloud"`
		Version    string `json:"version"`
		Status     Info   `json:"model-status"`
	} `json:"model"`
	Machines     struct{}                   `json:"machines"`
	Applications map[string]applicationJSON `json:"applications"`
	Storage      allStorageJSON             `json:"storage"`
}

type applicationJSON struct {
	Charm      string   `json:"charm"`
	Base       baseJSON `json:"base"`
	Origin     string   `json:"charm-origin"`
	CharmName  string   `json:"charm-name"`
	Revision   int      `json:"charm-rev"`
	Channel    string   `json:"charm-channel,omitempty"`
	Scale      int      `json:"scale"`
	ProviderID string   `json:"provider-id,omitempty"`
	Address    string   `json:"address,omitempty"`
	Exposed    bool     `json:"exposed"`
	Life       Life     `json:"life,omitempty"`
	Status     Info     `json:"application-status"`
	// Relations keeps the shape of Juju 2.9, in which it was released.
	Relations map[string][]string `json:"relations,omitempty"`
	Units     map[string]unitJSON `json:"units,omitempty"`
	Version   string              `json:"version,omitempty"`
	Bindings  map[string]string   `json:"endpoint-bindings"`
}

type baseJSON struct {
	Name    string `json:"name"`
	Channel string `json:"channel"`
}

// onlyBase is every charm's, since bases are not modelled.
var onlyBase = baseJSON{Name: "ubuntu", Channel: "22.04"}

const defaultSpace = "alpha"

type unitJSON struct {
	Workload Info `json:"workload-status"`
	Agent    struct {
		Info
		Life Life `json:"life,omitempty"`
	} `json:"juju-status"`
	Leader     bool     `json:"leader,omitempty"`
	Ports      []string `json:"open-ports,omitempty"`
	Address    string   `json:"address,omitempty"`
	ProviderID string   `json:"provider-id,omitempty"`
}

// MarshalJSON writes the status in the shape of `juju status --format json`.
func (m *Model) MarshalJSON() ([]byte, error) {
	out := modelJSON{Applications: map[string]applicationJSON{}, Storage: m.storageJSON()}
	out.Model.Name, out.Model.Type, out.Model.Version = ModelName, "caas", m.Versions.Model
	out.Model.Controller, out.Model.Cloud = ModelName, "kubernetes"
	out.Model.Status.Current = map[Life]Value{Alive: "available", Dying: "destroying", Removed: "destroyed"}[m.Life]
	for _, app := range m.applications {
		out.Applications[app.Name] = m.applicationJSON(app)
	}
	for _, relation := range m.Relations() {
		for i, end := range relation.Ends {
			if related := out.Applications[end.Application].Relations; related != nil {
				related[end.Endpoint] = append(related[end.Endpoint], relation.Ends[1-i].Application)
			}
		}
	}
	return json.Marshal(out)
}

func (m *Model) applicationJSON(app Application) applicationJSON {
	entry := applicationJSON{
		Charm: app.Charm, Base: onlyBase, Origin: "local", CharmName: app.Charm, Revision: app.Revision, Channel: app.Channel,
		Scale: app.Scale, ProviderID: app.ProviderID, Address: app.Address, Exposed: app.Exposed, Life: unlessAlive(app.Life),
		Status: app.Status, Relations: map[string][]string{}, Units: map[string]unitJSON{},
		Version: app.Version, Bindings: map[string]string{"": defaultSpace},
	}
	for _, endpoint := range listed(app.Endpoints) {
		entry.Bindings[endpoint] = defaultSpace
	}
	if app.Channel != "" {
		entry.Origin = "charmhub"
	}
	for _, u := range m.units[app.Name] {
		unit := unitJSON{Workload: u.Workload, Leader: u.Leader, Ports: listed(u.Ports), Address: u.Address, ProviderID: u.ProviderID}
		unit.Agent.Info, unit.Agent.Life = u.Agent, unlessAlive(u.Life)
		entry.Units[u.Name()] = unit
	}
	return entry
}

func listed(joined string) []string {
	return strings.FieldsFunc(joined, func(r rune) bool { return r == ',' })
}

func unlessAlive(life Life) Life {
	if life == Alive {
		return ""
	}
	return life
}
