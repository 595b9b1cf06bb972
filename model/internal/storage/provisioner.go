// Package storage is Juju's storage provisioner. On Kubernetes it destroys storage, and moves volumes from one claim
// to another. Workload controllers make the other claims, and attaching and detaching change nothing in the cluster.
package storage

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/model/internal/broker"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// Provision is the model-wide worker. It keeps a record of every claim, and destroys dying storage.
func Provision(a *sim.Actor, b *broker.Broker) error {
	st := b.State
	var changed []sim.Key
	for _, claim := range b.Cache.List(kind.Claim) {
		changed = append(changed, sim.KeyOf(claim))
	}
	// perhapsGone spares a large model a look at every claim after each change.
	var perhapsGone []string
	for _, storage := range st.AllStorage() {
		perhapsGone = append(perhapsGone, storage.Name)
	}
	b.Subscribe(a, kind.Claim, func(c sim.Change) {
		if perhapsGone = append(perhapsGone, c.Object().GetName()); broker.IsStorage(c.Object()) {
			changed = append(changed, sim.KeyOf(c.Object()))
			a.Wake()
		}
	})
	for st.StorageChanged.Watch(a); ; a.Wait() {
		if len(changed) > 0 {
			st.Commit(a, nil, func() {
				for _, key := range changed {
					record(b, key)
				}
				changed = nil
			})
		}
		due := st.TakeDueStorage(perhapsGone)
		perhapsGone = nil
		for _, storage := range due {
			if err := follow(a, b, storage); err != nil {
				return err
			}
		}
	}
}

func record(b *broker.Broker, key sim.Key) {
	if claim, ok := b.Cache.Get(key).(*corev1.PersistentVolumeClaim); ok && broker.IsStorage(claim) && b.OwnerOf(claim) != nil {
		b.State.RecordClaim(b.OwnerOf(claim), broker.DescribeClaim(claim))
	}
}

// follow takes a storage instance's next step towards removal, if it has one to take.
func follow(a *sim.Actor, b *broker.Broker, storage *state.Storage) error {
	claim := sim.Lookup[*corev1.PersistentVolumeClaim](b.Cache, broker.Namespace, storage.Name)
	if claim == nil || claim.UID != storage.UID {
		b.State.Commit(a, nil, func() { b.State.RemoveStorage(storage) })
		return nil
	}
	// While an application's workload stands, its controller would only make the claim again.
	dyingApplication := storage.App.Life == status.Dying
	// An ownerless record's attachments are not its own.
	inUse := storage.Attached() && !storage.Ownerless
	if storage.Life != status.Dying || inUse || dyingApplication || claim.DeletionTimestamp != nil {
		return nil
	}
	// Nothing else would delete a retained volume, if the worker crashed once its claim had gone.
	if storage.Retained {
		if err := destroyVolume(a, storage, claim); err != nil {
			return err
		}
		return b.Delete(a, claim)
	}
	if err := b.Delete(a, claim); err != nil {
		return err
	}
	return destroyVolume(a, storage, claim)
}

func destroyVolume(a *sim.Actor, storage *state.Storage, claim *corev1.PersistentVolumeClaim) error {
	if claim.Spec.VolumeName == "" {
		return nil
	}
	if err := deleteVolume(a, claim.Spec.VolumeName); err != nil {
		return fmt.Errorf("deleting the volume of %s: %w", storage.ID, err)
	}
	return nil
}
