package cli

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/status"
)

const (
	cloud        = "kubernetes"
	defaultSpace = "alpha"
)

type fullStatus struct {
	Model        modelStatus          `json:"model"`
	Machines     struct{}             `json:"machines"`
	Applications map[string]appStatus `json:"applications"`
	Storage      allStorage           `json:"storage"`
	Controller   struct {
		Timestamp string `json:"timestamp"`
	} `json:"controller"`
}

type modelStatus struct {
	Name       string `json:"name"`
	Type       string `json:"type"`
	Controller string `json:"controller"`
	Cloud      string `json:"cloud"`
	Version    string `json:"version"`
	Status     info   `json:"model-status"`
	SLA        string `json:"sla"`
}

type info struct {
	status.Info
	Since   string      `json:"since,omitempty"`
	Version string      `json:"version,omitempty"`
	Life    status.Life `json:"life,omitempty"`
}

type appStatus struct {
	Charm      string                `json:"charm"`
	Base       base                  `json:"base"`
	Origin     string                `json:"charm-origin"`
	CharmName  string                `json:"charm-name"`
	Revision   int                   `json:"charm-rev"`
	Channel    string                `json:"charm-channel,omitempty"`
	Scale      int                   `json:"scale,omitempty"`
	ProviderID string                `json:"provider-id,omitempty"`
	Address    string                `json:"address,omitempty"`
	Exposed    bool                  `json:"exposed"`
	Life       status.Life           `json:"life,omitempty"`
	Status     info                  `json:"application-status"`
	Relations  map[string][]related  `json:"relations,omitempty"`
	Units      map[string]unitStatus `json:"units,omitempty"`
	Version    string                `json:"version,omitempty"`
	Bindings   map[string]string     `json:"endpoint-bindings"`
}

type related struct {
	Application string `json:"related-application"`
	Interface   string `json:"interface"`
	Scope       string `json:"scope"`
}

type unitStatus struct {
	Workload   info     `json:"workload-status"`
	Agent      info     `json:"juju-status"`
	Leader     bool     `json:"leader,omitempty"`
	Ports      []string `json:"open-ports,omitempty"`
	Address    string   `json:"address,omitempty"`
	ProviderID string   `json:"provider-id,omitempty"`
}

// chosen is an application that status shows, with those of its units that it does.
type chosen struct {
	*state.Application
	units []*state.Unit
}

func (c *command) status() (Call, error) {
	c.prints(tabular, "line", "oneline", "short", "summary")
	c.BoolVar(&c.utc, "utc", false, "")
	c.switches("relations", "integrations", "storage")
	c.values("watch", "retry-count", "retry-delay")
	patterns, err := c.parse(-1)
	if err = cmp.Or(err, c.lacks("watch")); err != nil {
		return Call{}, err
	}
	apps := c.choose(patterns)
	switch {
	case c.isStructured():
		return c.print(encode(c.format, c.statusOf(apps)))
	case c.format != tabular:
		return Call{}, Lack("juju status --format " + c.format)
	case len(apps) > 0:
		return c.print(c.statusTables(apps))
	case len(patterns) > 0:
		return c.printWith(c.statusTables(apps), c.progress("\nNothing matched specified filter."))
	}
	return c.printWith(c.statusTables(apps), c.progress("\nModel %q is empty.", "admin/"+c.caller.Model))
}

// choose takes names, which may have wildcards, and statuses.
func (c *command) choose(patterns []string) (apps []chosen) {
	matches := func(texts ...string) bool {
		return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool {
			return slices.ContainsFunc(texts, func(text string) bool {
				matched, _ := path.Match(pattern, text) // A broken pattern matches nothing.
				return matched
			})
		})
	}
	for _, name := range slices.Sorted(maps.Keys(c.State.Applications)) {
		app := chosen{Application: c.State.Applications[name]}
		for _, u := range app.Units {
			if matches(name, u.Name(), string(u.WorkloadShown.Current), string(u.AgentShown.Current)) || (app.Leader == u && matches(name+"/leader")) {
				app.units = append(app.units, u)
			}
		}
		if len(app.units) > 0 || matches(name) {
			apps = append(apps, app)
		}
	}
	return apps
}

func (c *command) statusOf(apps []chosen) fullStatus {
	st := c.State
	full := fullStatus{Applications: map[string]appStatus{}, Storage: c.allStorage()}
	full.Model = modelStatus{
		Name: c.caller.Model, Type: "caas", Controller: c.caller.Controller, Cloud: cloud, Version: c.caller.Version, SLA: "unsupported",
		Status: info{Info: status.Info{Current: "available"}, Since: c.since(0)},
	}
	if st.Life != status.Alive {
		full.Model.Status = info{Info: status.Info{Current: "destroying"}}
	}
	full.Controller.Timestamp = c.at(c.World.Now()).Format("15:04:05Z07:00")
	for _, app := range apps {
		full.Applications[app.Name] = c.statusOfApplication(app)
	}
	return full
}

func (c *command) statusOfApplication(app chosen) appStatus {
	from := c.originOf(app.Application)
	shown := appStatus{
		Charm: from.url(app.Charm.Name), Base: from.base, Origin: from.source, CharmName: app.Charm.Name, Revision: from.revision,
		Channel: from.channel, Scale: app.Scale, ProviderID: app.ProviderID, Address: app.Address, Exposed: app.Exposed,
		Life: unlessAlive(app.Life), Status: c.dated(app.Shown.Dated), Version: app.Version, Bindings: bindings(app.Charm),
		Relations: map[string][]related{}, Units: map[string]unitStatus{},
	}
	for _, l := range links(app.Application) {
		shown.Relations[l.own.Endpoint] = append(shown.Relations[l.own.Endpoint], related{l.other.Application, l.Interface, "global"})
	}
	for _, u := range app.units {
		unit := unitStatus{
			Workload: c.dated(u.WorkloadShown.Dated), Agent: c.dated(agentOf(u)), Leader: app.Leader == u,
			Ports: u.Ports, Address: u.Address, ProviderID: u.ProviderID,
		}
		unit.Agent.Life = unlessAlive(u.Life)
		if unit.Agent.Current != status.Allocating {
			unit.Agent.Version = c.caller.Version
		}
		shown.Units[u.Name()] = unit
	}
	return shown
}

// agentOf adds what the trace's status leaves out: that the agent runs a task.
func agentOf(u *state.Unit) state.Dated {
	if task := u.Running; task != nil && task.Visit == nil {
		return state.Dated{Info: task.Agent(), Since: task.Started}
	}
	return u.AgentShown.Dated
}

func (c *command) dated(d state.Dated) info { return info{Info: d.Info, Since: c.since(d.Since)} }

func unlessAlive(life status.Life) status.Life {
	if life == status.Alive {
		return ""
	}
	return life
}

func bindings(of *charm.Charm) map[string]string {
	spaces := map[string]string{"": defaultSpace}
	for name := range of.Endpoints {
		spaces[name] = defaultSpace
	}
	return spaces
}

// link is a relation as one of its applications has it.
type link struct {
	charm.Endpoint
	own, other status.End
	life       status.Life
}

// links has the peers too, for which only a charm whose code runs has relations.
func links(app *state.Application) (all []link) {
	for name, endpoint := range app.Charm.Endpoints {
		if end := (status.End{Application: app.Name, Endpoint: name}); endpoint.Role == charm.Peers {
			all = append(all, link{endpoint, end, end, status.Alive})
		}
	}
	for _, r := range app.Relations {
		own, other := r.Endpoint(app), r.Other(app)
		all = append(all, link{
			Endpoint: app.Charm.Endpoints[own], life: r.Life,
			own: status.End{Application: app.Name, Endpoint: own}, other: status.End{Application: other.App.Name, Endpoint: other.Endpoint},
		})
	}
	slices.SortFunc(all, func(a, b link) int {
		return cmp.Or(strings.Compare(a.own.Endpoint, b.own.Endpoint), strings.Compare(a.other.String(), b.other.String()))
	})
	return all
}
