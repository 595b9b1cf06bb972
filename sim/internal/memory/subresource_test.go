package memory_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
)

func TestStatusAndSpecAreWrittenApart(t *testing.T) {
	w := start(t)
	set := simtest.Edit(w, simtest.Create(w, simtest.StatefulSet("a", 1)), func(s *appsv1.StatefulSet) { *s.Spec.Replicas, s.Status.Replicas = 2, 2 })
	simtest.Equal(t, "status after an update", set.Status.Replicas, 0)
	w.Must(through("status", update(set, func(s *appsv1.StatefulSet) { *s.Spec.Replicas, s.Status.Replicas = 3, 3 })))
	set = simtest.Current(w, set)
	simtest.Equal(t, "status", set.Status.Replicas, 3)
	simtest.Equal(t, "spec after a status update", *set.Spec.Replicas, 2)
	simtest.Equal(t, "generation", set.Generation, 2)
}

func TestScale(t *testing.T) {
	w := start(t)
	set := simtest.Create(w, simtest.StatefulSet("a", 1))
	scale := func(body string) error { return w.Try(through("scale", patch(set, types.MergePatchType, body))) }
	simtest.Check(t, scale(`{"spec":{"replicas":4}}`))
	simtest.Equal(t, "replicas", *simtest.Current(w, set).Spec.Replicas, 4)
	simtest.Equal(t, "generation", simtest.Current(w, set).Generation, 2)
	simtest.Equal(t, "selector", w.Must(through("scale", simtest.On(sim.VerbGet, set))).Object.(*autoscalingv1.Scale).Status.Selector, "app=a")
	simtest.Refused(t, "negative", scale(`{"spec":{"replicas":-1}}`), apierrors.IsInvalid)
	simtest.Refused(t, "stale", scale(`{"metadata":{"resourceVersion":"1"}}`), apierrors.IsConflict)
}
