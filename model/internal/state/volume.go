package state

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/model/status"
)

// Volume is a storage instance that has no claim of its own: it has been imported, or is on its way to another unit.
// It becomes a [Storage], with the same id, once it has one.
type Volume struct {
	ID, Store string
	// Name is that of the PersistentVolume.
	Name string
	// Life is Dying while it is destroyed, and Dead while it is released.
	Life status.Life
	// From is the claim that still has it, and For the one to make for it. Either may be nil.
	From, For *Place

	number int
}

// Place is the claim of one store of one pod.
type Place struct {
	App     *Application
	Ordinal int
	// Claim and UID are empty until there is one.
	Claim string
	UID   types.UID
}

// Import adds the record of a volume. from is a released claim that still has it, or nil.
func (s *State) Import(name, store string, from *Place) {
	v := &Volume{Store: store, Name: name, Life: status.Alive, From: from}
	v.ID, v.number = s.newStorageID(store)
	s.addVolume(v)
}

// TakeVolume has detached storage give up its claim, and keep its id and its data.
func (s *State) TakeVolume(storage *Storage) *Volume {
	from := &Place{App: storage.App, Ordinal: storage.Ordinal, Claim: storage.Name, UID: storage.UID}
	s.RemoveStorage(storage)
	s.touchedStorage = slices.DeleteFunc(s.touchedStorage, func(other *Storage) bool { return other == storage })
	v := &Volume{ID: storage.ID, Store: storage.Store, Name: storage.Volume, Life: status.Alive, From: from, number: storage.number}
	s.addVolume(v)
	return v
}

func (s *State) addVolume(v *Volume) {
	if v.From != nil {
		s.released[v.From.UID], s.moved[v.From.UID] = true, true
		v.From.App.moves = append(v.From.App.moves, v)
	}
	s.Volumes = append(s.Volumes, v)
	s.showVolume(v, status.Alive)
}

// Assign says which claim a volume is for. With nil, it is for none after all.
func (s *State) Assign(v *Volume, to *Place) {
	before := v.For
	v.For = to
	s.endMove(v, before)
	if to != nil {
		to.App.moves = append(to.App.moves, v)
	} else if s.Life != status.Alive {
		s.RemoveVolume(v, s.ReleasesStorage)
	}
	s.StorageChanged.Fire()
}

// Freed records that the claim which had a volume is gone.
func (s *State) Freed(v *Volume) {
	before := v.From
	v.From = nil
	s.endMove(v, before)
}

// endMove takes one of a volume's two entries from the application of a place, which may be nil.
func (s *State) endMove(v *Volume, at *Place) {
	if at != nil {
		i := slices.Index(at.App.moves, v)
		at.App.moves = slices.Delete(at.App.moves, i, i+1)
		s.touch(at.App)
	}
}

// RemoveVolume has a volume destroyed, or only released. The first of these holds.
func (s *State) RemoveVolume(v *Volume, release bool) {
	if v.Life != status.Alive {
		return
	}
	v.Life = status.Dying
	if release {
		v.Life = status.Dead
	}
	s.showVolume(v, status.Dying)
}

// ForgetVolume drops the record of a volume that has been destroyed, released or lost.
func (s *State) ForgetVolume(v *Volume) {
	if v.Life != status.Removed {
		s.dropVolume(v)
		s.showVolume(v, status.Removed)
	}
}

func (s *State) dropVolume(v *Volume) {
	s.Freed(v)
	s.endMove(v, v.For)
	v.Life, v.For = status.Removed, nil
	s.Volumes = slices.DeleteFunc(s.Volumes, func(other *Volume) bool { return other == v })
	s.StorageChanged.Fire()
}

// Expects reports whether a volume is on its way to a store of the application's pod of an ordinal.
func (app *Application) Expects(store string, ordinal int) bool {
	return slices.ContainsFunc(app.moves, func(v *Volume) bool {
		return v.Store == store && v.For != nil && v.For.App == app && v.For.Ordinal == ordinal
	})
}

// volumeFor returns the volume that a new claim was made for, or nil.
func (s *State) volumeFor(app *Application, claim Claim) *Volume {
	for _, v := range app.moves {
		if v.For != nil && v.For.App == app && v.Name == claim.Volume {
			return v
		}
	}
	return nil
}

func (s *State) showVolume(v *Volume, life status.Life) {
	s.publish(v.shownAs(life))
	s.StorageChanged.Fire()
}

func (v *Volume) shownAs(life status.Life) status.Storage {
	return status.Storage{ID: v.ID, Life: life, Status: status.Detached, ProviderID: v.Name, Volume: v.Name, Pool: defaultPool}
}
