package state

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/model/internal/podspec"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim/kind"
)

// Application is one incarnation of an application's name.
type Application struct {
	Name string
	// Incarnation marks the application's objects in the cluster.
	Incarnation string
	// StorageID is part of its claims' names.
	StorageID string
	Life      status.Life

	Charm      *charm.Charm
	Channel    string
	Revision   int
	Scale      int
	Trust      bool
	Directives map[string]charm.Directive
	// Sizes holds, by store, the size in MiB that a refresh has asked for the units to come.
	Sizes       map[string]int64
	Constraints charm.Constraints
	Exposed     bool
	Config      map[string]string
	// ConfigVersion counts changes of config and trust.
	ConfigVersion int

	// Podspec is the one that a podspec charm has last set. It is nil until then. It is shared, and must not be changed.
	Podspec  *podspec.Spec
	Password string
	// ScaleNoted is the last scale that a sidecar application's worker has seen, and ScaleTarget the one that it works towards.
	ScaleNoted, ScaleTarget int
	// Address and ProviderID are those of the application's Service.
	Address, ProviderID string
	// Failures says what each part lastingly fails at.
	Failures map[Part]string
	// Holds says which parts may have objects in the cluster. The application is not removed while any does.
	Holds map[Part]bool
	// Applied holds each object as it was ever sent to the cluster, by its stamp.
	Applied map[string]kind.Object

	// Units is sorted by number. It changes in place when a unit is added or removed.
	Units     unitSet
	Leader    *Unit
	Relations []*Relation
	// Peers is empty for a charm whose code does not run.
	Peers          []*Relation
	LeaderSettings Bag
	// CharmStatus is what the leader last set for the application, and Version what any unit gave for its workload.
	CharmStatus status.Info
	Version     string
	// Shown is what status shows.
	Shown History
	// Files holds the content of the file resources that the user has supplied, by name.
	Files map[string][]byte
	// Storage is sorted by age.
	Storage []*Storage

	// Changed fires after each transaction on the application, and Intent only for what a charm reacts to.
	Changed, Intent Signal
	// Resized fires when there may be room for a new unit: the scale has changed, or the last leaving unit has gone.
	Resized Signal

	destroyStorage bool
	lease          lease
	// These are what status shows.
	configText, constraintsText, endpointsText string
	index                                      unitIndex
	// specCharm and specValues are what Podspec was made from.
	specCharm  *charm.Charm
	specValues map[string]string
	// removedStorage holds the storage that remove-storage was given, until it is gone.
	removedStorage []*Storage
	// moves holds those that take a claim from the application, or make one for it.
	moves []*Volume
	// ports counts the units that have opened each one.
	ports map[string]int

	shown status.Application
	// shownFailure is the failure that the units' status was last worked out with.
	shownFailure string
	// bySeverity holds the units by the workload status that they show, in the order of severities.
	bySeverity []unitSet
}

// Part is a part of an application that has a worker of its own.
type Part string

// The parts.
const (
	Workload Part = "workload"
	Operator Part = "operator"
	// Hooks is the charm's own code. It has no objects.
	Hooks Part = "hooks"
)

// Alive reports whether nobody has asked for the application's removal.
func (app *Application) Alive() bool { return app.Life == status.Alive }

// Finished reports whether only the application's objects are left to remove, if that.
func (app *Application) Finished() bool { return app.Life == status.Dead || app.Life == status.Removed }

// SetPodspec records a spec, with the values that its charm has made it from. It reports whether that is news.
func (app *Application) SetPodspec(spec *podspec.Spec, by *charm.Charm, values map[string]string) bool {
	if app.specCharm == by && maps.Equal(app.specValues, values) {
		return false
	}
	app.Podspec, app.specCharm, app.specValues = spec, by, values
	app.Version = cmp.Or(spec.Containers[0].Image, spec.Containers[0].ImageDetails.ImagePath)
	return true
}

// OmitsService reports whether the spec in force leaves out the application's own Service.
func (app *Application) OmitsService() bool {
	return app.Podspec != nil && (app.Podspec.OmitService || app.Charm.Service == "omit")
}

// Deploy adds an application whose name, charm and settings are filled in, with its units.
func (s *State) Deploy(app *Application) {
	random := s.world.Rand("application/" + app.Name)
	app.Incarnation, app.StorageID = random.Hex(16), random.Hex(8)
	app.Life, app.Revision, app.ScaleNoted, app.ScaleTarget = status.Alive, 1, app.Scale, app.Scale
	app.Failures, app.Holds, app.Applied = map[Part]string{}, map[Part]bool{}, map[string]kind.Object{}
	app.index = unitIndex{byProviderID: map[string]*Unit{}, byPod: map[types.UID]unitSet{}}
	app.Sizes, app.ports = map[string]int64{}, map[string]int{}
	app.bySeverity = make([]unitSet, len(severities))
	app.setConfig(app.Config)
	app.Constrain(app.Constraints)
	app.setCharm(app.Charm)
	s.Applications[app.Name], s.incarnations[app.Incarnation] = app, app

	// A sidecar unit's number is its pod's ordinal, and those start at 0.
	if app.Charm.Sidecar && s.unitNumbers[app.Name] > 0 && !s.Defects.On(defects.UnitCounterSurvives) {
		s.unitNumbers[app.Name] = 0
	}
	s.addPeers(app)
	for range app.Scale {
		s.AddNextUnit(app)
	}
	s.reserveLease(app)
	s.touch(app)
	s.Changed.Fire()
}

// Configure sets some options and returns others to their defaults.
func (s *State) Configure(app *Application, set map[string]string, reset []string) {
	config := map[string]string{}
	maps.Copy(config, app.Config)
	maps.Copy(config, set)
	maps.DeleteFunc(config, func(key, _ string) bool { return slices.Contains(reset, key) })
	if !maps.Equal(config, app.Config) {
		app.setConfig(config)
		app.ConfigVersion++
		app.Intent.Fire()
	}
}

func (app *Application) setConfig(config map[string]string) {
	var settings []string
	for _, key := range slices.Sorted(maps.Keys(config)) {
		settings = append(settings, key+"="+strconv.Quote(config[key]))
	}
	app.Config, app.configText = config, strings.Join(settings, " ")
}

func (app *Application) setCharm(c *charm.Charm) {
	app.Charm, app.endpointsText = c, strings.Join(slices.Sorted(maps.Keys(c.Endpoints)), ",")
}

// Constrain replaces the application's constraints.
func (app *Application) Constrain(c charm.Constraints) {
	app.Constraints, app.constraintsText = c, c.String()
}

// SetAddress records the application's Service. A new address is news to its charm, and to all that relate to it.
func (s *State) SetAddress(app *Application, address, providerID string) {
	app.Address, app.ProviderID = address, providerID
	app.Intent.Fire()
}

// SetTrust grants or takes away the right to do anything in the cluster.
func (s *State) SetTrust(app *Application, trust bool) {
	if app.Trust != trust {
		app.Trust = trust
		app.ConfigVersion++
		app.Intent.Fire()
	}
}

// Refresh moves the application to the next revision of its charm, which may be another.
func (s *State) Refresh(app *Application, c *charm.Charm, channel string) {
	app.Revision++
	app.Channel = cmp.Or(channel, app.Channel)
	app.setCharm(c)
	s.addPeers(app)
	s.Configure(app, nil, slices.DeleteFunc(slices.Collect(maps.Keys(app.Config)), func(key string) bool {
		_, declared := app.Charm.Options[key]
		return declared
	}))
	app.Intent.Fire()
}

// SetScale changes how many units are wanted. Sidecar units above it start dying at once; podspec units go with their pods.
func (s *State) SetScale(app *Application, scale int) {
	app.Scale = scale
	if app.Charm.Sidecar {
		first, _ := app.Units.position(scale)
		for _, u := range app.Units[first:] {
			s.DestroyUnit(u)
		}
	}
	app.Intent.Fire()
	app.Resized.Fire()
}

// OpenPorts returns those that any unit has opened, such as "80/tcp", in order.
func (app *Application) OpenPorts() []string {
	if len(app.ports) == 0 {
		return nil
	}
	return slices.Sorted(maps.Keys(app.ports))
}

// countPorts adds a unit's ports, as its status shows them, or takes them away.
func (app *Application) countPorts(ports string, by int) {
	for port := range strings.SplitSeq(ports, ",") {
		app.ports[port] += by
		if app.ports[port] == 0 || port == "" {
			delete(app.ports, port)
		}
	}
}
