// Package state is Juju's database: what survives a reboot, and the life cycle of what is in it.
//
// Workers read it directly and change it in transactions. They hold records by pointer, so a worker
// of a removed application can never touch a later one of the same name by accident.
package state

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// modelUUID is the same in every world, so that what charms derive from it can be compared between worlds.
const modelUUID = "5c3a11d0-7e57-4a2b-9c41-0de1f0c4a12e"

// State is the model's state.
type State struct {
	Defects *defects.Switches
	UUID    string
	Life    status.Life
	// ReleasesStorage says that a dying model is to leave its volumes behind.
	ReleasesStorage bool
	Versions        status.Versions
	// FirstVersion is the one that the model began with.
	FirstVersion string
	// ToUpgrade holds the applications that there were when the controller's upgrade began.
	ToUpgrade []*Application
	// ControllerBoots counts the times that the controller has gone down. While it is, agents run no hooks.
	ControllerBoots int
	ControllerDown  bool
	// SeenVersion is the newest resource version that any worker has seen. Reads accept nothing older.
	SeenVersion uint64

	// Config holds the keys that the user has set, and HookInterval the one for update-status, or zero.
	Config       map[string]string
	HookInterval time.Duration
	// Constraints is text, for the applications to come.
	Constraints string

	// Applications holds those that are not removed, by name.
	Applications map[string]*Application
	Storage      map[types.UID]*Storage
	// Volumes is sorted by age.
	Volumes  []*Volume
	Cleanups []*Cleanup
	// Secrets and Tasks are sorted by age.
	Secrets  []*Secret
	Tasks    []*Task
	Likeness Likeness
	// DeclaredKinds holds the kinds that only some podspecs have, and that one has asked for.
	DeclaredKinds kind.Set

	// Changed fires when the model's life changes, or an application comes, goes or changes its life.
	Changed Signal
	// StorageChanged and CleanupsChanged fire for the workers of that name.
	StorageChanged, CleanupsChanged Signal

	world *sim.World
	// incarnations holds every application that there has ever been.
	incarnations map[string]*Application
	// unitNumbers outlive their applications.
	unitNumbers  map[string]int
	storageCount int
	cleanupCount int

	relationCount, bagWrites, taskCount int

	storageByClaim map[string][]*Storage
	// released holds the claims that Juju has been told to forget, and moved those whose volume it has taken away.
	released, moved map[types.UID]bool
	// dueStorage holds the dying storage that may have become free to go.
	dueStorage []*Storage

	by             sim.Identity
	touched        []*Application
	touchedStorage []*Storage
}

// New returns the state of an empty model.
func New(w *sim.World, on *defects.Switches) *State {
	return &State{
		Defects:      on,
		UUID:         modelUUID,
		Life:         status.Alive,
		Applications: map[string]*Application{},
		Storage:      map[types.UID]*Storage{},
		world:        w,
		incarnations: map[string]*Application{},
		unitNumbers:  map[string]int{},

		storageByClaim: map[string][]*Storage{},
		released:       map[types.UID]bool{},
		moved:          map[types.UID]bool{},
	}
}

// Incarnation returns the application that this mark belongs to, removed or not, or nil.
func (s *State) Incarnation(mark string) *Application { return s.incarnations[mark] }

// RemovedCount returns how many applications have been removed so far.
func (s *State) RemovedCount() int { return len(s.incarnations) - len(s.Applications) }

// Commit runs a transaction on an application, which may be nil. It takes a moment to begin, so
// change must check again whatever the caller decided on.
func (s *State) Commit(a *sim.Actor, app *Application, change func()) {
	a.SleepBetween(time.Millisecond, 15*time.Millisecond)
	s.CommitNow(a.Identity(), app, change)
}

// CommitUnit is [State.Commit] for a transaction that changes one unit.
func (s *State) CommitUnit(a *sim.Actor, u *Unit, change func()) {
	s.Commit(a, u.App, func() {
		change()
		u.Touch()
	})
}

// CommitNow runs a transaction at once. Then it moves life cycles on, publishes status and wakes watchers.
func (s *State) CommitNow(by sim.Identity, app *Application, change func()) {
	s.by = by
	change()
	if app != nil {
		s.touch(app)
	}
	for len(s.touched) > 0 {
		app := s.touched[0]
		s.touched = slices.Delete(s.touched, 0, 1)
		s.advance(app)
		s.publishApplication(app)
		app.Changed.Fire()
	}
	for _, storage := range s.touchedStorage {
		s.publishStorage(storage)
	}
	s.touchedStorage = s.touchedStorage[:0]
}

func (s *State) touch(app *Application) {
	if !slices.Contains(s.touched, app) {
		s.touched = append(s.touched, app)
	}
}

func (s *State) publish(fact sim.Fact) { s.world.Publish(s.by, fact) }

// DestroyModel removes every application, and then the model. Storage that is not released is destroyed.
func (s *State) DestroyModel(how Removal, release bool) {
	s.ReleasesStorage = !how.DestroyStorage && (s.ReleasesStorage || (release && s.Life == status.Alive))
	s.SetLife(status.Dying)
	how.DestroyStorage = !s.ReleasesStorage
	for _, name := range slices.Sorted(maps.Keys(s.Applications)) {
		s.RemoveApplication(s.Applications[name], how)
	}
	for _, v := range slices.Clone(s.Volumes) {
		if v.For == nil {
			s.RemoveVolume(v, s.ReleasesStorage)
		}
	}
	for _, storage := range s.AllStorage() {
		if how.DestroyStorage {
			s.DestroyStorage(storage)
		}
	}
}

// SetVersions records an upgrade's beginning or end. The workers render their objects for the model's version.
func (s *State) SetVersions(v status.Versions) {
	s.Versions = v
	s.publish(v)
	for _, name := range slices.Sorted(maps.Keys(s.Applications)) {
		s.touch(s.Applications[name])
	}
}

// SetControllerDown cuts the agents off from the controller, or lets them connect again.
func (s *State) SetControllerDown(down bool) {
	if s.ControllerDown = down; down {
		s.ControllerBoots++
	}
	for _, name := range slices.Sorted(maps.Keys(s.Applications)) {
		s.Applications[name].Intent.Fire()
	}
}

// SetLife moves the model itself on.
func (s *State) SetLife(life status.Life) {
	if s.Life != life {
		s.Life = life
		s.publish(status.Lifecycle{Life: life})
		s.Changed.Fire()
	}
}
