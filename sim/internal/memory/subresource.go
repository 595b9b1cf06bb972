package memory

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/crd"
	"github.com/squall/squall/sim/kind"
)

// view is how a request sees a stored object: as a whole, or through a subresource.
type view struct {
	read func(stored kind.Object) kind.Object
	// write returns the object that a body makes of the request's old one.
	write func(s *Server, r *request, body kind.Object) (kind.Object, error)
	// writesSpec says that the kind's defaults and validation must run.
	writesSpec bool
}

func viewOf(r *request) (view, error) {
	if r.Kind.IsCustom() {
		return customView(r)
	}
	sample, hasStatus := r.rules.sample, r.rules.hasStatus
	changesInPlace := r.Verb != sim.VerbCreate && r.Verb != sim.VerbDelete
	switch {
	case r.Subresource == "":
		return view{read: whole, write: writeAllButStatus, writesSpec: true}, nil
	case r.Subresource == "status" && hasStatus && changesInPlace:
		return view{read: whole, write: writeAllButSpec}, nil
	case r.Subresource == "scale" && kind.Replicas(sample) != nil && changesInPlace:
		return view{read: readScale, write: writeScale, writesSpec: true}, nil
	case (r.Subresource == "binding" || r.Subresource == "eviction") && r.Kind == kind.Pod && r.Verb == sim.VerbCreate:
		return view{read: func(kind.Object) kind.Object { return nil }, write: writeBinding}, nil
	case r.Subresource == "finalize" && r.Kind == kind.Namespace && r.Object != nil:
		return view{read: whole, write: writeAllButStatus}, nil
	case !slices.Contains([]string{"attach", "exec", "log", "portforward", "proxy", "resize", "ephemeralcontainers", "token", "approval"}, r.Subresource) &&
		(r.Subresource != "scale" || r.Kind.Kind != "ReplicationController"):
		return view{}, crd.NotServed()
	}
	return view{}, sim.NotImplemented(fmt.Sprintf("%s on %s/%s", r.Verb, r.Kind.Resource, r.Subresource))
}

func whole(stored kind.Object) kind.Object { return stored }

var writeAllButStatus, writeAllButSpec = writeAllBut(statusPart), writeAllBut(specPart)

func writeAllBut(kept partName) func(*Server, *request, kind.Object) (kind.Object, error) {
	return func(_ *Server, r *request, body kind.Object) (kind.Object, error) {
		if kind.Of(body) != r.Kind {
			return nil, wrongBody(r)
		}
		copyPart(body, r.old, kept)
		return body, nil
	}
}

func scaleMetadata(o kind.Object) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name: o.GetName(), Namespace: o.GetNamespace(), UID: o.GetUID(), ResourceVersion: o.GetResourceVersion(), CreationTimestamp: o.GetCreationTimestamp(),
	}
}

func readScale(stored kind.Object) kind.Object {
	scale := &autoscalingv1.Scale{ObjectMeta: scaleMetadata(stored), Spec: autoscalingv1.ScaleSpec{Replicas: **kind.Replicas(stored)}}
	var selector *metav1.LabelSelector
	switch stored := stored.(type) {
	case *appsv1.StatefulSet:
		scale.Status.Replicas, selector = stored.Status.Replicas, stored.Spec.Selector
	case *appsv1.Deployment:
		scale.Status.Replicas, selector = stored.Status.Replicas, stored.Spec.Selector
	case *appsv1.ReplicaSet:
		scale.Status.Replicas, selector = stored.Status.Replicas, stored.Spec.Selector
	}
	scale.Status.Selector = metav1.FormatLabelSelector(selector)
	return scale
}

func writeScale(_ *Server, r *request, body kind.Object) (kind.Object, error) {
	scale, ok := body.(*autoscalingv1.Scale)
	if !ok {
		return nil, wrongBody(r)
	}
	scaled := kind.ShallowCopy(r.old)
	if custom, ok := scaled.(*kind.Custom); ok {
		if err := r.version.Scale.Write(custom, scale.Spec.Replicas); err != nil {
			return nil, apierrors.NewInternalError(err)
		}
		return custom, r.coerce(custom)
	}
	*kind.Replicas(scaled) = &scale.Spec.Replicas
	return scaled, nil
}

func writeBinding(s *Server, r *request, body kind.Object) (kind.Object, error) {
	binding, ok := body.(*corev1.Binding)
	if !ok {
		return nil, wrongBody(r)
	}
	pod := kind.ShallowCopy(r.old.(*corev1.Pod))
	switch {
	case pod.DeletionTimestamp != nil:
		return nil, apierrors.NewConflict(r.Kind.GroupResource(), r.Name, fmt.Errorf("pod %s is being deleted, cannot be assigned to a host", r.Name))
	case pod.Spec.NodeName != "":
		return nil, apierrors.NewConflict(r.Kind.GroupResource(), r.Name, fmt.Errorf("pod %s is already assigned to node %q", r.Name, pod.Spec.NodeName))
	case len(pod.Spec.SchedulingGates) > 0:
		return nil, apierrors.NewConflict(r.Kind.GroupResource(), r.Name, fmt.Errorf("pod %s has non-empty .spec.schedulingGates", r.Name))
	}
	pod.Spec.NodeName = binding.Target.Name
	kind.SetPodCondition(&pod.Status, corev1.PodCondition{Type: corev1.PodScheduled, Status: corev1.ConditionTrue}, s.world.Time())
	return pod, nil
}
