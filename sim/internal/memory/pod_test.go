package memory_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
)

func podWith(name string, change func(*corev1.PodSpec)) *corev1.Pod {
	return simtest.With(simtest.Pod(name), func(pod *corev1.Pod) { change(&pod.Spec) })
}

func TestAGatedPodMayBeNarrowedButNotBound(t *testing.T) {
	w := start(t)
	pod := simtest.Create(w, podWith("a", func(s *corev1.PodSpec) { s.SchedulingGates = []corev1.PodSchedulingGate{{Name: "g"}} }))
	simtest.Equal(t, "reason", kind.PodCondition(pod, corev1.PodScheduled).Reason, corev1.PodReasonSchedulingGated)
	bind := through("binding", creation(pod))
	bind.Object = &corev1.Binding{ObjectMeta: simtest.Meta("a"), Target: corev1.ObjectReference{Name: "node-1"}}
	simtest.Refused(t, "binding", w.Try(bind), apierrors.IsConflict)
	for _, step := range []struct{ spec, refusedAt string }{
		{`{"nodeSelector":{"disk":"ssd"}}`, ""},
		{`{"nodeSelector":{"disk":"hdd"}}`, "nodeSelector"},
		{`{"schedulingGates":[{"name":"other"}]}`, "schedulingGates"},
		{`{"schedulingGates":null,"activeDeadlineSeconds":9}`, ""},
		{`{"nodeSelector":{"zone":"a"}}`, "may not change"},
		{`{"activeDeadlineSeconds":10}`, "activeDeadlineSeconds"},
		{`{"tolerations":[{"operator":"Exists"}]}`, "existing toleration"},
	} {
		change := patch(pod, types.MergePatchType, `{"spec":`+step.spec+`}`)
		if step.refusedAt == "" {
			w.Must(change)
		} else {
			simtest.Refused(t, step.spec, w.Try(change), invalidAt(step.refusedAt))
		}
	}
	w.Must(bind)
}

func TestAPodGetsThePriorityOfItsClass(t *testing.T) {
	w := start(t)
	class := func(name string, value int32, isDefault bool) *schedulingv1.PriorityClass {
		return &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: name}, Value: value, GlobalDefault: isDefault}
	}
	simtest.Create(w, class("high", 9, false))
	simtest.Create(w, class("usual", 3, true))
	simtest.Refused(t, "a second default", w.Try(creation(class("other", 1, true))), apierrors.IsForbidden)
	of := func(class string) *corev1.Pod {
		return podWith("a"+class, func(s *corev1.PodSpec) { s.PriorityClassName = class })
	}
	for name, want := range map[string]int32{"high": 9, "": 3, "system-node-critical": 2_000_001_000} {
		simtest.Equal(t, name, *simtest.Create(w, of(name)).Spec.Priority, want)
	}
	simtest.Refused(t, "an unknown class", w.Try(creation(of("none"))), apierrors.IsForbidden)
	own := podWith("b", func(s *corev1.PodSpec) { s.Priority = new(int32(7)) })
	simtest.Refused(t, "its own priority", w.Try(creation(own)), apierrors.IsForbidden)
}

func TestMatchLabelKeysAreMergedIntoTheSelector(t *testing.T) {
	pod := podWith("a", func(s *corev1.PodSpec) {
		s.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			MaxSkew: 1, TopologyKey: "zone", WhenUnsatisfiable: corev1.DoNotSchedule,
			LabelSelector: &metav1.LabelSelector{}, MatchLabelKeys: []string{"hash", "absent"},
		}}
	})
	pod.Labels = map[string]string{"hash": "x"}
	merged := simtest.Create(start(t), pod).Spec.TopologySpreadConstraints[0].LabelSelector
	simtest.Equal(t, "selector", metav1.FormatLabelSelector(merged), "hash in (x)")
}
