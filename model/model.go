// Package model is a model of Juju on Kubernetes: its state and life cycle, its provisioners for
// podspec and sidecar charms, its storage provisioner, and the juju commands that drive them.
//
// With no defect switched on it is the reference provisioner, which keeps Juju's objects, names,
// workers and statuses but departs from Juju wherever Juju would break one of Squall's invariants.
package model

import (
	"strings"
	"time"

	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/model/internal/broker"
	"github.com/squall/squall/model/internal/charmpod"
	"github.com/squall/squall/model/internal/cli"
	"github.com/squall/squall/model/internal/operator"
	"github.com/squall/squall/model/internal/sidecar"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/internal/uniter"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
	"github.com/squall/squall/sim/kind"
)

// QuietWindow is longer than every retry, clean-up and hook period of the model.
const QuietWindow = uniter.UpdateStatusPeriod + time.Minute

// Release is a version of the model: the reference, or the reference with some defects.
// Code outside this package can carry one about, but cannot tell which it is.
type Release struct {
	defects []defects.Name
	version string
}

// At returns the release as a version of Juju, such as "3.6" or "3.6.14". That decides which charms it takes, and
// what status says. It switches no defect on.
func (r Release) At(version string) Release {
	r.version = version
	return r
}

// WithDefects returns the release that has these defects. The zero Release is the reference.
func WithDefects(names ...defects.Name) Release { return Release{defects: names} }

// Model is a running Juju controller with one model.
type Model struct {
	cluster    *cluster.Cluster
	world      *sim.World
	state      *state.State
	site       *charmpod.Site
	controller *sim.Actor
	cli        *cli.Model
	// named holds the versions as far as the user has named them. Each is a series, a release or empty.
	named  status.Versions
	demand demand
}

// Start adds an empty model to a cluster.
func Start(c *cluster.Cluster, release Release) (*Model, error) {
	if err := c.AddNamespace(broker.Namespace); err != nil {
		return nil, err
	}
	m := &Model{cluster: c, world: c.World(), state: state.New(c.World(), defects.Switch(release.defects...))}
	m.setFirstVersion(release.version)
	m.site = sidecar.InstallAgents(c, m.state)
	m.cli = &cli.Model{World: m.world, State: m.state, Site: m.site}
	operator.InstallAgents(c, m.state)
	m.boot(0)
	return m, nil
}

// Restart kills the controller, with all that its workers hold in memory, and starts it again after down.
func (m *Model) Restart(down time.Duration) {
	m.controller.Kill(nil)
	m.state.SetControllerDown(true)
	m.boot(down)
}

// DefectsReached names the defects whose wrong mechanism has run. It is for reports, never for verdicts.
func (m *Model) DefectsReached() []string {
	var names []string
	for _, name := range m.state.Defects.Reached() {
		names = append(names, string(name))
	}
	return names
}

// ApplicationOf returns the name of the application that a cluster object is labelled with, or "".
func ApplicationOf(o kind.Object) string { return broker.ApplicationName(o) }

// IsOperators reports whether a cluster object belongs to the operator of a podspec application.
func IsOperators(o kind.Object) bool { return broker.PartOf(o) == state.Operator }

// Normaliser replaces the ids that were drawn for an application with fixed words, given its objects.
func Normaliser(objects []kind.Object) *strings.Replacer { return broker.Normaliser(objects) }

// IsDrawn reports whether a field of one of Juju's objects holds a value that no two runs need share, such as a password.
func IsDrawn(o kind.Object, path string) bool { return broker.IsDrawn(o, path) }
