package broker

import (
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// Delete deletes this very object, in the foreground as Juju does. It is no error if it has gone.
func (b *Broker) Delete(a *sim.Actor, o kind.Object) error {
	r := sim.Deletion(o)
	r.Delete.PropagationPolicy = new(metav1.DeletePropagationForeground)
	_, err := send(a, r)
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return fmt.Errorf("deleting %s: %w", sim.KeyOf(o), err)
	}
	return nil
}

// IsStorage reports whether an object is the claim of a store. Only the storage provisioner deletes those.
func IsStorage(o kind.Object) bool { return kind.Of(o) == kind.Claim && PartOf(o) == state.Workload }

// removable reports whether it is for Juju to delete an object now. A workload's pods go with it.
func removable(o kind.Object) bool {
	return o.GetDeletionTimestamp() == nil && !IsStorage(o) && metav1.GetControllerOfNoCopy(o) == nil
}

// deleteAll returns ErrPending until the part has nothing left but storage.
func (s *Session) deleteAll() error {
	left, err := s.readUnseen()
	if err != nil || (len(left) == 0 && s.inventory.empty()) {
		return err
	}
	left = append(left, s.inventory.sorted(func(o kind.Object) bool { return removable(o) || kind.Of(o).IsCustom() })...)
	if err := s.deleteEach(s.Actor, left); err != nil {
		return err
	}
	return ErrPending
}

// readUnseen returns the part's objects, storage aside, that a cache which is behind does not have yet.
func (s *Session) readUnseen() (objects []kind.Object, err error) {
	for _, key := range slices.SortedFunc(maps.Keys(s.inventory.unseen), sim.Key.Compare) {
		live, err := s.Read(key.Kind, key.Name)
		if err != nil {
			return nil, err
		}
		if live != nil && s.owns(live) && !IsStorage(live) {
			objects = append(objects, live)
		}
	}
	return objects, nil
}

// deleteEach leaves claims until last, since a StatefulSet would make them again. It leaves definitions
// for a later call while there are custom resources, whose deletion could not end without them.
func (b *Broker) deleteEach(a *sim.Actor, objects []kind.Object) error {
	definitionsWait := slices.ContainsFunc(objects, func(o kind.Object) bool { return kind.Of(o).IsCustom() })
	for _, claims := range []bool{false, true} {
		for _, o := range objects {
			if removable(o) && (kind.Of(o) == kind.Claim) == claims && (kind.Of(o) != kind.Definition || !definitionsWait) {
				if err := b.Delete(a, o); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
