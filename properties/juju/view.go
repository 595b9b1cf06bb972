package juju

import (
	"cmp"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim"
)

// View implements play.Viewer, for juju status.
func (*instance) View() func(sim.Event) []play.Row {
	shown := status.NewModel()
	applicationRow := func(name string) play.Row {
		app, exists := shown.Application(name)
		row := play.Row{Heading: app.Heading(), Key: name}
		if exists {
			row.Cells = shown.Cells(app)
		}
		return row
	}
	return func(e sim.Event) []play.Row {
		shown.Apply(e.Fact)
		switch fact := e.Fact.(type) {
		case status.Application:
			return []play.Row{applicationRow(fact.Name)}
		case status.Unit:
			return []play.Row{applicationRow(fact.Application), unitRow(fact)}
		}
		return nil
	}
}

func unitRow(u status.Unit) play.Row {
	row := play.Row{Heading: u.Heading(), Key: u.Name(), Owner: u.Application, Label: cmp.Or(u.Workload.Message, string(u.Workload.Current)), Health: play.Busy}
	if u.Life != status.Removed {
		row.Cells = u.Cells()
	}
	switch current := u.Workload.Current; {
	case current == status.Error:
		row.Health = play.Bad
	case u.Life != status.Alive || current == status.Terminated:
		row.Health = play.Leaving
	case current == status.Active:
		row.Health = play.Good
	}
	return row
}
