package controllers

import (
	"cmp"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim/kind"
)

var replicaSets = controller{
	name:  "replicaset-controller",
	kind:  kind.ReplicaSet,
	sync:  func(s session, o kind.Object) error { return syncReplicaSet(s, o.(*appsv1.ReplicaSet)) },
	watch: func(v *view, q *queue) { watchOwned(v, q, kind.Pod) },
}

func syncReplicaSet(s session, set *appsv1.ReplicaSet) error {
	pods, err := claim[*corev1.Pod](s, set, set.Spec.Selector, nil)
	if err != nil {
		return err
	}
	pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !active(pod) })
	if !kind.Terminating(set) {
		err = matchReplicas(s, set, pods)
	}
	ready := count(pods, kind.PodReady)
	status := appsv1.ReplicaSetStatus{
		ObservedGeneration:   set.Generation,
		Replicas:             int32(len(pods)),
		FullyLabeledReplicas: int32(len(pods)),
		ReadyReplicas:        ready,
		AvailableReplicas:    ready,
	}
	if kind.Same(&status, &set.Status) {
		return err
	}
	set = kind.ShallowCopy(set)
	set.Status = status
	return errors.Join(err, s.updateStatus(set))
}

func matchReplicas(s session, set *appsv1.ReplicaSet, pods []*corev1.Pod) error {
	wanted := int(*set.Spec.Replicas)
	for range wanted - len(pods) {
		if err := s.create(podFrom(&set.Spec.Template, set)); err != nil {
			return err
		}
	}
	slices.SortStableFunc(pods, func(a, b *corev1.Pod) int {
		return cmp.Or(cmp.Compare(progress(a), progress(b)), b.CreationTimestamp.Compare(a.CreationTimestamp.Time))
	})
	for _, pod := range pods[:max(0, len(pods)-wanted)] {
		if err := s.delete(pod); err != nil {
			return err
		}
	}
	return nil
}

// progress ranks pods by how much is lost in deleting them.
func progress(pod *corev1.Pod) int {
	switch {
	case pod.Spec.NodeName == "":
		return 0
	case pod.Status.Phase == corev1.PodPending:
		return 1
	case !kind.PodReady(pod):
		return 2
	}
	return 3
}
