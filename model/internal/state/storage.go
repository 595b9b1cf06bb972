package state

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/status"
)

// Storage is a storage instance: Juju's record of one claim.
type Storage struct {
	ID string
	// App is the application that the claim was made for, which may since have been removed.
	App  *Application
	Life status.Life
	Claim
	// Ownerless is set when the unit that the storage was made for is gone for good.
	Ownerless bool
	// Retained says that its volume is not deleted with its claim.
	Retained bool

	number      int
	attachments map[*Attachment]bool
	shown       status.Storage
}

// Claim is what the cluster says of a storage instance.
type Claim struct {
	UID         types.UID
	Name, Store string
	// Ordinal is that of the pod that the claim is for, or SharedClaim.
	Ordinal int
	Volume  string
	Bound   bool
	SizeMiB int64
}

// SharedClaim is the ordinal of a claim that all of an application's pods mount.
const SharedClaim = -1

const defaultPool = "kubernetes"

// Location returns where one of a charm's stores is mounted.
func Location(c *charm.Charm, store string) string {
	return cmp.Or(c.Stores[store].Location, "/var/lib/juju/storage/"+store+"/0")
}

// Attachment is a unit's use of a storage instance. It goes from dying straight to removed.
type Attachment struct {
	Unit    *Unit
	Storage *Storage
	Life    status.Life
}

func (a *Attachment) dying() bool { return a.Life == status.Dying }

// Attached reports whether any unit uses the storage.
func (s *Storage) Attached() bool { return len(s.attachments) > 0 }

// firstUser returns the unit of the lowest number that an attached storage instance is attached to.
func (s *Storage) firstUser() (first *Unit) {
	for a := range s.attachments {
		if first == nil || cmp.Or(cmp.Compare(a.Unit.Number, first.Number), cmp.Compare(a.Unit.App.Name, first.App.Name)) < 0 {
			first = a.Unit
		}
	}
	return first
}

// AllStorage returns every storage instance, oldest first.
func (s *State) AllStorage() []*Storage { return slices.SortedFunc(maps.Values(s.Storage), byAge) }

// HasDyingStorage reports whether any storage instance is still to be destroyed.
func (s *State) HasDyingStorage() bool {
	for _, storage := range s.Storage {
		if storage.Life == status.Dying {
			return true
		}
	}
	return false
}

// HasStore reports whether the application was deployed with one of its charm's stores.
func (app *Application) HasStore(name string) bool {
	declared, exists := app.Charm.Stores[name]
	directive, asked := app.Directives[name]
	return exists && (asked || !declared.Optional) && (directive.Count == nil || *directive.Count > 0)
}

// HasClaims is [Application.HasStore] for a store that outlasts its pod.
func (app *Application) HasClaims(store string) bool {
	pool := app.Directives[store].Pool
	return app.HasStore(store) && pool != "rootfs" && pool != "tmpfs"
}

// wakeStorage has the storage provisioner look at those of some instances that are dying.
func (s *State) wakeStorage(instances ...*Storage) {
	for _, storage := range instances {
		if storage.Life == status.Dying {
			s.dueStorage = append(s.dueStorage, storage)
		}
	}
	s.StorageChanged.Fire()
}

// TakeDueStorage returns the dying storage that may have become free to go since the last call, and that of the
// named claims, oldest first.
func (s *State) TakeDueStorage(claims []string) []*Storage {
	found := slices.DeleteFunc(s.dueStorage, func(storage *Storage) bool { return storage.Life == status.Removed })
	s.dueStorage = nil
	for _, name := range claims {
		found = append(found, s.storageByClaim[name]...)
	}
	slices.SortFunc(found, byAge)
	return slices.Compact(found)
}

func byAge(a, b *Storage) int { return cmp.Compare(a.number, b.number) }

// RecordClaim adds or updates the record of a claim, unless Juju has let go of it.
func (s *State) RecordClaim(app *Application, claim Claim) {
	if s.released[claim.UID] {
		return
	}
	storage := s.Storage[claim.UID]
	if storage == nil {
		storage = s.addStorage(app, claim)
	}
	storage.Claim = claim
	s.touchedStorage = append(s.touchedStorage, storage)
}

func (s *State) addStorage(app *Application, claim Claim) *Storage {
	storage := &Storage{App: app, Life: status.Alive, attachments: map[*Attachment]bool{}}
	if v := s.volumeFor(app, claim); v != nil {
		storage.ID, storage.number, storage.Retained = v.ID, v.number, true
		s.dropVolume(v)
	} else {
		storage.ID, storage.number = s.newStorageID(claim.Store)
	}
	i, _ := slices.BinarySearchFunc(app.Storage, storage, byAge)
	s.Storage[claim.UID], app.Storage = storage, slices.Insert(app.Storage, i, storage)
	s.storageByClaim[claim.Name] = append(s.storageByClaim[claim.Name], storage)
	// The StatefulSet controller can make a claim after its application was told to destroy them all.
	if app.destroyStorage || s.destroysStorage() {
		s.DestroyStorage(storage)
	}
	return storage
}

func (s *State) destroysStorage() bool { return s.Life != status.Alive && !s.ReleasesStorage }

func (s *State) newStorageID(store string) (id string, number int) {
	s.storageCount++
	return store + "/" + strconv.Itoa(s.storageCount-1), s.storageCount - 1
}

// ReleaseStorage forgets a claim, which stays in the cluster.
func (s *State) ReleaseStorage(storage *Storage) {
	s.released[storage.UID] = true
	s.RemoveStorage(storage)
}

// DestroyStorage has a claim and its volume deleted once they are detached.
func (s *State) DestroyStorage(storage *Storage) {
	if storage.Life == status.Alive {
		storage.Life = status.Dying
		s.touchedStorage = append(s.touchedStorage, storage)
		s.wakeStorage(storage)
	}
}

// DestroyStorageByUser is [State.DestroyStorage] for remove-storage: no pod is made for the claim until it has gone.
func (s *State) DestroyStorageByUser(storage *Storage) {
	storage.App.removedStorage = append(storage.App.removedStorage, storage)
	s.DestroyStorage(storage)
}

// RemoveStorage drops the record of a claim that is gone.
func (s *State) RemoveStorage(storage *Storage) {
	app := storage.App
	storage.Life = status.Removed
	delete(s.Storage, storage.UID)
	isIt := func(other *Storage) bool { return other == storage }
	i, found := slices.BinarySearchFunc(app.Storage, storage, byAge)
	if found {
		app.Storage = slices.Delete(app.Storage, i, i+1)
	}
	app.removedStorage = slices.DeleteFunc(app.removedStorage, isIt)
	if s.storageByClaim[storage.Name] = slices.DeleteFunc(s.storageByClaim[storage.Name], isIt); len(s.storageByClaim[storage.Name]) == 0 {
		delete(s.storageByClaim, storage.Name)
	}
	for attachment := range storage.attachments { // The order cannot show: watchers only note which units changed.
		if attachment.Unit.App == app {
			attachment.Unit.drop(attachment)
		}
	}
	s.touchedStorage = append(s.touchedStorage, storage)
	s.touch(app)
	s.StorageChanged.Fire()
}

// Uses reports whether the unit has the claim attached.
func (u *Unit) Uses(claim types.UID) bool {
	return slices.ContainsFunc(u.Attachments, func(a *Attachment) bool { return a.Storage.UID == claim })
}

// IsReleased reports whether Juju has been told to forget a claim.
func (s *State) IsReleased(claim types.UID) bool { return s.released[claim] }

// IsMoved reports whether a claim's volume has been taken away from it.
func (s *State) IsMoved(claim types.UID) bool { return s.moved[claim] }

// Attach records that a unit's pod mounts a claim of some application's, even one that was released. Doing so again
// changes nothing.
func (s *State) Attach(u *Unit, owner *Application, claim Claim) {
	delete(s.released, claim.UID)
	s.RecordClaim(owner, claim)
	if storage := s.Storage[claim.UID]; u.Alive() && !u.Uses(storage.UID) {
		attachment := &Attachment{Unit: u, Storage: storage, Life: status.Alive}
		u.Attachments, storage.attachments[attachment] = append(u.Attachments, attachment), true
		u.Touch()
		if u.App.Charm.RunsCode() {
			u.Changed.Fire()
		}
		s.touchedStorage = append(s.touchedStorage, storage)
	}
}

// RemoveAttachment detaches storage from a unit. The claim stays.
func (s *State) RemoveAttachment(a *Attachment) {
	if a.Life == status.Removed {
		return
	}
	a.Life = status.Removed
	a.Unit.drop(a)
	delete(a.Storage.attachments, a)
	s.touchedStorage = append(s.touchedStorage, a.Storage)
	s.wakeStorage(a.Storage)
}

func (u *Unit) drop(a *Attachment) {
	u.Attachments = slices.DeleteFunc(slices.Clone(u.Attachments), func(other *Attachment) bool { return other == a })
	u.Touch()
}

// UsableOrdinals returns how many of the wanted pods can run without mounting a claim that the user has removed,
// or one that is still to be made for a volume.
func (app *Application) UsableOrdinals(wanted int) int {
	for _, storage := range app.removedStorage {
		if storage.Ordinal != SharedClaim {
			wanted = min(wanted, storage.Ordinal)
		}
	}
	for _, v := range app.moves {
		if v.For != nil && v.For.App == app {
			wanted = min(wanted, v.For.Ordinal)
		}
		if v.From != nil && v.From.App == app && v.From.Ordinal != SharedClaim {
			wanted = min(wanted, v.From.Ordinal)
		}
	}
	return wanted
}
