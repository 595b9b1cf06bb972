package controllers

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/event"
	"github.com/squall/squall/sim/kind"
)

// evictionTimeout is how long a pod whose eviction was granted counts as lost, if it is not deleted after all.
const evictionTimeout = 2 * time.Minute

var disruptionBudgets = controller{
	name: "disruption-controller",
	kind: kind.DisruptionBudget,
	lags: true,
	sync: func(s session, o kind.Object) error { return syncBudget(s, o.(*policyv1.PodDisruptionBudget)) },
	watch: func(v *view, q *queue) {
		for _, k := range []*kind.Kind{kind.Pod, kind.StatefulSet, kind.Deployment, kind.ReplicaSet} {
			v.Subscribe(k, func(c sim.Change) { q.addEach(v.budgetsByNamespace.Get(c.Object().GetNamespace())) })
		}
	},
}

func syncBudget(s session, old *policyv1.PodDisruptionBudget) error {
	budget, pods := old.DeepCopy(), s.podsCovered(old)
	status := &budget.Status
	allowed := metav1.Condition{Type: policyv1.DisruptionAllowedCondition, Status: metav1.ConditionFalse, Reason: policyv1.InsufficientPodsReason}
	if expected, desired, err := s.demands(&budget.Spec, pods); err != nil {
		if c := meta.FindStatusCondition(old.Status.Conditions, allowed.Type); c == nil || c.Reason != policyv1.SyncFailedReason {
			event.Warn(s.Actor, old, "CalculateExpectedPodCountFailed", "Failed to calculate the number of expected pods: "+err.Error())
		}
		status.DisruptionsAllowed, allowed.Reason, allowed.Message = 0, policyv1.SyncFailedReason, err.Error()
	} else {
		status.ObservedGeneration, status.ExpectedPods, status.DesiredHealthy = budget.Generation, expected, desired
		status.DisruptedPods = pendingEvictions(s, old, pods)
		status.CurrentHealthy = count(pods, func(pod *corev1.Pod) bool {
			_, evicted := status.DisruptedPods[pod.Name]
			return kind.PodReady(pod) && !evicted
		})
		if status.DisruptionsAllowed = 0; expected > 0 && status.CurrentHealthy > desired {
			status.DisruptionsAllowed, allowed.Status, allowed.Reason = status.CurrentHealthy-desired, metav1.ConditionTrue, policyv1.SufficientPodsReason
		}
	}
	allowed.ObservedGeneration, allowed.LastTransitionTime = status.ObservedGeneration, metav1.NewTime(s.World().Time())
	if meta.SetStatusCondition(&status.Conditions, allowed); kind.Same(status, &old.Status) {
		return nil
	}
	return s.updateStatus(budget)
}

func (v *view) podsCovered(budget *policyv1.PodDisruptionBudget) []*corev1.Pod {
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	if err != nil || budget.Spec.Selector == nil {
		return nil
	}
	return slices.DeleteFunc(v.podsLabelled(budget.Namespace, budget.Spec.Selector.MatchLabels), func(pod *corev1.Pod) bool {
		return !selector.Matches(labels.Set(pod.Labels))
	})
}

func pendingEvictions(s session, budget *policyv1.PodDisruptionBudget, pods []*corev1.Pod) map[string]metav1.Time {
	pending := map[string]metav1.Time{}
	for _, pod := range pods {
		if at, granted := budget.Status.DisruptedPods[pod.Name]; granted && !kind.Terminating(pod) && !s.reached(at.Add(evictionTimeout), budget) {
			pending[pod.Name] = at
		}
	}
	return pending
}

// demands returns how many pods there should be, and how many of them must be healthy.
func (s session) demands(spec *policyv1.PodDisruptionBudgetSpec, pods []*corev1.Pod) (expected, desired int32, err error) {
	switch {
	case spec.MaxUnavailable != nil:
		expected, err = s.totalScale(pods)
		return expected, max(0, expected-share(spec.MaxUnavailable, expected, true)), err
	case spec.MinAvailable == nil:
		return 0, 0, nil
	case spec.MinAvailable.Type == intstr.Int:
		return int32(len(pods)), spec.MinAvailable.IntVal, nil
	}
	expected, err = s.totalScale(pods)
	return expected, share(spec.MinAvailable, expected, true), err
}

// totalScale adds up the replicas that the pods' workloads ask for. A pod with no workload adds none.
func (s session) totalScale(pods []*corev1.Pod) (total int32, err error) {
	counted := map[types.UID]bool{}
	for _, pod := range pods {
		ref := metav1.GetControllerOfNoCopy(pod)
		if ref == nil {
			continue
		}
		workload := s.workloadOf(pod, *ref)
		if workload == nil {
			return 0, fmt.Errorf("found no controllers for pod %q", pod.Name)
		}
		if counted[workload.GetUID()] {
			continue
		}
		counted[workload.GetUID()] = true
		replicas, err := s.scaleOf(workload)
		if err != nil {
			return 0, err
		}
		total += replicas
	}
	return total, nil
}

// scaleOf asks the server for the scale of a custom resource.
func (s session) scaleOf(workload kind.Object) (int32, error) {
	if replicas := kind.Replicas(workload); replicas != nil {
		return **replicas, nil
	}
	k := kind.Of(workload)
	if k.IsCustom() {
		response, err := s.World().Do(s.Identity(), sim.Request{
			Verb: sim.VerbGet, Kind: k, Namespace: workload.GetNamespace(), Name: workload.GetName(), Subresource: "scale",
		})
		if scale, ok := response.Object.(*autoscalingv1.Scale); ok && err == nil {
			return scale.Spec.Replicas, nil
		}
	}
	return 0, fmt.Errorf("%s does not implement the scale subresource", k.GroupResource())
}

// workloadOf looks past a ReplicaSet to its Deployment, whose scale holds through a rollout.
func (v *view) workloadOf(pod *corev1.Pod, ref metav1.OwnerReference) kind.Object {
	owner := v.ownerOf(pod, ref)
	if kind.Of(owner) == kind.ReplicaSet {
		if above := metav1.GetControllerOfNoCopy(owner); above != nil && v.ownerKind(*above) == kind.Deployment {
			return cmp.Or(v.ownerOf(owner, *above), owner)
		}
	}
	return owner
}
