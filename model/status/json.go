package status

import "encoding/json"

type modelJSON struct {
	Model struct {
		Name   string `json:"name"`
		Type   string `json:"type"`
		Status Info   `json:"model-status"`
	} `json:"model"`
	Machines     struct{}                   `json:"machines"`
	Applications map[string]applicationJSON `json:"applications"`
	Storage      struct {
		Storage map[string]storageJSON `json:"storage,omitempty"`
	} `json:"storage"`
}

type applicationJSON struct {
	Charm      string              `json:"charm"`
	CharmName  string              `json:"charm-name"`
	Revision   int                 `json:"charm-rev"`
	Channel    string              `json:"charm-channel,omitempty"`
	Scale      int                 `json:"scale"`
	ProviderID string              `json:"provider-id,omitempty"`
	Address    string              `json:"address,omitempty"`
	Exposed    bool                `json:"exposed"`
	Life       Life                `json:"life,omitempty"`
	Status     Info                `json:"application-status"`
	Relations  map[string][]string `json:"relations,omitempty"`
	Units      map[string]unitJSON `json:"units,omitempty"`
}

type unitJSON struct {
	Workload Info `json:"workload-status"`
	Agent    struct {
		Info
		Life Life `json:"life,omitempty"`
	} `json:"juju-status"`
	Leader     bool   `json:"leader,omitempty"`
	Address    string `json:"address,omitempty"`
	ProviderID string `json:"provider-id,omitempty"`
}

type storageJSON struct {
	Kind       string `json:"kind"`
	Life       Life   `json:"life"`
	Status     Info   `json:"status"`
	ProviderID string `json:"provider-id"`
}

// MarshalJSON writes the status in the shape of `juju status --format json`.
func (m *Model) MarshalJSON() ([]byte, error) {
	out := modelJSON{Applications: map[string]applicationJSON{}}
	out.Model.Name, out.Model.Type = ModelName, "caas"
	out.Model.Status.Current = map[Life]Value{Alive: "available", Dying: "destroying", Removed: "destroyed"}[m.Life]
	for _, app := range m.applications {
		entry := applicationJSON{
			Charm: app.Charm, CharmName: app.Charm, Revision: app.Revision, Channel: app.Channel, Scale: app.Scale,
			ProviderID: app.ProviderID, Address: app.Address, Life: unlessAlive(app.Life), Status: app.Status,
			Relations: map[string][]string{}, Units: map[string]unitJSON{},
		}
		for _, u := range m.units[app.Name] {
			unit := unitJSON{Workload: u.Workload, Leader: u.Leader, Address: u.Address, ProviderID: u.ProviderID}
			unit.Agent.Info, unit.Agent.Life = u.Agent, unlessAlive(u.Life)
			entry.Units[u.Name()] = unit
		}
		out.Applications[app.Name] = entry
	}
	for _, relation := range m.Relations() {
		for i, end := range relation.Ends {
			if related := out.Applications[end.Application].Relations; related != nil {
				related[end.Endpoint] = append(related[end.Endpoint], relation.Ends[1-i].Application)
			}
		}
	}
	out.Storage.Storage = map[string]storageJSON{}
	for id, s := range m.storage {
		out.Storage.Storage[id] = storageJSON{Kind: "filesystem", Life: s.Life, Status: Info{Current: s.Status}, ProviderID: s.ProviderID}
	}
	return json.Marshal(out)
}

func unlessAlive(life Life) Life {
	if life == Alive {
		return ""
	}
	return life
}
