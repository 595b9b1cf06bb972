package memory

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// evict deletes a pod, if its PodDisruptionBudget allows that.
func (s *Server) evict(r *request) error {
	eviction, ok := r.Object.(*policyv1.Eviction)
	if !ok {
		return wrongBody(r)
	}
	if eviction.DeleteOptions != nil {
		r.Delete, r.DryRun = *eviction.DeleteOptions, r.DryRun || len(eviction.DeleteOptions.DryRun) > 0
	}
	pod := r.old.(*corev1.Pod)
	if pod.Status.Phase != corev1.PodPending && !kind.PodFinished(pod) && pod.DeletionTimestamp == nil {
		if err := s.spendBudget(pod, r.DryRun); err != nil {
			return err
		}
	}
	if err := cmp.Or(checkDeleteOptions(r), checkPreconditions(r)); err != nil || r.DryRun {
		return err
	}
	marked := kind.ShallowCopy(pod)
	kind.SetPodCondition(&marked.Status, corev1.PodCondition{
		Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: "EvictionByEvictionAPI", Message: "Eviction API: evicting",
	}, s.world.Time())
	stored, err := s.replace(r, marked)
	if err != nil {
		return err
	}
	r.stored, r.old, r.Delete.Preconditions, r.SkipWebhooks = stored, stored, nil, true
	_, err = s.delete(r)
	return err
}

func (s *Server) spendBudget(pod *corev1.Pod, dryRun bool) error {
	budgets := sim.Only[*policyv1.PodDisruptionBudget](s.Matching(sim.Request{Kind: kind.DisruptionBudget, Namespace: pod.Namespace}))
	budgets = slices.DeleteFunc(budgets, func(b *policyv1.PodDisruptionBudget) bool {
		selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector)
		return err != nil || !selector.Matches(labels.Set(pod.Labels))
	})
	if len(budgets) == 0 {
		return nil
	}
	if len(budgets) > 1 {
		return &apierrors.StatusError{ErrStatus: metav1.Status{
			Status: metav1.StatusFailure, Code: http.StatusInternalServerError,
			Message: "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.",
		}}
	}
	old, status := budgets[0], budgets[0].Status
	lenient := old.Spec.UnhealthyPodEvictionPolicy != nil && *old.Spec.UnhealthyPodEvictionPolicy == policyv1.AlwaysAllow
	switch {
	case !kind.PodReady(pod) && (lenient || (status.CurrentHealthy >= status.DesiredHealthy && status.DesiredHealthy > 0)):
		return nil
	case status.ObservedGeneration < old.Generation:
		return overBudget(10, fmt.Sprintf("The disruption budget %s is still being processed by the server.", old.Name))
	case status.DisruptionsAllowed <= 0:
		return overBudget(0, fmt.Sprintf("The disruption budget %s needs %d healthy pods and has %d currently", old.Name, status.DesiredHealthy, status.CurrentHealthy))
	case dryRun:
		return nil
	}
	budget := kind.ShallowCopy(old)
	budget.Status.DisruptionsAllowed--
	budget.Status.DisruptedPods = map[string]metav1.Time{pod.Name: metav1.NewTime(s.world.Time())}
	maps.Copy(budget.Status.DisruptedPods, status.DisruptedPods)
	if budget.Status.DisruptionsAllowed == 0 {
		budget.Status.Conditions = slices.Clone(status.Conditions)
		meta.SetStatusCondition(&budget.Status.Conditions, metav1.Condition{
			Type: policyv1.DisruptionAllowedCondition, Status: metav1.ConditionFalse, Reason: policyv1.InsufficientPodsReason,
			ObservedGeneration: status.ObservedGeneration, LastTransitionTime: metav1.NewTime(s.world.Time()),
		})
	}
	s.commit(sim.Change{Op: sim.Modified, Kind: kind.DisruptionBudget, Old: old, New: budget})
	return nil
}

func overBudget(retryAfter int, cause string) error {
	err := apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", retryAfter)
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause, Message: cause}}
	return err
}
