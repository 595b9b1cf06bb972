package hooktool

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/status"
)

var settable = []status.Value{status.Maintenance, status.Blocked, status.Waiting, status.Active}

func (c *Context) statusSet(t *call) error {
	app := t.Bool("application", false, "")
	args, err := t.parse(1, 2)
	if err != nil {
		return err
	}
	switch info := (status.Info{Current: status.Value(args[0]), Message: args[1]}); {
	case !slices.Contains(settable, info.Current):
		return misuse("invalid status %q, expected one of %v", args[0], settable)
	case *app && !c.isLeader():
		return errNotLeader
	case *app:
		c.appStatus = info
	default:
		c.unitStatus = info
	}
	if !c.Routine {
		c.State.CommitNow(c.Actor.Identity(), c.Unit.App, c.ShowStatus)
	}
	return nil
}

// Rewords reports whether the statuses that were kept back differ from those shown, and only in their messages.
func (c *Context) Rewords() bool {
	unit, app := cmp.Or(c.unitStatus, c.Unit.CharmStatus), cmp.Or(c.appStatus, c.Unit.App.CharmStatus)
	return (unit != c.Unit.CharmStatus || app != c.Unit.App.CharmStatus) &&
		unit.Current == c.Unit.CharmStatus.Current && app.Current == c.Unit.App.CharmStatus.Current
}

// ShowStatus is called in a transaction. A status stands even if its hook fails.
func (c *Context) ShowStatus() {
	u := c.Unit
	u.StatusSet = u.StatusSet || c.unitStatus.Current != ""
	u.CharmStatus, u.App.CharmStatus = cmp.Or(c.unitStatus, u.CharmStatus), cmp.Or(c.appStatus, u.App.CharmStatus)
	c.unitStatus, c.appStatus = status.Info{}, status.Info{}
	u.Touch()
}

type statusJSON struct {
	Status  status.Value `json:"status"`
	Message string       `json:"message"`
	Data    struct{}     `json:"status-data"`
}

func describe(info status.Info) statusJSON {
	return statusJSON{Status: cmp.Or(info.Current, status.Unknown), Message: info.Message}
}

func (c *Context) statusGet(t *call) error {
	app, withData := t.Bool("application", false, ""), t.Bool("include-data", false, "")
	if _, err := t.parse(0, 0); err != nil {
		return err
	}
	own := describe(cmp.Or(c.unitStatus, c.Unit.CharmStatus))
	switch {
	case !*app && !*withData && t.format == "smart":
		return emit(t, own.Status)
	case !*app:
		return emit(t, own)
	case !c.isLeader():
		return fmt.Errorf("finding application status: %w", errNotLeader)
	}
	units := map[string]statusJSON{}
	for _, u := range c.Unit.App.Units {
		units[u.Name()] = describe(u.CharmStatus)
	}
	return emit(t, struct {
		Application statusJSON            `json:"application-status"`
		Units       map[string]statusJSON `json:"units"`
	}{describe(cmp.Or(c.appStatus, c.Unit.App.CharmStatus)), units})
}

func (c *Context) versionSet(t *call) error {
	args, err := t.parse(1, 1)
	if err == nil {
		c.Unit.App.Version = args[0]
	}
	return err
}

type goal struct {
	Status string `json:"status"`
	Since  string `json:"since"`
}

func (c *Context) goalState(t *call) error {
	if _, err := t.parse(0, 0); err != nil {
		return err
	}
	since := strings.Replace(c.Actor.World().Time().Format(time.RFC3339), "T", " ", 1)
	addUnits := func(to map[string]goal, app *state.Application) map[string]goal {
		for _, u := range app.Units {
			if u.Alive() {
				to[u.Name()] = goal{string(cmp.Or(u.CharmStatus.Current, status.Waiting)), since}
			} else if u.Life == status.Dying {
				to[u.Name()] = goal{string(status.Dying), since}
			}
		}
		return to
	}
	app, relations := c.Unit.App, map[string]map[string]goal{}
	for _, r := range app.Relations {
		endpoint, other := r.Endpoint(app), r.Other(app).App
		if relations[endpoint] == nil {
			relations[endpoint] = map[string]goal{}
		}
		addUnits(relations[endpoint], other)[other.Name] = goal{"joined", since}
	}
	return emit(t, struct {
		Units     map[string]goal            `json:"units"`
		Relations map[string]map[string]goal `json:"relations"`
	}{addUnits(map[string]goal{}, app), relations})
}
