package storage

import (
	"github.com/squall/squall/model/internal/broker"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/internal/worker"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
)

// Attachments keeps a worker for each application, which detaches the storage of its dying units.
func Attachments(a *sim.Actor, b *broker.Broker) error {
	return worker.PerApplication{
		Serves: func(app *state.Application) bool { return len(app.Charm.Stores) > 0 },
		Run:    func(a *sim.Actor, app *state.Application) error { return detach(a, b, app) },
	}.Supervise(a, b.State)
}

func detach(a *sim.Actor, b *broker.Broker, app *state.Application) error {
	for app.Changed.Watch(a); !app.Finished(); a.Wait() {
		for _, u := range app.Units {
			for _, attachment := range u.Attachments {
				if attachment.Life == status.Dying {
					b.State.Commit(a, app, func() { b.State.RemoveAttachment(attachment) })
				}
			}
		}
	}
	return nil
}
