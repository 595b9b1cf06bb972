package cluster_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
)

func TestABudgetFollowsItsPodsAndForgetsAnEvictionThatNeverCame(t *testing.T) {
	w, _ := start(t, 1)
	web := settled(w, simtest.Deployment("web", 3))
	budget := settled(w, &policyv1.PodDisruptionBudget{
		ObjectMeta: simtest.Meta("web"), Spec: policyv1.PodDisruptionBudgetSpec{Selector: web.Spec.Selector, MinAvailable: new(intstr.FromString("50%"))},
	})
	counts := func() []int32 {
		s := simtest.Current(w, budget).Status
		return []int32{s.ExpectedPods, s.DesiredHealthy, s.CurrentHealthy, s.DisruptionsAllowed}
	}
	simtest.Sequence(t, "expected, desired, healthy and allowed", counts(), 3, 2, 3, 1)

	granted := sim.Write(sim.VerbUpdate, simtest.With(budget, func(b *policyv1.PodDisruptionBudget) {
		b.Status.DisruptedPods = map[string]metav1.Time{pods(w)[0].Name: metav1.NewTime(w.Time())}
	}))
	granted.Subresource = "status"
	w.Must(granted)
	w.RunFor(time.Minute)
	simtest.Sequence(t, "with an eviction granted", counts(), 3, 2, 2, 0)
	w.Quiesce()
	simtest.Sequence(t, "once it has lapsed", counts(), 3, 2, 3, 1)
}

func TestAPodThatIsNotDeletedAfterAllIsNoLongerATarget(t *testing.T) {
	w, _ := start(t, 1)
	pod := settled(w, simtest.Pod("a")).DeepCopy()
	kind.SetPodCondition(&pod.Status, corev1.PodCondition{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue}, w.Time())
	marked := sim.Write(sim.VerbUpdate, pod)
	marked.Subresource = "status"
	send(w, marked)
	simtest.Equal(t, "target", kind.PodCondition(simtest.Current(w, pod), corev1.DisruptionTarget).Status, corev1.ConditionFalse)
}

func TestTheLastEvictionThatABudgetAllowsShowsInItsCondition(t *testing.T) {
	w, _ := start(t, 1)
	web := settled(w, simtest.Deployment("web", 2))
	budget := settled(w, &policyv1.PodDisruptionBudget{
		ObjectMeta: simtest.Meta("web"),
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: web.Spec.Selector, MaxUnavailable: new(intstr.FromInt(1))},
	})
	simtest.Check(t, evict(w, pods(w)[0]))
	simtest.Equal(t, "reason", simtest.Current(w, budget).Status.Conditions[0].Reason, policyv1.InsufficientPodsReason)
	simtest.Equal(t, "the next is refused", apierrors.IsTooManyRequests(evict(w, pods(w)[1])), true)
}
