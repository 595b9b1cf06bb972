package cli

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/status"
)

type unitInfo struct {
	Version    string         `json:"workload-version,omitempty"`
	Ports      []string       `json:"opened-ports"`
	Charm      string         `json:"charm"`
	Leader     bool           `json:"leader"`
	Life       status.Life    `json:"life"`
	Relations  []relationInfo `json:"relation-info,omitempty"`
	ProviderID string         `json:"provider-id,omitempty"`
	Address    string         `json:"address,omitempty"`
}

// relationInfo has the other side's data. Only among peers is that the unit's own too.
type relationInfo struct {
	ID              int                   `json:"relation-id"`
	Endpoint        string                `json:"endpoint"`
	RelatedEndpoint string                `json:"related-endpoint"`
	Data            map[string]string     `json:"application-data"`
	Local           *memberInfo           `json:"local-unit,omitempty"`
	Related         map[string]memberInfo `json:"related-units,omitempty"`
}

type memberInfo struct {
	InScope bool              `json:"in-scope"`
	Data    map[string]string `json:"data"`
}

func (c *command) showUnit() (Call, error) {
	c.prints(asYAML)
	endpoint, relatedUnit := c.String("endpoint", "", ""), c.String("related-unit", "", "")
	c.switches("app")
	names, err := c.parse(-1, "an unit name must be supplied")
	if err != nil {
		return Call{}, err
	}
	shown := map[string]unitInfo{}
	for _, name := range names {
		if !UnitName.MatchString(name) {
			return Call{}, misuse("unit name %s not valid", name)
		}
		u, err := c.unit(name)
		if err != nil {
			return Call{}, err
		}
		unit := unitInfo{
			Version: u.App.Version, Ports: append([]string{}, u.Ports...), Charm: c.originOf(u.App).url(u.App.Charm.Name),
			Leader: u.App.Leader == u, Life: u.Life, ProviderID: u.ProviderID, Address: u.Address,
		}
		for _, r := range slices.Concat(u.App.Peers, u.App.Relations) {
			isAsked := cmp.Or(*endpoint, r.Endpoint(u.App)) == r.Endpoint(u.App)
			if relation := c.relationOf(u, r, *relatedUnit); isAsked && (*relatedUnit == "" || len(relation.Related) > 0 || c.isOn("app")) {
				unit.Relations = append(unit.Relations, relation)
			}
		}
		slices.SortFunc(unit.Relations, func(a, b relationInfo) int { return cmp.Or(cmp.Compare(a.Endpoint, b.Endpoint), a.ID-b.ID) })
		shown[u.Name()] = unit
	}
	return c.print(encode(c.format, shown))
}

func (c *command) relationOf(u *state.Unit, r *state.Relation, only string) relationInfo {
	other := r.Other(u.App)
	shown := relationInfo{
		ID: r.ID, Endpoint: r.Endpoint(u.App), RelatedEndpoint: other.Endpoint, Data: state.WithChanges(other.Data.Values, nil),
		Related: map[string]memberInfo{},
	}
	// Juju's JSON cannot leave it out.
	if c.format == asJSON {
		shown.Local = &memberInfo{}
	}
	for _, member := range other.App.Units {
		place := memberInfo{InScope: member.Membership(r) != nil}
		if kept := other.Members[member.Name()]; place.InScope && kept != nil {
			place.Data = kept.Data.Values
		} else if place.InScope {
			place.Data = member.AddressData()
		}
		switch {
		case c.isOn("app"):
		case member == u:
			shown.Local = &place
		case only == "" || only == member.Name():
			shown.Related[member.Name()] = place
		}
	}
	return shown
}

type applicationInfo struct {
	Charm       string                     `json:"charm"`
	Base        string                     `json:"base"`
	Channel     string                     `json:"channel,omitempty"`
	Constraints map[string]json.RawMessage `json:"constraints"`
	Principal   bool                       `json:"principal"`
	Exposed     bool                       `json:"exposed"`
	Remote      bool                       `json:"remote"`
	Life        status.Life                `json:"life"`
	Bindings    map[string]string          `json:"endpoint-bindings"`
}

func (c *command) showApplication() (Call, error) {
	c.prints(asYAML)
	names, err := c.parse(-1, "an application name must be supplied")
	if err != nil {
		return Call{}, err
	}
	shown := map[string]applicationInfo{}
	for _, name := range names {
		app, err := c.application(name)
		if err != nil {
			return Call{}, err
		}
		from := c.originOf(app)
		shown[name] = applicationInfo{
			Charm: app.Charm.Name, Base: from.base.Name + "@" + from.base.Channel, Channel: from.channel,
			Constraints: typedConstraints(constraintsOf(app)), Principal: true, Exposed: app.Exposed, Life: app.Life, Bindings: bindings(app.Charm),
		}
	}
	return c.print(encode(c.format, shown))
}
