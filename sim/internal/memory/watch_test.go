package memory_test

import (
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
)

func TestAWatchSeesObjectsEnterAndLeaveItsSelection(t *testing.T) {
	w, server := simtest.WithServer(t, 1)
	web := labels.Set{"app": "web"}
	m := simtest.Create(w, simtest.With(simtest.ConfigMap("a"), func(m *corev1.ConfigMap) { m.Labels = web }))
	var ops []sim.Op
	stop, err := server.Watch(sim.Request{Kind: kind.ConfigMap, Labels: web.AsSelector()}, func(c sim.Change) { ops = append(ops, c.Op) })
	simtest.Check(t, err)
	simtest.Edit(w, m, func(m *corev1.ConfigMap) { m.Data = nil })
	simtest.Edit(w, m, func(m *corev1.ConfigMap) { m.Labels = nil })
	simtest.Edit(w, m, func(m *corev1.ConfigMap) { m.Labels = web })
	stop()
	w.Must(sim.Deletion(m))
	simtest.Sequence(t, "changes", ops, sim.Added, sim.Modified, sim.Deleted, sim.Added)
}

func TestAWatchResumesWithoutGapsOrExpires(t *testing.T) {
	w, server := simtest.WithServer(t, 1)
	var versions []string
	for i := range 5000 {
		versions = append(versions, simtest.Create(w, simtest.ConfigMap(strconv.Itoa(i))).ResourceVersion)
	}
	resume := func(from int) (seen []string, _ error) {
		stop, err := server.Watch(sim.Request{Kind: kind.ConfigMap, ResourceVersion: versions[from]}, func(c sim.Change) { seen = append(seen, c.Object().GetResourceVersion()) })
		if err == nil {
			stop()
		}
		return seen, err
	}
	oldest := len(versions) - 1 - 4096
	for _, from := range []int{oldest, len(versions) - 2, len(versions) - 1} {
		seen, err := resume(from)
		simtest.Check(t, err)
		simtest.Sequence(t, "versions", seen, versions[from+1:]...)
	}
	_, err := resume(oldest - 1)
	simtest.Refused(t, "too old", err, apierrors.IsResourceExpired)
}
