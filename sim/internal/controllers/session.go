package controllers

import (
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// session is what one sync works with. Objects passed to its writes must be the caller's own copies.
type session struct {
	*sim.Actor
	*view
	queue *queue
}

func (s session) create(o kind.Object) error {
	_, err := write(s, sim.VerbCreate, o)
	return err
}

// write returns the object as it was stored.
func write[T kind.Object](s session, verb sim.Verb, o T) (T, error) {
	response, err := s.Do(sim.Write(verb, o))
	stored, _ := response.Object.(T)
	return stored, err
}

func (s session) update(o kind.Object) error { return s.updatePart(o, "") }

func (s session) updateStatus(o kind.Object) error { return s.updatePart(o, "status") }

func (s session) updatePart(o kind.Object, subresource string) error {
	r := sim.Write(sim.VerbUpdate, o)
	r.Subresource = subresource
	_, err := s.Do(r)
	return err
}

// delete names a policy, since some kinds orphan their dependents by default. One that the object's finalizers ask for stands.
func (s session) delete(o kind.Object) error {
	if finalizers := o.GetFinalizers(); slices.Contains(finalizers, metav1.FinalizerOrphanDependents) || slices.Contains(finalizers, metav1.FinalizerDeleteDependents) {
		return s.deleteWith(o, nil)
	}
	return s.deleteWith(o, new(metav1.DeletePropagationBackground))
}

func (s session) deleteWith(o kind.Object, policy *metav1.DeletionPropagation) error {
	r := sim.Deletion(o)
	r.Delete.PropagationPolicy = policy
	if _, err := s.Do(r); err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

func (s session) removeFinalizer(o kind.Object, finalizer string) error {
	o = kind.ShallowCopy(o)
	o.SetFinalizers(slices.DeleteFunc(slices.Clone(o.GetFinalizers()), func(f string) bool { return f == finalizer }))
	return s.update(o)
}

func (s session) disown(o kind.Object, drop func(metav1.OwnerReference) bool) error {
	o = kind.ShallowCopy(o)
	o.SetOwnerReferences(slices.DeleteFunc(slices.Clone(o.GetOwnerReferences()), drop))
	return s.update(o)
}

// reached reports whether a time has come, and otherwise has the object synced again when it does.
func (s session) reached(at time.Time, o kind.Object) bool {
	left := at.Sub(s.World().Time())
	if left > 0 {
		s.queue.addAfter(sim.KeyOf(o), left)
	}
	return left <= 0
}

func controlledBy(owner kind.Object) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, kind.Of(owner).GroupVersionKind)}
}

// storedSelector does not check the labels again, as the server has.
func storedSelector(s *metav1.LabelSelector) (labels.Selector, error) {
	if s != nil && len(s.MatchExpressions) == 0 {
		return labels.ValidatedSetSelector(s.MatchLabels), nil
	}
	return metav1.LabelSelectorAsSelector(s)
}

// claim returns the objects of type T that a workload controls. First it releases those that its
// selector no longer matches, and adopts the orphans that it does, if they also fit.
func claim[T kind.Object](s session, owner kind.Object, by *metav1.LabelSelector, fits func(T) bool) ([]T, error) {
	belongs, err := membership(by, fits)
	if err != nil {
		return nil, err
	}
	if kind.Terminating(owner) {
		return controlled[T](s.view, owner), nil
	}
	for _, o := range controlled[T](s.view, owner) {
		if !belongs(o) {
			if err := s.release(o, owner); err != nil {
				return nil, err
			}
		}
	}
	if err := adopt(s, owner, belongs); err != nil {
		return nil, err
	}
	return controlled[T](s.view, owner), nil
}

// membership returns the test of whether an object belongs to a workload. fits may be nil.
func membership[T kind.Object](by *metav1.LabelSelector, fits func(T) bool) (func(T) bool, error) {
	selector, err := storedSelector(by)
	return func(o T) bool { return selector.Matches(labels.Set(o.GetLabels())) && (fits == nil || fits(o)) }, err
}

func controlled[T kind.Object](v *view, owner kind.Object) []T {
	var none T
	return sim.Only[T](v.byController[kind.Of(none)].Get(string(owner.GetUID())))
}

func (s session) release(o, owner kind.Object) error {
	return s.disown(o, func(ref metav1.OwnerReference) bool { return ref.UID == owner.GetUID() })
}

func adopt[T kind.Object](s session, owner kind.Object, belongs func(T) bool) error {
	for _, o := range sim.Only[T](s.orphans.Get(owner.GetNamespace())) {
		if belongs(o) && !kind.Terminating(o) {
			if err := s.checkMayAdopt(owner); err != nil {
				return err
			}
			o = kind.ShallowCopy(o)
			o.SetOwnerReferences(slices.Concat(o.GetOwnerReferences(), controlledBy(owner)))
			if err := s.update(o); err != nil {
				return err
			}
		}
	}
	return nil
}
