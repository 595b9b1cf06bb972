package juju

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/properties/internal/fieldpath"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// What Juju adds to an application's name for some of its objects.
const (
	operatorSuffix  = "-operator"
	endpointsSuffix = "-endpoints"
)

// application is the ledger's record of one life of an application.
type application struct {
	*judge.Owner
	deploy model.Command
	charm  *charm.Charm
	// source is the name that the charm goes by.
	source      string
	config      map[string]string
	trust       bool
	revision    int
	channel     string
	exposed     bool
	constraints charm.Constraints
	ports       portRecord
	// sizes holds what refresh --storage has asked, by store. lostClaim says that one of its claims has been deleted.
	sizes     map[string]resize
	lostClaim bool
	// mostUnits is the greatest scale that it has had.
	mostUnits int
	// force is nil unless the removal was forced.
	force *force
	// configChanges counts the commands that really changed the config or the trust.
	configChanges int

	// cause is what the scenario itself has put in the application's way, or "".
	cause string
	// accepted holds its commands. hasHistory says that more has happened to it than a first deployment.
	accepted   []string
	hasHistory bool
	// edited holds, for each object that the user has changed with kubectl, the beginnings of the paths concerned.
	edited map[sim.Key][]string
	// storageDeleted holds the claims that the user has deleted.
	storageDeleted map[sim.Key]bool
	// patchesService says that its charm's hints, or an earlier one's, change its Service. serviceUnsure says that the
	// change may be missing or stale: the Service has been deleted or omitted, or the hints have changed.
	patchesService, serviceUnsure bool

	// partners holds all that it has been related to.
	partners []*application
	// deployedAt is its place among the accepted commands.
	deployedAt int
	// wishes counts the commands that may rightly make its charm drop an object, and wishesWhenSettled those before
	// the world last settled.
	wishes, wishesWhenSettled int
	// patched says that a charm's code has changed Juju's objects, and meddled that the user has, pods aside.
	patched, meddled bool
	// written holds the objects that its code has made, changed or deleted.
	written map[sim.Key]bool
	// unanswered says that its code has met a gap, and tasked that it has run an action or a command.
	unanswered, tasked bool

	// declaredNow lasts until the next command, and asDeclared until that or the next change of an object.
	declaredNow *declared
	asDeclared  bool
}

// resize is a size for the claims of a store, from an ordinal on.
type resize struct {
	mib  int64
	from int
}

// forceWait is how long --force leaves units to end by themselves. It leaves the application twice as long.
const forceWait = time.Minute

// force says from when a forced removal may cut a teardown short, and by when it frees the name.
type force struct{ from, until time.Duration }

func (app *application) remove(c model.Command, now time.Duration) {
	app.Removed = true
	f := force{from: now + forceWait, until: now + 2*forceWait}
	if c.NoWait {
		f = force{from: now, until: now}
	}
	if c.Force && (app.force == nil || f.until < app.force.until) {
		if app.force != nil {
			f.from = min(f.from, app.force.from)
		}
		app.force = &f
	}
}

func newApplication(owner *judge.Owner, deploy model.Command) *application {
	app := &application{
		Owner: owner, deploy: deploy, charm: deploy.Charm, source: deploy.Source, config: map[string]string{}, trust: deploy.Trust, revision: 1,
		channel: deploy.Channel, edited: map[sim.Key][]string{}, storageDeleted: map[sim.Key]bool{}, written: map[sim.Key]bool{},
	}
	maps.Copy(app.config, deploy.Config)
	app.constraints, _ = charm.ParseConstraints(deploy.Constraints) // Juju has accepted them.
	app.sizes, app.patchesService = map[string]resize{}, app.charm.Hints.PatchService != nil
	app.ports = portRecord{asked: map[int]map[string]bool{}, shown: map[int]string{}}
	return app
}

func (app *application) configure(trust bool, config map[string]string) {
	before, wasTrusted := app.configText(), app.trust
	app.trust, app.config = trust, config
	if trust != wasTrusted || app.configText() != before {
		app.configChanges++
	}
}

// observe is given each change of an object that has the application's label. It may be a predecessor's.
func (app *application) observe(c sim.Change, by sim.Identity, isOwn bool) {
	app.asDeclared = app.asDeclared && c.Kind == kind.Pod
	key := sim.KeyOf(c.Object())
	if c.Kind == kind.Service && key.Name == app.Name && isOwn {
		app.serviceUnsure, app.ports.moved = app.serviceUnsure || c.BeginsDeletion(), app.ports.moved || c.Op == sim.Added
	}
	app.lostClaim = app.lostClaim || (c.Kind == kind.Claim && c.BeginsDeletion())
	if by.Role != sim.User {
		return
	}
	app.hasHistory, app.meddled = true, app.meddled || c.Kind != kind.Pod
	switch {
	case c.Op == sim.Added:
		app.edited[key] = []string{""}
	case !c.BeginsDeletion() && c.New != nil:
		app.edited[key] = append(app.edited[key], editedPaths(c)...)
	case c.Kind == kind.Claim:
		app.storageDeleted[key] = true
	}
}

// editedPaths is the whole object unless only others' annotations changed, since one field leads to another.
func editedPaths(c sim.Change) (paths []string) {
	for _, field := range fieldpath.ChangedFields(c.Old, c.New) {
		if !strings.Contains(field.Path, ".metadata.annotations.") || strings.Contains(field.Path, "juju.is/") {
			return []string{""}
		}
		paths = append(paths, field.Path)
	}
	if len(paths) == 0 {
		return []string{""}
	}
	return paths
}

// isRewritten reports whether the user has changed more of an object than annotations.
func (app *application) isRewritten(key sim.Key) bool { return slices.Contains(app.edited[key], "") }

func (app *application) isDaemon() bool { return app.charm.Workload == charm.Daemon }

func (app *application) operatorName() string { return app.Name + operatorSuffix }

func (app *application) endpointsName() string { return app.Name + endpointsSuffix }

// lastingCause goes by the charm and the config, never by status: an error there excuses nothing.
func (app *application) lastingCause() string {
	if cause := cmp.Or(app.charm.MissingImage(), app.longName()); cause != "" || app.charm.Sidecar {
		return cause
	}
	if _, err := app.charm.Spec(app.specValues()); err != nil {
		return "invalid pod spec"
	}
	return ""
}

func (app *application) specValues() map[string]string {
	return app.charm.SpecValues(app.Name, app.Scale, app.checkedConfig())
}

func (app *application) omitsService() bool {
	if app.charm.Sidecar {
		return false
	}
	spec, err := app.charm.Spec(app.specValues())
	return err == nil && (spec.OmitService || app.charm.Service == "omit")
}

// The lengths that Kubernetes and Juju add to a StatefulSet's name in its pods' label, and to a store's in its volume.
const (
	longestLabel = 63
	hashSuffix   = len("-0123456789")
	idSuffix     = len("-01234567")
)

// longName returns what the server says of a name that Juju derives from the application's, if one is too long.
func (app *application) longName() string {
	longest := len(app.operatorName()) + hashSuffix
	if app.charm.Sidecar {
		longest = len(app.endpointsName())
		if app.Scale > 0 {
			longest = len(app.Name) + hashSuffix
		}
		for store := range app.stores() {
			longest = max(longest, len(app.Name+"-"+store)+idSuffix)
		}
	}
	if longest > longestLabel {
		return "must be no more than 63"
	}
	return ""
}
