package model

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/mod/semver"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/model/internal/broker"
	"github.com/squall/squall/model/internal/worker"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
)

// defaultSeries is what the model calls itself when the user names no version.
const defaultSeries = "3.6"

var (
	// releasePattern matches 3.6.14, a build such as 3.6.14.1, and 4.0-beta7.
	releasePattern = regexp.MustCompile(`^(\d{1,4}\.\d{1,4})(?:\.(\d{1,4})|-([a-z]+\d{1,4}))(?:\.\d{1,4})?$`)
	seriesPattern  = regexp.MustCompile(`^\d+\.\d+`)
)

func (m *Model) setFirstVersion(named string) {
	first := named
	if !releasePattern.MatchString(named) {
		first = cmp.Or(seriesPattern.FindString(named), defaultSeries) + ".0"
	}
	m.named, m.state.FirstVersion = status.Versions{Controller: named, Model: named}, first
	m.state.CommitNow(controllerIdentity, nil, func() { m.state.SetVersions(status.Versions{Controller: first, Model: first}) })
}

// checkVersion refuses a charm that the model's Juju cannot run, if it is known which Juju that is.
func (m *Model) checkVersion(c *charm.Charm) error {
	if m.named.Model == "" {
		return nil
	}
	return c.CheckVersion(m.named.Model)
}

func isOlder(a, b string) bool {
	asSemver := func(release string) string {
		parts := releasePattern.FindStringSubmatch(release)
		return strings.TrimSuffix("v"+parts[1]+"."+cmp.Or(parts[2], "0")+"-"+parts[3], "-")
	}
	return semver.Compare(asSemver(a), asSemver(b)) < 0
}

func nextPatch(release string) string {
	parts := releasePattern.FindStringSubmatch(release)
	patch, _ := strconv.Atoi(parts[2]) // A beta has none.
	return parts[1] + "." + strconv.Itoa(min(patch+1, 9999))
}

// planControllerUpgrade also takes the present version, since --juju names the release whose defects are wanted.
func (m *Model) planControllerUpgrade(c *Command) (func(), error) {
	st, named := m.state, cmp.Or(c.Version, m.named.Controller)
	v := st.Versions
	latest := cmp.Or(v.Upgrading, v.Controller)
	c.Version = cmp.Or(c.Version, nextPatch(latest))
	if m.named.Controller != "" && isOlder(c.Version, latest) {
		return nil, fmt.Errorf("cannot change version from %s to lower version %s", latest, c.Version)
	}
	return func() {
		if v.Upgrading == "" {
			for _, name := range slices.Sorted(maps.Keys(st.Applications)) {
				st.ToUpgrade = append(st.ToUpgrade, st.Applications[name])
			}
		}
		m.named.Controller, v.Upgrading = named, c.Version
		st.SetVersions(v)
	}, nil
}

func (m *Model) planModelUpgrade(c *Command) (func(), error) {
	v := m.state.Versions
	latest := cmp.Or(v.Upgrading, v.Controller)
	c.Version = cmp.Or(c.Version, latest)
	switch {
	case isOlder(latest, c.Version):
		return nil, fmt.Errorf("cannot upgrade to %s: the controller is at %s, so upgrade it first", c.Version, latest)
	case m.named.Model != "" && isOlder(c.Version, v.Model):
		return nil, fmt.Errorf("cannot change version from %s to lower version %s", v.Model, c.Version)
	}
	return func() {
		m.named.Model, v.Model = m.named.Controller, c.Version
		if c.Version != latest {
			m.named.Model = c.Version
		}
		m.state.SetVersions(v)
	}, nil
}

// replaceController is the time that the controller's pod takes to come back with a new image. As after a fault,
// nothing is due from Juju until then.
func (m *Model) replaceController() {
	down := m.world.Rand("upgrade").Between(5*time.Second, 40*time.Second)
	m.world.ExtendFaults(down)
	m.Restart(down)
}

// awaitUpgrade keeps every other worker from starting until the upgrade's steps have succeeded.
func (m *Model) awaitUpgrade(controller *sim.Actor) {
	st := m.state
	if st.Versions.Upgrading == "" {
		return
	}
	worker.Start(controller, worker.Worker{Name: "upgrade-database", Run: func(a *sim.Actor) error {
		if err := m.readStorageIDs(a); err != nil {
			return fmt.Errorf("upgrade step %q failed: %w", "populate application storage unique ID", err)
		}
		st.Commit(a, nil, func() {
			st.ToUpgrade = nil
			st.SetVersions(status.Versions{Controller: st.Versions.Upgrading, Model: st.Versions.Model})
			controller.Wake()
		})
		return nil
	}})
	for st.Versions.Upgrading != "" {
		controller.Wait()
	}
}

// readStorageIDs is the upgrade step that looks at each application's StatefulSet. The model has their ids already.
func (m *Model) readStorageIDs(a *sim.Actor) error {
	st := m.state
	sets, err := broker.New(st).StatefulSetNames(a)
	if err != nil {
		return err
	}
	for _, app := range st.ToUpgrade {
		missing := app.Charm.Sidecar && app.Life != status.Removed && !sets[app.Name]
		if missing && st.Defects.On(defects.UpgradeNeedsStatefulSet) {
			return fmt.Errorf("model UUID %q: getting storage unique IDs: cannot find k8s artefact for app %q in model %q",
				st.UUID, app.Name, status.ModelName)
		}
	}
	return nil
}
