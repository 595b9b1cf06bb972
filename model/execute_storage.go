package model

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/model/internal/broker"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// This file holds the commands that remove, import and attach storage.

// detached returns the storage instance of an id, which is one or the other, unless a unit has it.
func (m *Model) detached(id string) (*state.Storage, *state.Volume, error) {
	attached := fmt.Errorf("storage %q is attached", id)
	for _, v := range m.state.Volumes {
		if v.ID == id && v.For != nil {
			return nil, nil, attached
		}
		if v.ID == id {
			return nil, v, nil
		}
	}
	for _, storage := range m.state.AllStorage() {
		if storage.ID == id && (storage.Attached() || isWanted(storage.App, storage.Ordinal)) {
			return nil, nil, attached
		}
		if storage.ID == id {
			return storage, nil, nil
		}
	}
	return nil, nil, fmt.Errorf("storage %q not found", id)
}

// isWanted reports whether a pod is about to mount an application's claim, which is as good as attached.
func isWanted(app *state.Application, ordinal int) bool {
	return app.Alive() && (ordinal == state.SharedClaim || ordinal < app.Scale)
}

func beingDestroyed(id string) error { return fmt.Errorf("storage %q is being removed", id) }

func (m *Model) planRemoveStorage(c Command) (func(), error) {
	st := m.state
	switch storage, v, err := m.detached(c.Target); {
	case err != nil:
		return nil, fmt.Errorf("cannot remove storage: %w", err)
	case v != nil && v.Life != status.Alive, v == nil && c.ReleaseStorage && storage.Life != status.Alive:
		return nil, beingDestroyed(c.Target)
	case v != nil:
		return func() { st.RemoveVolume(v, c.ReleaseStorage) }, nil
	case c.ReleaseStorage:
		return func() { st.ReleaseStorage(storage) }, nil
	default:
		return func() { st.DestroyStorageByUser(storage) }, nil
	}
}

func (m *Model) checkDestroyModel(c Command) error {
	st := m.state
	switch {
	case c.DestroyStorage && c.ReleaseStorage:
		return errors.New("--destroy-storage and --release-storage cannot both be specified")
	case c.DestroyStorage || c.ReleaseStorage || st.Life != status.Alive:
		return nil
	}
	remains := len(st.Storage)+len(st.Volumes) > 0
	// Juju has a unit's storage from the start, and the model only once there is a claim.
	for _, app := range st.Applications {
		remains = remains || (len(app.Units) > 0 && slices.ContainsFunc(slices.Collect(maps.Keys(app.Charm.Stores)), app.HasClaims))
	}
	if remains {
		return fmt.Errorf("the model %q has persistent storage remaining: give --destroy-storage or --release-storage", status.ModelName)
	}
	return nil
}

func (m *Model) planImport(c Command) (func(), error) {
	st := m.state
	volume := sim.Lookup[*corev1.PersistentVolume](m.world.Objects(), "", c.Target)
	known := slices.ContainsFunc(st.Volumes, func(v *state.Volume) bool { return v.Name == c.Target }) ||
		slices.ContainsFunc(st.AllStorage(), func(s *state.Storage) bool { return s.Volume == c.Target })
	switch {
	case !storagePattern.MatchString(c.Other + "/0"):
		return nil, fmt.Errorf("%q is not a valid storage name", c.Other)
	case volume == nil || kind.Terminating(volume):
		return nil, fmt.Errorf("persistent volume %q not found", c.Target)
	case known:
		return nil, fmt.Errorf("volume %q is storage of the model already", c.Target)
	case !c.Force && volume.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimRetain:
		return nil, fmt.Errorf(`importing volume %q with reclaim policy %q not supported (must be "Retain")`,
			c.Target, volume.Spec.PersistentVolumeReclaimPolicy)
	case !c.Force && volume.Spec.ClaimRef != nil:
		return nil, fmt.Errorf("importing volume %q already bound to a claim not supported", c.Target)
	}
	from, err := m.holderOf(volume)
	return func() { st.Import(c.Target, c.Other, from) }, err
}

// holderOf returns the claim that a forced import must delete, or nil.
func (m *Model) holderOf(volume *corev1.PersistentVolume) (*state.Place, error) {
	ref := volume.Spec.ClaimRef
	if ref == nil {
		return nil, nil
	}
	claim := sim.Lookup[*corev1.PersistentVolumeClaim](m.world.Objects(), ref.Namespace, ref.Name)
	if claim == nil || claim.UID != ref.UID {
		return nil, nil
	}
	owner, ordinal := broker.OwnerIn(m.state, claim), broker.DescribeClaim(claim).Ordinal
	switch {
	case owner == nil || !m.state.IsReleased(claim.UID):
		return nil, fmt.Errorf("volume %q is bound to the claim %s, which Juju has not released", volume.Name, claim.Name)
	case isWanted(owner, ordinal) || kind.Terminating(claim):
		return nil, fmt.Errorf("volume %q is bound to the claim %s, which is in use or being deleted", volume.Name, claim.Name)
	}
	return &state.Place{App: owner, Ordinal: ordinal, Claim: claim.Name, UID: claim.UID}, nil
}

// planAttach gives the storage that a command names to the unit of an ordinal, which it adds.
func (m *Model) planAttach(app *state.Application, ordinal int, c Command) (func(), error) {
	switch {
	case len(c.Attach) == 0:
		return func() {}, nil
	case c.Units != 1:
		return nil, errors.New("--attach-storage cannot be used with -n")
	case !app.Charm.Sidecar:
		return nil, errors.New("--attach-storage is not supported for podspec charms")
	}
	var changes []func()
	taken := map[string]bool{}
	for _, id := range c.Attach {
		store, _, _ := strings.Cut(id, "/")
		if !app.HasClaims(store) || taken[store] {
			return nil, fmt.Errorf("cannot attach %s: the unit has no free store %q on a volume", id, store)
		}
		taken[store] = true
		change, err := m.planMove(id, store, &state.Place{App: app, Ordinal: ordinal})
		if err != nil {
			return nil, fmt.Errorf("cannot attach %s: %w", id, err)
		}
		changes = append(changes, change)
	}
	return func() {
		for _, change := range changes {
			change()
		}
	}, nil
}

func (m *Model) planMove(id, store string, to *state.Place) (func(), error) {
	st := m.state
	switch storage, v, err := m.detached(id); {
	case err != nil:
		return nil, err
	case v != nil && v.Life != status.Alive, v == nil && (storage.Life != status.Alive || m.isGoing(storage)):
		return nil, beingDestroyed(id)
	case v == nil && storage.App == to.App && storage.Ordinal == to.Ordinal:
		return func() {}, nil // The unit gets its own claim back in any case.
	case v == nil && !storage.Bound:
		return nil, errors.New("it has no volume yet")
	case len(to.App.LeavingUnits()) > 0 || to.App.Expects(store, to.Ordinal) || m.hasClaim(to, store):
		return nil, errors.New("an earlier unit of that number is still leaving, or has left its own storage: remove that first")
	case v == nil:
		return func() { st.Assign(st.TakeVolume(storage), to) }, nil
	default:
		return func() { st.Assign(v, to) }, nil
	}
}

// isGoing reports whether someone has deleted a claim behind Juju's back.
func (m *Model) isGoing(storage *state.Storage) bool {
	claim := sim.Lookup[*corev1.PersistentVolumeClaim](m.world.Objects(), broker.Namespace, storage.Name)
	return claim == nil || claim.UID != storage.UID || kind.Terminating(claim)
}

func (m *Model) hasClaim(at *state.Place, store string) bool {
	return sim.Lookup[*corev1.PersistentVolumeClaim](m.world.Objects(), broker.Namespace, broker.ClaimName(at.App, store, at.Ordinal)) != nil
}
