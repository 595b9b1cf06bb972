package kind_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
)

func TestPodOrdinal(t *testing.T) {
	for _, c := range []struct {
		name    string
		owner   kind.Object
		ordinal int
		ok      bool
	}{
		{"my-web-12", simtest.StatefulSet("my-web", 1), 12, true},
		{"web-x", simtest.StatefulSet("web", 1), 0, false},
		{"web-24567", simtest.DaemonSet("web"), 0, false},
	} {
		pod := simtest.Pod(c.name)
		pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(c.owner, kind.Of(c.owner).GroupVersionKind)}
		if ordinal, ok := kind.PodOrdinal(pod); ordinal != c.ordinal || ok != c.ok {
			t.Errorf("%s: got %d, %t", c.name, ordinal, ok)
		}
	}
}

func TestSetPodConditionStampsOnlyTransitions(t *testing.T) {
	pod := simtest.Pod("a")
	set := func(status corev1.ConditionStatus, reason string, second int64) int64 {
		kind.SetPodCondition(&pod.Status, corev1.PodCondition{Type: corev1.PodReady, Status: status, Reason: reason}, time.Unix(second, 0))
		return kind.PodCondition(pod, corev1.PodReady).LastTransitionTime.Unix()
	}
	simtest.Equal(t, "first stamp", set(corev1.ConditionFalse, "One", 1), 1)
	shared := kind.ShallowCopy(pod)
	simtest.Equal(t, "after a new reason", set(corev1.ConditionFalse, "Two", 2), 1)
	simtest.Equal(t, "after a new status", set(corev1.ConditionTrue, "", 3), 3)
	simtest.Equal(t, "ready", kind.PodReady(pod), true)
	simtest.Equal(t, "reason in the earlier copy", shared.Status.Conditions[0].Reason, "One")
}
