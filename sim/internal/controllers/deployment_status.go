package controllers

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim/kind"
)

func (r *rollout) reportStatus(sets []*appsv1.ReplicaSet) error {
	status := appsv1.DeploymentStatus{ObservedGeneration: r.d.Generation}
	var asked int32
	for _, set := range sets {
		asked += *set.Spec.Replicas
		status.Replicas += set.Status.Replicas
		status.ReadyReplicas += set.Status.ReadyReplicas
		status.AvailableReplicas += set.Status.AvailableReplicas
	}
	status.UnavailableReplicas = max(0, asked-status.AvailableReplicas)
	status.Conditions = append(status.Conditions, r.dated(r.availability(status)))
	revision := r.d.Annotations[revisionAnnotation]
	if r.latest != nil {
		status.UpdatedReplicas, revision = r.latest.Status.Replicas, r.latest.Annotations[revisionAnnotation]
		status.Conditions = append(status.Conditions, r.dated(r.progress(status)))
	}
	if kind.Same(&status, &r.d.Status) && revision == r.d.Annotations[revisionAnnotation] {
		return nil
	}
	d := kind.ShallowCopy(r.d)
	if d.Status = status; revision != "" {
		d.Annotations = with(d.Annotations, revisionAnnotation, revision)
	}
	return r.updateStatus(d)
}

func (r *rollout) availability(status appsv1.DeploymentStatus) appsv1.DeploymentCondition {
	if _, unavailable := r.pace(); status.AvailableReplicas < *r.d.Spec.Replicas-unavailable {
		return appsv1.DeploymentCondition{
			Type: appsv1.DeploymentAvailable, Status: corev1.ConditionFalse, Reason: "MinimumReplicasUnavailable", Message: "Deployment does not have minimum availability.",
		}
	}
	return appsv1.DeploymentCondition{
		Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue, Reason: "MinimumReplicasAvailable", Message: "Deployment has minimum availability.",
	}
}

func (r *rollout) progress(status appsv1.DeploymentStatus) appsv1.DeploymentCondition {
	c := appsv1.DeploymentCondition{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue}
	c.Reason, c.Message = "ReplicaSetUpdated", fmt.Sprintf("ReplicaSet %q is progressing.", r.latest.Name)
	if wanted := *r.d.Spec.Replicas; status.Replicas == wanted && status.UpdatedReplicas == wanted && status.AvailableReplicas == wanted {
		c.Reason, c.Message = "NewReplicaSetAvailable", fmt.Sprintf("ReplicaSet %q has successfully progressed.", r.latest.Name)
	}
	return c
}

// dated keeps a condition's times for as long as what it says stands.
func (r *rollout) dated(c appsv1.DeploymentCondition) appsv1.DeploymentCondition {
	c.LastUpdateTime, c.LastTransitionTime = metav1.NewTime(r.World().Time()), metav1.NewTime(r.World().Time())
	for _, before := range r.d.Status.Conditions {
		if before.Type == c.Type && before.Status == c.Status {
			if c.LastTransitionTime = before.LastTransitionTime; before.Message == c.Message {
				return before
			}
		}
	}
	return c
}
