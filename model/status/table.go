package status

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

// Table returns the status as `juju status` prints it.
func (m *Model) Table() string {
	if m.Life == Removed {
		return "The model " + ModelName + " is destroyed.\n"
	}
	if len(m.applications) == 0 {
		return "The model " + ModelName + " has no applications.\n"
	}
	apps, units := [][]string{Application{}.Heading()}, [][]string{Unit{}.Heading()}
	exposed, ports := []string{"Exposed"}, []string{"Ports"}
	for _, app := range m.Applications() {
		apps, exposed = append(apps, m.Cells(app)), append(exposed, map[bool]string{true: "yes", false: "no"}[app.Exposed])
		for _, u := range m.Units(app.Name) {
			units, ports = append(units, u.Cells()), append(ports, u.Ports)
		}
	}
	addColumn(apps, exposed, "no")
	addColumn(units, ports, "")
	if len(units) == 1 {
		return columns(apps)
	}
	return columns(apps) + "\n" + columns(units)
}

// addColumn puts a column before the message, unless it holds nothing but the usual value.
func addColumn(rows [][]string, column []string, usual string) {
	if !slices.ContainsFunc(column[1:], func(cell string) bool { return cell != usual }) {
		return
	}
	for i, row := range rows {
		rows[i] = slices.Insert(row, len(row)-1, column[i])
	}
}

// Heading returns the columns of the table of applications.
func (Application) Heading() []string {
	return []string{"App", "Status", "Scale", "Charm", "Channel", "Rev", "Address", "Message"}
}

// Cells returns an application's row.
func (m *Model) Cells(app Application) []string {
	return []string{app.Name, string(app.Status.Current), m.ScaleText(app), app.Charm, app.Channel, strconv.Itoa(app.Revision), app.Address, app.Status.Message}
}

// Heading returns the columns of the table of units.
func (Unit) Heading() []string { return []string{"Unit", "Workload", "Agent", "Address", "Message"} }

// Cells returns the unit's row.
func (u Unit) Cells() []string {
	return []string{u.label(), string(u.Workload.Current), string(u.Agent.Current), u.Address, u.Workload.Message}
}

// ScaleText returns an application's Scale column: "3", or "1/3" if fewer or more agents are up.
func (m *Model) ScaleText(app Application) string {
	ready := 0
	for _, u := range m.units[app.Name] {
		if u.Agent.Current == Idle || u.Agent.Current == Executing {
			ready++
		}
	}
	if ready == app.Scale {
		return strconv.Itoa(ready)
	}
	return fmt.Sprintf("%d/%d", ready, app.Scale)
}

func columns(rows [][]string) string {
	var padded strings.Builder
	w := tabwriter.NewWriter(&padded, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = strings.Join(strings.Fields(cell), " ") // A message must not break the table.
		}
		_, _ = fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	_ = w.Flush()
	var out strings.Builder
	for line := range strings.Lines(padded.String()) {
		out.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return out.String()
}
