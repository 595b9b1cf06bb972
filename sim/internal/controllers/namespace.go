package controllers

import (
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

var namespaces = controller{
	name:     "namespace-controller",
	kind:     kind.Namespace,
	concerns: kind.Terminating,
	sync:     func(s session, o kind.Object) error { return emptyNamespace(s, o.(*corev1.Namespace)) },
	watch: func(v *view, q *queue) {
		v.Subscribe(nil, func(c sim.Change) {
			if c.Old == nil || (c.New != nil && len(c.Old.GetFinalizers()) == len(c.New.GetFinalizers())) {
				return
			}
			if namespace := sim.Lookup[*corev1.Namespace](v.Cache, "", c.Old.GetNamespace()); namespace != nil {
				q.addObject(namespace)
			}
		})
	},
}

// emptyNamespace deletes the pods first, and all else only when they are gone.
func emptyNamespace(s session, namespace *corev1.Namespace) error {
	if !kind.Terminating(namespace) || !slices.Contains(namespace.Spec.Finalizers, corev1.FinalizerKubernetes) {
		return nil
	}
	pods, refusals := s.deleteContents(namespace, kind.Pod)
	failures := refusals
	// As in 1.34, the conditions do not count the pods that are left.
	var left []kind.Object
	switch {
	case len(pods) == 0:
		left, refusals = s.deleteContents(namespace, nil)
		failures = refusals
	case len(refusals) == 0 && s.podsAreOverdue(namespace, sim.Only[*corev1.Pod](pods)):
		failures = []error{fmt.Errorf("unexpected items still remain in namespace: %s for gvr: /v1, Resource=pods", namespace.Name)}
	}
	updated := kind.ShallowCopy(namespace)
	updated.Status.Conditions = deletionConditions(namespace, left, failures, s.World().Time())
	if !kind.Same(&updated.Status, &namespace.Status) {
		// The write has the namespace queued again.
		return errors.Join(append(refusals, s.updateStatus(updated))...)
	}
	if len(pods) > 0 || len(left) > 0 || len(refusals) > 0 {
		return errors.Join(refusals...)
	}
	updated.Spec.Finalizers = slices.DeleteFunc(slices.Clone(namespace.Spec.Finalizers), func(f corev1.FinalizerName) bool {
		return f == corev1.FinalizerKubernetes
	})
	return s.updatePart(updated, "finalize")
}

// deleteContents deletes the objects of a kind, or of every kind if k is nil. It stops at each kind's first error.
func (s session) deleteContents(namespace *corev1.Namespace, k *kind.Kind) (left []kind.Object, errs []error) {
	contents := func() []kind.Object {
		return slices.DeleteFunc(s.List(k), func(o kind.Object) bool { return o.GetNamespace() != namespace.Name })
	}
	var refused *kind.Kind
	for _, o := range contents() {
		if kind.Terminating(o) || kind.Of(o) == refused {
			continue
		}
		if err := s.delete(o); err != nil {
			errs, refused = append(errs, err), kind.Of(o)
		}
	}
	return contents(), errs
}

// podsAreOverdue reports whether pods outstay the longest of their grace periods with no finalizer to explain that.
func (s session) podsAreOverdue(namespace *corev1.Namespace, pods []*corev1.Pod) bool {
	var longest time.Duration
	for _, pod := range pods {
		if len(pod.Finalizers) > 0 {
			return false
		}
		longest = max(longest, seconds(*pod.Spec.TerminationGracePeriodSeconds))
	}
	// The real controller takes its first look after five seconds.
	due := namespace.DeletionTimestamp.Add(longest + 5*time.Second)
	if due.After(s.World().Time()) {
		s.await(namespace, due, nil)
		return false
	}
	return true
}
