package controllers

import (
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

var garbageCollector = controller{
	name:     "garbage-collector",
	sync:     collect,
	concerns: func(o kind.Object) bool { return kind.Terminating(o) || len(o.GetOwnerReferences()) > 0 },
	watch: func(v *view, q *queue) {
		v.Subscribe(nil, func(c sim.Change) {
			if movesDeletionOn(c) {
				q.addEach(v.dependents(c.Object()))
			}
			if c.Op == sim.Added && c.Kind == kind.Definition {
				q.addAll() // Owners of this kind can now be shown to be gone.
			}
			if c.Old == nil {
				return
			}
			for _, ref := range c.Old.GetOwnerReferences() {
				if owner := v.ownerOf(c.Old, ref); owner != nil && kind.Terminating(owner) {
					q.addObject(owner)
				}
			}
		})
	},
}

// movesDeletionOn reports whether a change matters to the object's dependents. Its status, which changes as each of
// them goes, does not.
func movesDeletionOn(c sim.Change) bool {
	switch {
	case c.New == nil:
		return true
	case !kind.Terminating(c.New):
		return false
	}
	return c.Old == nil || !kind.Terminating(c.Old) || !slices.Equal(c.Old.GetFinalizers(), c.New.GetFinalizers())
}

func collect(s session, o kind.Object) error {
	switch {
	case awaits(o, metav1.FinalizerOrphanDependents):
		return orphanDependents(s, o)
	case awaits(o, metav1.FinalizerDeleteDependents):
		if s.blockersByOwner.Count(string(o.GetUID())) > 0 {
			return nil
		}
		return s.removeFinalizer(o, metav1.FinalizerDeleteDependents)
	case kind.Terminating(o):
		return nil
	}

	refs := o.GetOwnerReferences()
	// An owner of a kind that is not served cannot be shown to be gone.
	lost := func(ref metav1.OwnerReference) bool {
		owner := s.ownerOf(o, ref)
		if owner == nil {
			return s.ownerKind(ref) != nil
		}
		return awaits(owner, metav1.FinalizerDeleteDependents)
	}
	switch {
	case !slices.ContainsFunc(refs, lost):
		return nil
	case slices.ContainsFunc(refs, func(ref metav1.OwnerReference) bool { return lost(ref) && s.onlyUnseen(o, ref) }):
		return errOwnerUnseen
	case slices.ContainsFunc(refs, func(ref metav1.OwnerReference) bool { return !lost(ref) }):
		return s.disown(o, lost)
	}
	awaited := slices.ContainsFunc(refs, func(ref metav1.OwnerReference) bool { return s.ownerOf(o, ref) != nil })
	if awaited && s.byOwner.Count(string(o.GetUID())) > 0 {
		return s.deleteWith(o, new(metav1.DeletePropagationForeground))
	}
	return s.delete(o)
}

func awaits(o kind.Object, finalizer string) bool {
	return kind.Terminating(o) && slices.Contains(o.GetFinalizers(), finalizer)
}

// blockedOwners returns the owners whose deletion in the foreground must wait for an object.
func blockedOwners(o kind.Object) (uids []string) {
	for _, ref := range o.GetOwnerReferences() {
		if ref.BlockOwnerDeletion != nil && *ref.BlockOwnerDeletion {
			uids = append(uids, string(ref.UID))
		}
	}
	return uids
}

func orphanDependents(s session, owner kind.Object) error {
	for _, dependent := range s.dependents(owner) {
		if err := s.disown(dependent, func(ref metav1.OwnerReference) bool { return ref.UID == owner.GetUID() }); err != nil {
			return err
		}
	}
	return s.removeFinalizer(owner, metav1.FinalizerOrphanDependents)
}

var errOwnerUnseen = errors.New("an owner's event has yet to arrive")

// onlyUnseen reports whether an owner that is missing from the view is there all the same. A real
// server sends each kind's events apart, so an object's can come before its owner's.
func (s session) onlyUnseen(o kind.Object, ref metav1.OwnerReference) bool {
	server, isReal := s.World().Backend().(sim.RealBackend)
	if !isReal || s.ownerOf(o, ref) != nil {
		return false
	}
	found, err := server.Do(sim.Request{Verb: sim.VerbGet, Kind: s.ownerKind(ref), Namespace: o.GetNamespace(), Name: ref.Name})
	return (err == nil && found.Object.GetUID() == ref.UID) || (err != nil && !apierrors.IsNotFound(err))
}
