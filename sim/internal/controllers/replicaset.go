package controllers

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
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
	spare := slices.Clone(pods[:max(0, len(pods)-wanted)])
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

// byDeletionOrder puts first the pods that are the least loss, and of those the newest.
func byDeletionOrder(a, b *member) int {
	return cmp.Or(rank(a)-rank(b), cmp.Compare(deletionCost(a.pod), deletionCost(b.pod)),
		b.pod.CreationTimestamp.Compare(a.pod.CreationTimestamp.Time), byName(a, b))
}

func deletionCost(pod *corev1.Pod) (cost int) {
	if text, given := pod.Annotations[corev1.PodDeletionCost]; given {
		cost, _ = strconv.Atoi(text)
	}
	return cost
}

// rank puts last the pods that no longer count as replicas.
func rank(m *member) int {
	if !m.active() {
		return math.MaxInt32
	}
	return progress(m.pod)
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
