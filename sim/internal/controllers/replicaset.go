package controllers

import (
	"errors"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim/kind"
)

var replicaSets = controller{
	name:    "replicaset-controller",
	kind:    kind.ReplicaSet,
	lags:    true,
	expects: kind.Pod,
	sync:    func(s session, o kind.Object) error { return syncReplicaSet(s, o.(*appsv1.ReplicaSet)) },
	watch:   func(v *view, q *queue) { watchOwned(v, q, kind.Pod) },
}

func syncReplicaSet(s session, set *appsv1.ReplicaSet) error {
	pods := s.rosters.of(set, byDeletionOrder)
	err := pods.claim(s, set, set.Spec.Selector, nil)
	if err != nil {
		return err
	}
	replicas := pods.census.count(podState.active)
	ready := pods.census.count(func(pod podState) bool { return pod.ready })
	status := appsv1.ReplicaSetStatus{
		ObservedGeneration:   set.Generation,
		Replicas:             replicas,
		FullyLabeledReplicas: replicas,
		ReadyReplicas:        ready,
		AvailableReplicas:    ready - s.countUnproven(set, set.Spec.MinReadySeconds, pods.members[:replicas]),
	}
	if !kind.Terminating(set) && !s.expecting() {
		err = matchReplicas(s, set, pods.members[:replicas])
	}
	status.Conditions = withReplicaFailure(set, replicas, err, s.World().Time())
	if kind.Same(&status, &set.Status) {
		return err
	}
	set = kind.ShallowCopy(set)
	set.Status = status
	return errors.Join(err, s.updateStatus(set))
}

func matchReplicas(s session, set *appsv1.ReplicaSet, pods []*member) error {
	wanted := int(*set.Spec.Replicas)
	spare := sparePods(s, set, pods, len(pods)-wanted)
	for range wanted - len(pods) {
		err := s.createPod(podFrom(&set.Spec.Template, set), set)
		if namespaceIsGoing(err) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	for _, m := range spare {
		if err := s.delete(m.pod); err != nil {
			s.warn(set, "FailedDelete", "Error deleting: "+err.Error())
			return err
		}
	}
	return nil
}

// withReplicaFailure returns a ReplicaSet's conditions. The first error stands for as long as its syncs fail.
func withReplicaFailure(set *appsv1.ReplicaSet, replicas int32, err error, now time.Time) []appsv1.ReplicaSetCondition {
	conditions := set.Status.Conditions
	switch failing := slices.ContainsFunc(conditions, isReplicaFailure); {
	case failing == (err != nil):
		return conditions
	case failing:
		return slices.DeleteFunc(slices.Clone(conditions), isReplicaFailure)
	}
	reason := failedCreate
	if replicas > *set.Spec.Replicas {
		reason = "FailedDelete"
	}
	return append(slices.Clip(conditions), appsv1.ReplicaSetCondition{
		Type: appsv1.ReplicaSetReplicaFailure, Status: corev1.ConditionTrue, Reason: reason, Message: err.Error(),
		LastTransitionTime: metav1.NewTime(now),
	})
}

func isReplicaFailure(c appsv1.ReplicaSetCondition) bool {
	return c.Type == appsv1.ReplicaSetReplicaFailure
}
