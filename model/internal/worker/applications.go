package worker

import (
	"slices"

	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
)

// PerApplication describes a worker that keeps a child for each application that it serves.
type PerApplication struct {
	Serves func(app *state.Application) bool
	Run    func(a *sim.Actor, app *state.Application) error
	// Fatal is [Worker.Fatal] for the children.
	Fatal bool
	// Unattended children are never stopped. Each has to end by itself when its application does.
	Unattended bool
}

// Supervise starts and stops the children, for as long as the actor lives.
func (p PerApplication) Supervise(a *sim.Actor, st *state.State) error {
	type child struct {
		app  *state.Application
		stop func()
	}
	var children []child
	started := map[*state.Application]bool{}
	for st.Changed.Watch(a); ; a.Wait() {
		children = slices.DeleteFunc(children, func(c child) bool {
			gone := c.app.Life == status.Removed
			if gone && !p.Unattended {
				c.stop()
			}
			if gone {
				delete(started, c.app)
			}
			return gone
		})
		for _, name := range sim.MapOrder(a, st.Applications) {
			if app := st.Applications[name]; !started[app] && p.Serves(app) {
				started[app] = true
				children = append(children, child{app, Start(a, Worker{
					Name: a.Identity().Name + "/" + name, Owner: name, Fatal: p.Fatal,
					Run: func(a *sim.Actor) error { return p.Run(a, app) },
				})})
			}
		}
	}
}
