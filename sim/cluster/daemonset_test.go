package cluster_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
)

func TestADaemonSetRollsOneNodeAtATime(t *testing.T) {
	eachSeed(t, func(t *testing.T, w simtest.World) {
		set := settled(w, simtest.DaemonSet("agent"))
		w.Observe(func(e sim.Event) {
			if len(readyImages(w)) == 0 {
				t.Errorf("no pod is ready after %s", e.Fact)
			}
		})
		simtest.Equal(t, "updated", setImage(w, set, "app:2").Status.UpdatedNumberScheduled, 2)
		simtest.Sequence(t, "images", readyImages(w), "app:2", "app:2")
		simtest.Equal(t, "the pods share a node", pods(w)[0].Spec.NodeName == pods(w)[1].Spec.NodeName, false)
	})
}

func TestADaemonSetLeavesNodesThatItNoLongerSelects(t *testing.T) {
	w, _ := start(t, 1)
	change(w, settled(w, simtest.DaemonSet("agent")), func(s *appsv1.DaemonSet) {
		s.Spec.Template.Spec.NodeSelector = map[string]string{corev1.LabelHostname: "node-2"}
	})
	simtest.Equal(t, "pods", len(pods(w)), 1)
	simtest.Equal(t, "node", pods(w)[0].Spec.NodeName, "node-2")
}
