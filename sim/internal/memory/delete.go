package memory

import (
	"errors"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

var lastingNamespaces = []string{metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic}

func (s *Server) delete(r *request) (kind.Object, error) {
	old := r.old
	if r.Kind == kind.Namespace && slices.Contains(lastingNamespaces, r.Name) {
		return nil, apierrors.NewForbidden(r.Kind.GroupResource(), r.Name, errors.New("this namespace may not be deleted"))
	}
	if err := checkPreconditions(r); err != nil {
		return nil, err
	}
	if _, err := s.mutate(r, nil, old); err != nil {
		return nil, err
	}
	if err := s.askValidators(r, nil, old); err != nil {
		return nil, err
	}
	if d, ok := old.(*definition); ok && d.DeletionTimestamp == nil {
		return s.terminateDefinition(r, d), nil
	}
	if namespace, ok := old.(*corev1.Namespace); ok && (namespace.DeletionTimestamp == nil || len(namespace.Spec.Finalizers) > 0) {
		return s.terminateNamespace(r, namespace), nil
	}
	o := kind.ShallowCopy(old)
	grace := gracePeriod(old, r.Delete)
	switch pending := old.GetDeletionGracePeriodSeconds(); {
	case pending == nil:
		s.markDeleted(o, grace)
	case *pending == 0:
	case r.Delete.GracePeriodSeconds == nil || *r.Delete.GracePeriodSeconds >= *pending:
		return old, nil // Within a grace period, a second request can only bring the end nearer.
	default:
		o.SetDeletionTimestamp(new(metav1.NewTime(old.GetDeletionTimestamp().Add(time.Duration(grace-*pending) * time.Second))))
		o.SetDeletionGracePeriodSeconds(&grace)
	}
	o.SetFinalizers(finalizersFor(old.GetFinalizers(), propagationFor(old, r.Delete)))
	// A pod is marked first, even when it can go at once.
	if pending := old.GetDeletionGracePeriodSeconds(); r.Kind == kind.Pod && readyToGo(o) && !r.DryRun && (pending == nil || *pending > 0) {
		s.commit(sim.Change{Op: sim.Modified, Kind: r.Kind, Old: old, New: o})
		r.stored, r.old = o, o
	}
	return s.replace(r, o)
}

func checkDeleteOptions(r *request) error {
	if r.Verb != sim.VerbDelete && r.Subresource != "eviction" {
		return nil
	}
	if errs := metavalidation.ValidateDeleteOptions(&r.Delete); len(errs) > 0 {
		return apierrors.NewInvalid(schema.GroupKind{Group: metav1.GroupName, Kind: "DeleteOptions"}, "", errs)
	}
	return nil
}

func checkPreconditions(r *request) error {
	wanted, old := r.Delete.Preconditions, r.old
	switch {
	case wanted == nil:
	case wanted.UID != nil && *wanted.UID != old.GetUID():
		return uidConflict(r, *wanted.UID, old)
	case wanted.ResourceVersion != nil && *wanted.ResourceVersion != old.GetResourceVersion():
		return apierrors.NewConflict(r.Kind.GroupResource(), r.Name, fmt.Errorf(
			"the ResourceVersion in the precondition (%s) does not match the ResourceVersion in record (%s)", *wanted.ResourceVersion, old.GetResourceVersion()))
	}
	return nil
}

func (s *Server) markDeleted(o kind.Object, grace int64) {
	if o.GetGeneration() > 0 && o.GetDeletionTimestamp() == nil {
		o.SetGeneration(o.GetGeneration() + 1)
	}
	if o.GetDeletionTimestamp() == nil {
		o.SetDeletionTimestamp(new(metav1.NewTime(s.world.Time().Add(time.Duration(grace) * time.Second))))
	}
	o.SetDeletionGracePeriodSeconds(&grace)
}

// terminateNamespace only marks it, whatever its finalizers: the first request never removes a namespace.
func (s *Server) terminateNamespace(r *request, old *corev1.Namespace) kind.Object {
	if old.DeletionTimestamp != nil {
		return old
	}
	namespace := kind.ShallowCopy(old)
	namespace.DeletionTimestamp, namespace.Status.Phase = new(metav1.NewTime(s.world.Time())), corev1.NamespaceTerminating
	if namespace.Finalizers = finalizersFor(old.Finalizers, r.Delete); !r.DryRun {
		s.commit(sim.Change{Op: sim.Modified, Kind: r.Kind, Old: old, New: namespace})
	}
	return namespace
}

// gracePeriod is zero except for a pod that a kubelet may be running.
func gracePeriod(o kind.Object, options metav1.DeleteOptions) int64 {
	pod, ok := o.(*corev1.Pod)
	switch {
	case !ok || pod.Spec.NodeName == "" || kind.PodFinished(pod):
		return 0
	case options.GracePeriodSeconds == nil:
		return *pod.Spec.TerminationGracePeriodSeconds
	case *options.GracePeriodSeconds < 0:
		return 1
	}
	return *options.GracePeriodSeconds
}

// finalizersFor records the propagation policy where the garbage collector will look for it.
func finalizersFor(finalizers []string, options metav1.DeleteOptions) []string {
	policy := options.PropagationPolicy
	if orphan := options.OrphanDependents; orphan != nil && *orphan { //nolint:staticcheck // Old clients still send it.
		policy = new(metav1.DeletePropagationOrphan)
	}
	if policy == nil {
		return finalizers
	}
	wanted := ""
	switch *policy {
	case metav1.DeletePropagationOrphan:
		wanted = metav1.FinalizerOrphanDependents
	case metav1.DeletePropagationForeground:
		wanted = metav1.FinalizerDeleteDependents
	}
	finalizers = slices.DeleteFunc(slices.Clone(finalizers), func(f string) bool {
		return f != wanted && (f == metav1.FinalizerOrphanDependents || f == metav1.FinalizerDeleteDependents)
	})
	if wanted != "" && !slices.Contains(finalizers, wanted) {
		finalizers = append(finalizers, wanted)
	}
	return finalizers
}

// readyToGo reports whether nothing holds a deleted object any longer.
func readyToGo(o kind.Object) bool {
	if namespace, ok := o.(*corev1.Namespace); ok && len(namespace.Spec.Finalizers) > 0 {
		return false
	}
	grace := o.GetDeletionGracePeriodSeconds()
	return o.GetDeletionTimestamp() != nil && len(o.GetFinalizers()) == 0 && (grace == nil || *grace == 0)
}

// propagationFor applies what a few kinds make of a deletion's policy.
func propagationFor(o kind.Object, options metav1.DeleteOptions) metav1.DeleteOptions {
	unsaid := options.PropagationPolicy == nil && options.OrphanDependents == nil //nolint:staticcheck // Old clients still send it.
	switch o.(type) {
	case *corev1.Event:
		return metav1.DeleteOptions{} // The garbage collector leaves events alone.
	case *batchv1.Job, *corev1.ReplicationController:
		if unsaid && !slices.Contains(o.GetFinalizers(), metav1.FinalizerDeleteDependents) {
			options.PropagationPolicy = new(metav1.DeletePropagationOrphan)
		}
	}
	return options
}
