package memory_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
)

func TestUpdatesAreCheckedAgainstTheResourceVersion(t *testing.T) {
	w := start(t)
	stale := simtest.Create(w, simtest.ConfigMap("a"))
	simtest.Edit(w, stale, func(m *corev1.ConfigMap) { m.Data["key"] = "second" })
	simtest.Refused(t, "stale update", w.Try(update(stale, func(m *corev1.ConfigMap) { m.Data = nil })), apierrors.IsConflict)
	w.Must(update(stale, func(m *corev1.ConfigMap) { m.ResourceVersion, m.Data["key"] = "", "forced" }))
	simtest.Equal(t, "value", simtest.Current(w, stale).Data["key"], "forced")
}

func TestANoOpWriteBumpsNothing(t *testing.T) {
	w := start(t)
	d := simtest.Create(w, simtest.Deployment("a", 1))
	before := w.Digest()
	for _, r := range []sim.Request{
		sim.Write(sim.VerbUpdate, simtest.Deployment("a", 1)),
		through("status", sim.Write(sim.VerbUpdate, d.DeepCopy())),
		patch(d, types.MergePatchType, `{"spec":{"replicas":1}}`),
	} {
		simtest.Equal(t, "version after "+r.String(), w.Must(r).Object.GetResourceVersion(), d.ResourceVersion)
	}
	simtest.Equal(t, "trace", w.Digest(), before)
}

func TestGenerationCountsSpecChanges(t *testing.T) {
	w := start(t)
	set := simtest.Create(w, simtest.StatefulSet("a", 1))
	simtest.Equal(t, "new", set.Generation, 1)
	simtest.Equal(t, "label", simtest.Edit(w, set, func(s *appsv1.StatefulSet) { s.Labels = map[string]string{"a": "b"} }).Generation, 1)
	simtest.Equal(t, "spec", simtest.Edit(w, set, func(s *appsv1.StatefulSet) { *s.Spec.Replicas = 2 }).Generation, 2)
	simtest.Equal(t, "set by a client", simtest.Edit(w, set, func(s *appsv1.StatefulSet) { s.Generation = 9 }).Generation, 2)
	simtest.Equal(t, "a kind with no spec", simtest.Create(w, simtest.ConfigMap("a")).Generation, 0)
}
