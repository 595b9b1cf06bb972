package controllers

import (
	"fmt"
	"math"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim/kind"
)

// The reasons of the Progressing condition that decide what comes next.
const (
	rolledOut         = "NewReplicaSetAvailable"
	timedOut          = "ProgressDeadlineExceeded"
	paused            = "DeploymentPaused"
	replicaSetRefused = "ReplicaSetCreateError"
)

// count adds up the ReplicaSets, and says whether that is enough to be available.
func (r *rollout) count() appsv1.DeploymentStatus {
	status := appsv1.DeploymentStatus{ObservedGeneration: r.d.Generation}
	var asked int32
	for _, set := range r.sets() {
		asked += *set.Spec.Replicas
		status.Replicas += set.Status.Replicas
		status.ReadyReplicas += set.Status.ReadyReplicas
		status.AvailableReplicas += set.Status.AvailableReplicas
	}
	status.UnavailableReplicas = max(0, asked-status.AvailableReplicas)
	if r.latest != nil {
		status.UpdatedReplicas = r.latest.Status.Replicas
	}
	if _, unavailable := r.pace(); status.AvailableReplicas < *r.d.Spec.Replicas-unavailable {
		r.set(r.condition(appsv1.DeploymentAvailable, corev1.ConditionFalse,
			"MinimumReplicasUnavailable", "Deployment does not have minimum availability."))
	} else {
		r.set(r.condition(appsv1.DeploymentAvailable, corev1.ConditionTrue,
			"MinimumReplicasAvailable", "Deployment has minimum availability."))
	}
	return status
}

// report writes a status with the pass's conditions, and the latest revision's number.
func (r *rollout) report(status appsv1.DeploymentStatus) error {
	status.Conditions = r.conditions
	revision := r.d.Annotations[revisionAnnotation]
	if r.latest != nil {
		revision = r.latest.Annotations[revisionAnnotation]
	}
	renumbered := revision != r.d.Annotations[revisionAnnotation]
	if !renumbered && kind.Same(&status, &r.d.Status) {
		return nil
	}
	d := kind.ShallowCopy(r.d)
	d.Status = status
	if renumbered {
		d.Annotations = with(d.Annotations, revisionAnnotation, revision)
	}
	return r.updateStatus(d)
}

func (r *rollout) reportRollout() error {
	status := r.count()
	if r.hasDeadline() {
		r.judgeProgress(&status)
	} else {
		r.drop(appsv1.DeploymentProgressing)
	}
	r.copyReplicaFailure()
	return r.report(status)
}

func (r *rollout) hasDeadline() bool { return *r.d.Spec.ProgressDeadlineSeconds != math.MaxInt32 }

// notePause reports whether the Deployment has just been paused or resumed. Its deadline counts from the latter.
func (r *rollout) notePause() bool {
	reason := r.progressReason()
	if !r.hasDeadline() || reason == timedOut || r.d.Spec.Paused == (reason == paused) {
		return false
	}
	if r.d.Spec.Paused {
		r.setProgress(corev1.ConditionUnknown, paused, "Deployment is paused")
	} else {
		r.setProgress(corev1.ConditionUnknown, "DeploymentResumed", "Deployment is resumed")
	}
	return true
}

func (r *rollout) judgeProgress(status *appsv1.DeploymentStatus) {
	wanted, allUpdated := *r.d.Spec.Replicas, status.Replicas == status.UpdatedReplicas
	switch reason := r.progressReason(); {
	case reason == replicaSetRefused && r.latest == nil:
		return
	case reason == rolledOut && allUpdated:
		return // A change of scale, or a lost pod, is no rollout.
	case allUpdated && status.Replicas == wanted && status.AvailableReplicas == wanted:
		r.setProgress(corev1.ConditionTrue, rolledOut, r.says("has successfully progressed"))
	case advances(&r.d.Status, status):
		r.put(r.condition(appsv1.DeploymentProgressing, corev1.ConditionTrue, "ReplicaSetUpdated", r.says("is progressing")))
	}
	c := r.progressing()
	if c == nil || c.Reason == rolledOut || c.Reason == timedOut {
		return
	}
	deadline := c.LastUpdateTime.Add(seconds(int64(*r.d.Spec.ProgressDeadlineSeconds)) + time.Second)
	if deadline.After(r.World().Time()) {
		r.await(r.d, deadline, nil)
	} else {
		r.setProgress(corev1.ConditionFalse, timedOut, r.says("has timed out progressing"))
	}
}

func advances(before, after *appsv1.DeploymentStatus) bool {
	return after.UpdatedReplicas > before.UpdatedReplicas ||
		after.Replicas-after.UpdatedReplicas < before.Replicas-before.UpdatedReplicas ||
		after.ReadyReplicas > before.ReadyReplicas ||
		after.AvailableReplicas > before.AvailableReplicas
}

func (r *rollout) says(what string) string {
	if r.latest == nil {
		return fmt.Sprintf("Deployment %q %s.", r.d.Name, what)
	}
	return fmt.Sprintf("ReplicaSet %q %s.", r.latest.Name, what)
}

// copyReplicaFailure prefers that of the latest ReplicaSet.
func (r *rollout) copyReplicaFailure() {
	for _, set := range slices.Backward(r.sets()) {
		if i := slices.IndexFunc(set.Status.Conditions, isReplicaFailure); i >= 0 {
			c := set.Status.Conditions[i]
			r.set(appsv1.DeploymentCondition{
				Type: appsv1.DeploymentReplicaFailure, Status: c.Status, Reason: c.Reason, Message: c.Message,
				LastUpdateTime: c.LastTransitionTime, LastTransitionTime: c.LastTransitionTime,
			})
			return
		}
	}
	r.drop(appsv1.DeploymentReplicaFailure)
}

func (r *rollout) condition(
	which appsv1.DeploymentConditionType, status corev1.ConditionStatus, reason, message string,
) appsv1.DeploymentCondition {
	now := metav1.NewTime(r.World().Time())
	return appsv1.DeploymentCondition{
		Type: which, Status: status, Reason: reason, Message: message, LastUpdateTime: now, LastTransitionTime: now,
	}
}

func (r *rollout) find(which appsv1.DeploymentConditionType) *appsv1.DeploymentCondition {
	for i := range r.conditions {
		if r.conditions[i].Type == which {
			return &r.conditions[i]
		}
	}
	return nil
}

func (r *rollout) progressing() *appsv1.DeploymentCondition {
	return r.find(appsv1.DeploymentProgressing)
}

func (r *rollout) progressReason() string {
	if c := r.progressing(); c != nil {
		return c.Reason
	}
	return ""
}

func (r *rollout) setProgress(status corev1.ConditionStatus, reason, message string) {
	if r.hasDeadline() {
		r.set(r.condition(appsv1.DeploymentProgressing, status, reason, message))
	}
}

// set leaves a condition as it is, even its message, for as long as its status and reason stand.
func (r *rollout) set(c appsv1.DeploymentCondition) {
	if before := r.find(c.Type); before == nil || before.Status != c.Status || before.Reason != c.Reason {
		r.put(c)
	}
}

// put replaces a condition, which then comes last.
func (r *rollout) put(c appsv1.DeploymentCondition) {
	if before := r.find(c.Type); before != nil && before.Status == c.Status {
		c.LastTransitionTime = before.LastTransitionTime
	}
	r.drop(c.Type)
	r.conditions = append(slices.Clip(r.conditions), c)
}

func (r *rollout) drop(which appsv1.DeploymentConditionType) {
	if r.find(which) != nil {
		r.conditions = slices.DeleteFunc(slices.Clone(r.conditions), func(c appsv1.DeploymentCondition) bool {
			return c.Type == which
		})
	}
}
