package storage

import (
	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/model/internal/broker"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/internal/worker"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
)

// Attachments keeps a worker for each application, which detaches the storage of its dying units.
func Attachments(a *sim.Actor, b *broker.Broker) error {
	return worker.PerApplication{
		Serves:     func(app *state.Application) bool { return len(app.Charm.Stores) > 0 },
		Unattended: true,
		Run:        func(a *sim.Actor, app *state.Application) error { return detach(a, b.State, app) },
	}.Supervise(a, b.State)
}

func detach(a *sim.Actor, st *state.State, app *state.Application) error {
	var watched []*state.Attachment
	for app.Changed.Watch(a); ; a.Wait() {
		// The last that the worker hears of an attachment is that it cannot be found: it skips the dead stage.
		for _, attachment := range watched {
			if attachment.Life == status.Removed && st.Defects.On(defects.AttachmentNotFound) {
				worker.Logf(a, sim.Error, app.Name, "cannot get the attachment of %s to %s: not found", attachment.Storage.ID, attachment.Unit.Name())
			}
		}
		// A worker that waits to be told that its application is not found waits for ever.
		if app.Finished() && !st.Defects.On(defects.StorageWorkerOutlivesApp) {
			return nil
		}
		watched = app.DyingAttachments()
		for _, attachment := range watched {
			st.Commit(a, app, func() {
				if st.RemoveAttachment(attachment); !attachment.Storage.Attached() && st.Defects.On(defects.DetachDeletesClaim) {
					st.DestroyStorage(attachment.Storage)
				}
			})
		}
	}
}
