package state

import (
	"time"

	"github.com/squall/squall/model/status"
)

// Dated is a status, with the time of the world at which it was taken on.
type Dated struct {
	status.Info
	Since time.Duration
}

// History is a status, and those before it.
type History struct {
	Dated
	// Earlier is kept only where a charm's code runs: a model may have a great many other units.
	Earlier []Dated
}

// mostHistory is more than juju show-status-log gives unasked.
const mostHistory = 200

func (s *State) date(h *History, app *Application, info status.Info) {
	if h.Info == info {
		return
	}
	if h.Current != "" && app.Charm.RunsCode() {
		h.Earlier = append(h.Earlier[max(0, len(h.Earlier)+1-mostHistory):], h.Dated)
	}
	h.Dated = Dated{info, s.world.Now()}
}

// ShownStorage returns the status of every storage instance.
func (s *State) ShownStorage() (all []status.Storage) {
	for _, storage := range s.AllStorage() {
		all = append(all, storage.shown)
	}
	for _, v := range s.Volumes {
		all = append(all, v.shownAs(v.Life))
	}
	return all
}
