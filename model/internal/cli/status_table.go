package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/status"
)

func (c *command) statusTables(chosenApps []chosen) string {
	full := c.statusOf(chosenApps)
	m := full.Model
	apps := table{{"App", "Version", "Status", "Scale", "Charm", "Channel", "Rev", "Address", "Exposed", "Message"}}
	units := table{{"Unit", "Workload", "Agent", "Address", "Ports", "Message"}}
	for _, app := range chosenApps {
		a := full.Applications[app.Name]
		exposed := map[bool]string{true: "yes", false: "no"}[a.Exposed]
		apps.add(app.Name, a.Version, string(a.Status.Current), scaleOf(app), a.CharmName, a.Channel, strconv.Itoa(a.Revision), a.Address,
			exposed, a.Status.Message)
		for _, unit := range app.units {
			u, name := a.Units[unit.Name()], unit.Name()
			if u.Leader {
				name += "*"
			}
			units.add(name, string(u.Workload.Current), string(u.Agent.Current), u.Address, strings.Join(u.Ports, ","), messageOf(u))
		}
	}
	tables := []table{{
		{"Model", "Controller", "Cloud/Region", "Version", "SLA", "Timestamp"},
		{m.Name, m.Controller, m.Cloud, m.Version, m.SLA, full.Controller.Timestamp},
	}, apps, units}
	if c.isOn("relations") || c.isOn("integrations") {
		tables = append(tables, relationTable(chosenApps))
	}
	if c.isOn("storage") {
		tables = append(tables, c.storageTable())
	}
	var texts []string
	for _, t := range tables {
		if len(t) > 1 {
			texts = append(texts, t.String())
		}
	}
	return strings.Join(texts, "\n")
}

// messageOf puts what the agent is running before the workload's message.
func messageOf(u unitStatus) string {
	if u.Agent.Current != status.Executing {
		return u.Workload.Message
	}
	doing := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSuffix(u.Agent.Message, " hook"), "running "), "action ")
	return "(" + doing + ") " + u.Workload.Message
}

func scaleOf(app chosen) string {
	up := 0
	for _, u := range app.Units {
		if agent := u.AgentShown.Current; agent == status.Idle || agent == status.Executing {
			up++
		}
	}
	if up == app.Scale {
		return strconv.Itoa(up)
	}
	return fmt.Sprintf("%d/%d", up, app.Scale)
}

func relationTable(apps []chosen) table {
	var rows table
	for _, app := range apps {
		for _, l := range links(app.Application) {
			switch l.Role {
			case charm.Peers:
				rows.add(l.own.String(), l.own.String(), l.Interface, "peer", "")
			case charm.Provides:
				rows.add(l.own.String(), l.other.String(), l.Interface, "regular", "")
			default:
				rows.add(l.other.String(), l.own.String(), l.Interface, "regular", "")
			}
		}
	}
	slices.SortFunc(rows, slices.Compare)
	return append(table{{"Integration provider", "Requirer", "Interface", "Type", "Message"}}, slices.CompactFunc(rows, slices.Equal)...)
}
