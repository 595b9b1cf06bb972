package juju

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// storageWishes is the part of the ledger that says what is to become of claims and volumes.
type storageWishes struct {
	storageDestroyed map[*judge.Owner]bool
	// destroysStorage and releasesStorage say how the model is being destroyed.
	destroysStorage, releasesStorage bool
	// claimsRemoved holds the claims to delete. Those that are also in claimsEmptied go only to give up their volume.
	claimsRemoved, claimsEmptied map[types.UID]bool
	// claimsReleased holds those that Juju is to forget and leave.
	claimsReleased map[types.UID]bool
	// volumesKept holds, by name, the volumes whose data is to outlast their claim, and volumesDestroyed those to delete.
	volumesKept      map[string]*attachment
	volumesDestroyed map[string]bool
	// volumesGiven holds each application that a volume has been attached to, oldest first. A late claim outlasts the wish.
	volumesGiven map[string][]recipient
}

// recipient is an application that was given a volume by the command with this Seq.
type recipient struct {
	owner *judge.Owner
	since int
}

// attachment says which unit is still to get a volume. Its app is nil if none is.
type attachment struct {
	app     *application
	ordinal int
	// contested says that an earlier unit had the number, so that its claim may yet turn up and have the name.
	contested bool
}

func newStorageWishes() storageWishes {
	return storageWishes{
		storageDestroyed: map[*judge.Owner]bool{}, claimsRemoved: map[types.UID]bool{}, claimsEmptied: map[types.UID]bool{},
		claimsReleased: map[types.UID]bool{}, volumesKept: map[string]*attachment{}, volumesDestroyed: map[string]bool{},
		volumesGiven: map[string][]recipient{},
	}
}

func (l *ledger) storageByID(id string) status.Storage {
	all := l.status.Storage()
	if i := slices.IndexFunc(all, func(s status.Storage) bool { return s.ID == id }); i >= 0 {
		return all[i]
	}
	return status.Storage{}
}

// claimOf returns nil for a record that has only a volume, or whose claim is gone.
func (l *ledger) claimOf(record status.Storage) *corev1.PersistentVolumeClaim {
	claim := sim.Lookup[*corev1.PersistentVolumeClaim](l.Objects, status.ModelName, record.Claim)
	if claim == nil || string(claim.UID) != record.ProviderID {
		return nil
	}
	return claim
}

func (l *ledger) removeStorage(record status.Storage, release bool) {
	switch {
	case record.Claim == "" && !release:
		delete(l.volumesKept, record.ProviderID)
		l.volumesDestroyed[record.ProviderID] = true
	case record.Claim == "":
	case release:
		l.claimsReleased[types.UID(record.ProviderID)] = true
	default:
		l.claimsRemoved[types.UID(record.ProviderID)] = true
	}
}

func (l *ledger) destroyModelStorage(c model.Command) {
	l.releasesStorage = !c.DestroyStorage && (l.releasesStorage || (c.ReleaseStorage && !l.destroyed))
	l.destroysStorage = !l.releasesStorage
	for _, record := range l.status.Storage() {
		switch claim := l.claimOf(record); {
		case record.Claim == "" && l.destroysStorage && record.Life == status.Alive:
			l.removeStorage(record, false)
		case record.Claim != "" && l.destroysStorage && l.destroyed:
			delete(l.volumesKept, record.Volume) // The user takes back an earlier --release-storage.
		case claim == nil || l.destroyed || l.destroysStorage || kind.Terminating(claim):
		case record.Life == status.Alive && record.Status != status.Pending:
			l.volumesKept[claim.Spec.VolumeName] = &attachment{}
		}
	}
}

func (l *ledger) importVolume(name string) {
	l.volumesKept[name] = &attachment{}
	if ref := sim.Lookup[*corev1.PersistentVolume](l.Objects, "", name).Spec.ClaimRef; ref != nil {
		l.claimsRemoved[ref.UID], l.claimsEmptied[ref.UID] = true, true
	}
}

// attach records that the unit of an ordinal, which a command adds, is to get some storage.
func (l *ledger) attach(app *application, ordinal int, ids []string, seq int) {
	for _, id := range ids {
		record := l.storageByID(id)
		volume := record.ProviderID
		if claim := l.claimOf(record); claim != nil {
			if _, at, _ := kind.CutOrdinal(claim.Name); at == ordinal && applicationOf(claim) == app.Name && l.MadeFor(claim) == app.Owner &&
				l.OwnerOf(claim) == app.Owner {
				continue // It is that unit's own.
			}
			volume, l.claimsRemoved[claim.UID], l.claimsEmptied[claim.UID] = claim.Spec.VolumeName, true, true
		} else if l.volumesKept[volume] == nil {
			continue // Someone has taken it since it was imported.
		}
		l.volumesKept[volume] = &attachment{app: app, ordinal: ordinal, contested: ordinal < app.mostUnits}
		l.volumesGiven[volume] = append(l.volumesGiven[volume], recipient{app.Owner, seq})
	}
}

// claimChanged ends the promise about a volume when the user takes it over, or asks for its claim to go.
func (l *ledger) claimChanged(c sim.Change, by sim.Identity) {
	claim := c.Object().(*corev1.PersistentVolumeClaim)
	switch {
	case c.Op == sim.Added && by.Role == sim.Subject:
		l.assignToRecipient(claim, c.SentAfter)
	case c.BeginsDeletion() && l.volumesKept[claim.Spec.VolumeName] != nil && (by.Role == sim.User || l.isDoomed(claim)):
		delete(l.volumesKept, claim.Spec.VolumeName)
	}
}

// assignToRecipient goes by the volume, not the name: the application may have been removed, and its name used again.
func (l *ledger) assignToRecipient(claim *corev1.PersistentVolumeClaim, sentAfter int) {
	for _, r := range slices.Backward(l.volumesGiven[claim.Spec.VolumeName]) {
		if r.since <= sentAfter {
			l.Assign(claim, r.owner)
			return
		}
	}
}

// volumeChanged ends the promise about a volume that the user meddles with, or that a stranger's claim has got first.
func (l *ledger) volumeChanged(c sim.Change, by sim.Identity) {
	volume := c.Object().(*corev1.PersistentVolume)
	old, _ := c.Old.(*corev1.PersistentVolume)
	taken := old != nil && old.Spec.ClaimRef == nil && volume.Spec.ClaimRef != nil && by.Role == sim.Cluster
	if by.Role == sim.User || taken {
		delete(l.volumesKept, volume.Name)
		delete(l.volumesDestroyed, volume.Name)
	}
}

// isDoomed reports whether the user has asked for a claim's data to go.
func (l *ledger) isDoomed(claim *corev1.PersistentVolumeClaim) bool {
	return !l.claimsEmptied[claim.UID] && l.ToDelete(cmp.Or(l.OwnerOf(claim), l.MadeFor(claim)), claim)
}

// storeOf returns the store that a claim of Juju's is for.
func storeOf(claim *corev1.PersistentVolumeClaim) string { return claim.Labels["storage.juju.is/name"] }
