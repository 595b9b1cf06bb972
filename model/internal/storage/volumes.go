package storage

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/model/internal/broker"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/internal/worker"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// mover takes the steps of one volume that has no claim of its own. Each can be taken again after a crash.
type mover struct {
	*state.Volume
	actor  *sim.Actor
	broker *broker.Broker
}

// Move is the worker for volumes that are imported, or on their way to another unit.
func Move(a *sim.Actor, b *broker.Broker) error {
	st := b.State
	// parked holds the volumes that wait for a command, and so need no second look.
	parked := map[*state.Volume]bool{}
	for st.StorageChanged.Watch(a); ; {
		busy := false
		for _, v := range slices.Clone(st.Volumes) {
			if parked[v] && v.Life == status.Alive && v.For == nil {
				continue
			}
			done, err := mover{v, a, b}.step()
			if err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) && !apierrors.IsAlreadyExists(err) {
				return fmt.Errorf("moving %s: %w", v.ID, err)
			}
			parked[v], busy = done, busy || !done
		}
		if busy {
			a.WaitAtMost(worker.RestartDelay)
		} else {
			a.Wait()
		}
	}
}

// step reports whether there is nothing more to do for now.
func (m mover) step() (done bool, err error) {
	st := m.broker.State
	volume, err := readVolume(m.actor, m.Name)
	switch {
	case err != nil || m.Life == status.Removed:
		return false, err
	case m.From != nil:
		return false, m.free(volume)
	case volume == nil || kind.Terminating(volume):
		st.Commit(m.actor, nil, func() { st.ForgetVolume(m.Volume) })
		return true, nil
	}
	holder, err := m.holderOf(volume)
	switch {
	case err != nil:
		return false, err
	case holder != nil && m.For != nil && holder.Name == m.claimName():
		// A claim that Juju made takes over the record. One that got there first has a record of its own.
		if storage := st.Storage[holder.UID]; storage != nil {
			st.Commit(m.actor, nil, func() {
				storage.Retained = true
				st.ForgetVolume(m.Volume)
			})
		}
		return false, nil
	case holder != nil:
		worker.Logf(m.actor, sim.Warning, "", "%s is lost: the claim %s has taken its volume", m.ID, holder.Name)
		st.Commit(m.actor, nil, func() { st.ForgetVolume(m.Volume) })
		return true, nil
	case m.Life == status.Dying:
		return false, deleteVolume(m.actor, m.Name)
	}
	life := m.Life
	if err := m.reserve(volume); err != nil || m.Life != life {
		return false, err
	}
	if m.Life == status.Dead {
		st.Commit(m.actor, nil, func() { st.ForgetVolume(m.Volume) })
		return true, nil
	}
	if m.For == nil {
		return true, nil
	}
	return false, m.claim(volume)
}

// free deletes the claim that has the volume, once the volume is sure to outlast it. volume may be nil.
func (m mover) free(volume *corev1.PersistentVolume) error {
	from, st := m.From, m.broker.State
	if err := retain(m.actor, volume); err != nil {
		return err
	}
	claim, err := readClaim(m.actor, broker.Namespace, from.Claim)
	switch {
	case err != nil:
		return err
	case claim == nil || claim.UID != from.UID:
		st.Commit(m.actor, nil, func() { st.Freed(m.Volume) })
		m.actor.Wake()
	case !kind.Terminating(claim):
		return m.broker.Delete(m.actor, claim)
	}
	return nil
}

// holderOf returns the claim that a volume is bound to, or nil.
func (m mover) holderOf(volume *corev1.PersistentVolume) (*corev1.PersistentVolumeClaim, error) {
	ref := volume.Spec.ClaimRef
	if ref == nil || ref.UID == "" {
		return nil, nil
	}
	claim, err := readClaim(m.actor, ref.Namespace, ref.Name)
	if claim == nil || claim.UID != ref.UID {
		return nil, err
	}
	return claim, nil
}

func (m mover) claimName() string { return broker.ClaimName(m.For.App, m.Store, m.For.Ordinal) }

// reserve keeps the volume for a claim of one name. A free volume would go to the next claim of its class, whoever's.
func (m mover) reserve(volume *corev1.PersistentVolume) error {
	want := &corev1.ObjectReference{Namespace: broker.Namespace, Name: "imported-by-juju"}
	switch {
	case m.For != nil:
		want.Name = m.claimName()
	case m.Life == status.Dead:
		want = nil // It can then be imported again.
	}
	if ptr.Equal(volume.Spec.ClaimRef, want) {
		return nil
	}
	volume.Spec.ClaimRef, volume.Spec.PersistentVolumeReclaimPolicy = want, corev1.PersistentVolumeReclaimRetain
	_, err := m.actor.Client().CoreV1().PersistentVolumes().Update(context.Background(), volume, metav1.UpdateOptions{})
	return err
}

// claim makes the claim before the StatefulSet controller would make an empty one.
func (m mover) claim(volume *corev1.PersistentVolume) error {
	if volume.Spec.ClaimRef.Name != m.claimName() {
		return nil // It was given to a unit while it was being reserved.
	}
	to, st := m.For, m.broker.State
	existing, err := readClaim(m.actor, broker.Namespace, m.claimName())
	switch {
	case err != nil || m.For != to:
		return err
	case existing == nil:
		claim := m.broker.Maker(to.App, state.Workload).UnitClaim(m.Store, to.Ordinal, 0)
		claim.Spec.VolumeName, claim.Spec.StorageClassName = volume.Name, &volume.Spec.StorageClassName
		claim.Spec.AccessModes, claim.Spec.Resources.Requests = volume.Spec.AccessModes, volume.Spec.Capacity
		_, err = m.actor.Client().CoreV1().PersistentVolumeClaims(broker.Namespace).Create(context.Background(), claim, metav1.CreateOptions{})
	case existing.Spec.VolumeName != "" && existing.Spec.VolumeName != volume.Name:
		worker.Logf(m.actor, sim.Warning, to.App.Name, "cannot attach %s: the claim %s has another volume", m.ID, existing.Name)
		st.Commit(m.actor, nil, func() { st.Assign(m.Volume, nil) })
	}
	return err
}

// RetainAll has the volumes of the model's storage outlast their claims, which go with the namespace.
func RetainAll(a *sim.Actor, b *broker.Broker) error {
	for _, storage := range b.State.AllStorage() {
		if storage.Volume == "" {
			continue
		}
		volume, err := readVolume(a, storage.Volume)
		if err == nil {
			err = retain(a, volume)
		}
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("releasing %s: %w", storage.ID, err)
		}
	}
	return nil
}

// retain takes a volume that may be nil.
func retain(a *sim.Actor, volume *corev1.PersistentVolume) error {
	if volume == nil || volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain {
		return nil
	}
	patch := []byte(`{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}`)
	_, err := a.Client().CoreV1().PersistentVolumes().Patch(context.Background(), volume.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

// deleteVolume needs no precondition: a volume is named after its first claim's UID, or by the user.
func deleteVolume(a *sim.Actor, name string) error {
	err := a.Client().CoreV1().PersistentVolumes().Delete(context.Background(), name, metav1.DeleteOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func readVolume(a *sim.Actor, name string) (*corev1.PersistentVolume, error) {
	return orNil(a.Client().CoreV1().PersistentVolumes().Get(context.Background(), name, metav1.GetOptions{}))
}

func readClaim(a *sim.Actor, namespace, name string) (*corev1.PersistentVolumeClaim, error) {
	return orNil(a.Client().CoreV1().PersistentVolumeClaims(namespace).Get(context.Background(), name, metav1.GetOptions{}))
}

// orNil turns an object that is not found into nil.
func orNil[T corev1.PersistentVolume | corev1.PersistentVolumeClaim](o *T, err error) (*T, error) {
	switch {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return o, nil
}
