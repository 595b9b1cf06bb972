package workload

import (
	"fmt"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

var autoscalers = kind.Named("horizontalpodautoscaler")

// Unevicted returns why a pod has not left a node that was being drained. refusal is the server's last answer, or
// nil if it took the eviction. For a violation, the cause is only what there is to add to that answer.
func (s Survey) Unevicted(pod *corev1.Pod, refusal error) *Trouble {
	switch {
	case refusal == nil:
		return s.Undeleted(s.objects.Get(sim.KeyOf(pod)))
	case strings.Contains(refusal.Error(), WebhookFailure):
		return trouble(Step, "a webhook was down when the eviction was asked for, and kubectl does not ask again")
	}
	t := trouble(Manifest, "")
	for _, budget := range sim.Only[*policyv1.PodDisruptionBudget](s.objects.List(kind.DisruptionBudget)) {
		selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		if err != nil || budget.Namespace != pod.Namespace || !selector.Matches(labels.Set(pod.Labels)) {
			continue
		}
		if apierrors.IsTooManyRequests(refusal) {
			t = s.ofBudget(budget, selector)
		}
		t.Involves = append(t.Involves, budget)
	}
	return t
}

// ofBudget returns why a budget allows no disruption.
func (s Survey) ofBudget(budget *policyv1.PodDisruptionBudget, selector labels.Selector) *Trouble {
	if s.thinnedOut(budget.Namespace, selector) {
		return trouble(Step, "a step deleted or scaled down pods that a disruption budget counts on")
	}
	var worst *Trouble
	for _, o := range s.workloadsMatching(budget.Namespace, selector) {
		if s.wouldGrow(o) {
			return trouble(Unmodelled, "an autoscaler would give %s more pods", sim.KeyOf(o))
		}
		t := s.NotReady(o)
		if t != nil && t.Origin == Manifest {
			t.Cause = fmt.Sprintf("%s %s: %s", sim.KeyOf(o), t.State, t.Cause)
		}
		if t != nil && (worst == nil || t.Origin < worst.Origin) {
			worst = t
		}
	}
	if worst == nil {
		return trouble(Manifest, "")
	}
	return worst
}

// wouldGrow reports whether an autoscaler's least size is above a workload's.
func (s Survey) wouldGrow(o kind.Object) bool {
	replicas := kind.Replicas(o)
	return replicas != nil && slices.ContainsFunc(s.objects.List(autoscalers), func(each kind.Object) bool {
		spec := each.(*autoscalingv2.HorizontalPodAutoscaler).Spec
		isOwn := each.GetNamespace() == o.GetNamespace() && spec.ScaleTargetRef.Kind == kind.Of(o).Kind && spec.ScaleTargetRef.Name == o.GetName()
		return isOwn && spec.MinReplicas != nil && *spec.MinReplicas > **replicas
	})
}
