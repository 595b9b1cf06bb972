package model

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/squall/squall/model/internal/state"
)

// This file holds the commands that only a charm's own code makes anything of.

// units returns the one that a name such as web/0 or web/leader gives, or all of an application's.
func (m *Model) units(name string) (*state.Application, []*state.Unit, error) {
	appName, which, isUnit := strings.Cut(name, "/")
	app := m.state.Applications[appName]
	switch number, err := strconv.Atoi(which); {
	case app == nil:
		return nil, nil, notFound(appName)
	case !isUnit:
		return app, slices.Clone(app.Units), nil
	case which == "leader" && app.Leader == nil:
		return nil, nil, fmt.Errorf("could not determine leader for %q", appName)
	case which == "leader":
		return app, []*state.Unit{app.Leader}, nil
	case err != nil || app.Unit(number) == nil:
		return nil, nil, fmt.Errorf("unit %q not found", name)
	default:
		return app, []*state.Unit{app.Unit(number)}, nil
	}
}

func (m *Model) planTask(c Command) (*state.Application, func(), error) {
	app, units, err := m.units(c.Target)
	if err != nil {
		return nil, nil, err
	}
	task := state.Task{Command: c.Other}
	switch {
	case !app.Charm.RunsCode() && app.Charm.Sidecar && c.Ports() != nil:
		task.Ports = c.Ports()
	case c.Verb.visits() && app.Charm.RunsCode():
		task = c.visit()
	case !app.Charm.RunsCode():
		err = fmt.Errorf("the code of %q is not run, so it can only open and close a sidecar's ports: give --charm-code", app.Name)
	case c.Verb == Run:
		task = state.Task{Action: c.Other}
		task.Parameters, err = app.Charm.CheckAction(c.Other, c.Config)
	}
	return app, func() { m.state.Enqueue(units, task) }, err
}

func (m *Model) planResolved(c Command) (*state.Application, func(), error) {
	app, units, err := m.units(c.Target)
	if err != nil {
		return nil, nil, err
	}
	u, how := units[0], state.Retry
	if u.HookError == "" {
		return nil, nil, fmt.Errorf("unit %q is not in an error state", u.Name())
	}
	if c.NoRetry {
		how = state.Skip
	}
	return app, func() { m.state.Resolve(u, how) }, nil
}

// checkLimit refuses one more relation on an endpoint that has as many as its charm allows.
func checkLimit(app *state.Application, endpoint string) error {
	limit := app.Charm.Limit(endpoint)
	others := slices.DeleteFunc(slices.Clone(app.Relations), func(r *state.Relation) bool { return r.Endpoint(app) != endpoint })
	if limit > 0 && len(others) >= limit {
		return fmt.Errorf("establishing a new relation for %s:%s would exceed its maximum relation limit of %d", app.Name, endpoint, limit)
	}
	return nil
}
