package model

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
)

// Execute gives a command. An error is Juju's refusal, after which nothing has changed. The command's
// effects follow as the world runs.
func (m *Model) Execute(by sim.Identity, c Command) error {
	app, change, err := m.plan(&c)
	if err != nil {
		return err
	}
	m.world.Publish(by, c)
	m.state.CommitNow(by, app, change)
	switch c.Verb {
	case UpgradeController:
		m.replaceController()
	case Deploy, Scale, AddUnit, SetConstraints:
		if err := m.makeRoom(m.state.Applications[c.Target]); err != nil {
			m.world.Halt(err)
		}
	}
	return nil
}

// plan checks a command, and returns its transaction. It fills in what the command leaves to Juju.
func (m *Model) plan(given *Command) (app *state.Application, change func(), err error) {
	st, c := m.state, *given
	removal := state.Removal{Force: c.Force, NoWait: c.NoWait, DestroyStorage: c.DestroyStorage}
	switch {
	case c.NoWait && !c.Force:
		return nil, nil, errors.New("--no-wait without --force not valid")
	case st.Life == status.Removed:
		return nil, nil, fmt.Errorf("model %q not found", status.ModelName)
	case c.Verb == DestroyModel:
		return nil, func() { st.DestroyModel(removal, c.ReleaseStorage) }, m.checkDestroyModel(c)
	case st.Life != status.Alive && c.Verb != RemoveApplication && c.Verb != Resolved:
		return nil, nil, fmt.Errorf("model %q is being destroyed", status.ModelName)
	}
	switch c.Verb {
	case Deploy:
		given.Constraints = m.withModelConstraints(c.Constraints)
		change, err = m.planDeploy(*given)
	case ModelConfig:
		change, err = m.planModelConfig(c)
	case SetModelConstraints:
		change = func() { st.Constraints = c.Constraints }
	case Integrate, RemoveRelation:
		change, err = m.planRelation(c)
	case Run, Exec, ssh, scp:
		return m.planTask(c)
	case Resolved:
		return m.planResolved(c)
	case AddSecret, UpdateSecret, GrantSecret, RevokeSecret, RemoveSecret:
		change, err = m.planSecret(c)
	case RemoveStorage:
		change, err = m.planRemoveStorage(c)
	case ImportFilesystem:
		change, err = m.planImport(c)
	case UpgradeController:
		change, err = m.planControllerUpgrade(given)
	case UpgradeModel:
		change, err = m.planModelUpgrade(given)
	case RemoveApplication:
		if app = st.Applications[c.Target]; app == nil {
			err = notFound(c.Target)
		}
		change = func() { st.RemoveApplication(app, removal) }
	default:
		if app, err = m.alive(c.Target); err == nil {
			change, err = m.planChange(app, c)
		}
	}
	return app, change, err
}

func notFound(application string) error { return fmt.Errorf("application %q not found", application) }

func (m *Model) alive(name string) (*state.Application, error) {
	switch app := m.state.Applications[name]; {
	case app == nil:
		return nil, notFound(name)
	case !app.Alive():
		return nil, fmt.Errorf("application %q is not alive", name)
	default:
		return app, nil
	}
}

func (m *Model) planDeploy(c Command) (func(), error) {
	switch {
	case !charm.ValidName(c.Target):
		return nil, fmt.Errorf("invalid application name %q", c.Target)
	case m.state.Applications[c.Target] != nil:
		return nil, fmt.Errorf("cannot add application %q: application already exists", c.Target)
	case c.Units < 0:
		return nil, errors.New("the number of units cannot be negative")
	}
	config, configErr := c.Charm.CheckConfig(c.Config)
	constraints, constraintsErr := charm.ParseConstraints(c.Constraints)
	app := &state.Application{
		Name: c.Target, Charm: c.Charm, Channel: c.Channel, Scale: c.Units, Trust: c.Trust, Directives: c.Storage, Config: config,
		Constraints: constraints, Files: withFiles(nil, c.Resources),
	}
	attach, attachErr := m.planAttach(app, 0, c)
	return func() {
		m.state.Deploy(app)
		attach()
	}, cmp.Or(m.checkVersion(c.Charm), checkStores(c.Charm, c.Storage), checkResources(c.Charm, c.Resources), configErr, constraintsErr, attachErr)
}

func checkStores(c *charm.Charm, directives map[string]charm.Directive) error {
	for _, store := range slices.Sorted(maps.Keys(directives)) {
		if _, declared := c.Stores[store]; !declared {
			return fmt.Errorf("charm %q has no store called %q", c.Name, store)
		}
	}
	return nil
}

func (m *Model) planChange(app *state.Application, c Command) (func(), error) {
	st := m.state
	switch c.Verb {
	case Config:
		config, err := app.Charm.CheckConfig(c.Config)
		for _, key := range c.Reset {
			if _, declared := app.Charm.Options[key]; !declared {
				err = fmt.Errorf("unknown option %q", key)
			}
		}
		return func() { st.Configure(app, config, c.Reset) }, err
	case Refresh:
		return m.planRefresh(app, c)
	case SetConstraints:
		constraints, err := charm.ParseConstraints(c.Constraints)
		return func() { app.Constrain(constraints) }, err
	case Expose, Unexpose:
		return func() { app.Exposed = c.Verb == Expose }, nil
	case Trust:
		return func() { st.SetTrust(app, c.Trust) }, nil
	}
	scale := c.ScaleAfter(app.Scale)
	switch {
	case app.Charm.Workload == charm.Daemon:
		return nil, fmt.Errorf("application %q runs on every node, and cannot be scaled", app.Name)
	case c.Units < 0 || (c.Units == 0 && c.Verb != Scale):
		return nil, errors.New("the number of units must be positive")
	case scale < 0:
		return nil, fmt.Errorf("cannot remove %d units: application %q has %d", c.Units, app.Name, app.Scale)
	case scale > charm.MaxUnits:
		return nil, fmt.Errorf("%d units are over the limit of %d", scale, charm.MaxUnits)
	}
	attach, err := m.planAttach(app, app.Scale, c)
	return func() {
		attach()
		st.SetScale(app, scale)
	}, err
}

func (m *Model) planRelation(c Command) (func(), error) {
	aName, aEndpoint, _ := strings.Cut(c.Target, ":")
	bName, bEndpoint, _ := strings.Cut(c.Other, ":")
	a, aErr := m.alive(aName)
	b, bErr := m.alive(bName)
	switch {
	case aErr != nil:
		return nil, aErr
	case bErr != nil:
		return nil, bErr
	case a == b:
		return nil, fmt.Errorf("application %q cannot be related to itself", aName)
	}
	if c.Verb == RemoveRelation {
		found := state.RelationsBetween(a, aEndpoint, b, bEndpoint)
		return func() { m.state.DestroyRelation(found[0]) }, exactlyOne(len(found), c)
	}
	pairs := charm.Matches(a.Charm, aEndpoint, b.Charm, bEndpoint)
	if err := exactlyOne(len(pairs), c); err != nil {
		return nil, err
	}
	if len(state.RelationsBetween(a, pairs[0][0], b, pairs[0][1])) > 0 {
		return nil, fmt.Errorf("relation %s %s already exists", c.Target, c.Other)
	}
	return func() { m.state.Relate(a, pairs[0][0], b, pairs[0][1]) }, cmp.Or(checkLimit(a, pairs[0][0]), checkLimit(b, pairs[0][1]))
}

func exactlyOne(found int, c Command) error {
	switch {
	case found == 0:
		return fmt.Errorf("no relation found between %s and %s", c.Target, c.Other)
	case found > 1:
		return fmt.Errorf("ambiguous relation between %s and %s: name the endpoints", c.Target, c.Other)
	}
	return nil
}
