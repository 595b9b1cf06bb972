package cluster_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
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

func TestADaemonSetKeepsOffTaintedNodesAndLeavesOnlyThoseThatEvict(t *testing.T) {
	w, _ := start(t, 1)
	taint := func(effect corev1.TaintEffect) {
		change(w, nodeNamed(w, "node-1"), func(n *corev1.Node) { n.Spec.Taints = []corev1.Taint{{Key: "a", Effect: effect}} })
	}
	counts := func(set *appsv1.DaemonSet) []int32 {
		status := simtest.Current(w, set).Status
		return []int32{int32(len(pods(w))), status.DesiredNumberScheduled, status.NumberMisscheduled}
	}
	change(w, nodeNamed(w, "node-2"), func(n *corev1.Node) { n.Spec.Unschedulable = true })
	set := settled(w, simtest.DaemonSet("agent"))
	simtest.Equal(t, "ready, though a node is cordoned", set.Status.NumberReady, 2)
	taint(corev1.TaintEffectNoSchedule)
	simtest.Sequence(t, "pods, desired and misscheduled", counts(set), 2, 1, 1)
	taint(corev1.TaintEffectNoExecute)
	simtest.Sequence(t, "the same, once evicted", counts(set), 1, 1, 0)
	taint(corev1.TaintEffectNoSchedule)
	simtest.Sequence(t, "the same, kept off", counts(set), 1, 1, 0)
}

func TestADaemonSetWaitsForMinReadySeconds(t *testing.T) {
	w, _ := start(t, 1)
	set := settled(w, simtest.With(simtest.DaemonSet("agent"), func(s *appsv1.DaemonSet) { s.Spec.MinReadySeconds = 900 }))
	simtest.Equal(t, "available once settled", set.Status.NumberAvailable, 2)
	simtest.Edit(w, set, func(s *appsv1.DaemonSet) { s.Spec.Template.Spec.Containers[0].Image = "app:2" })
	w.RunFor(14 * time.Minute)
	status := simtest.Current(w, set).Status
	simtest.Sequence(t, "updated, ready and available",
		[]int32{status.UpdatedNumberScheduled, status.NumberReady, status.NumberAvailable}, 1, 2, 1)
	w.Quiesce()
	simtest.Sequence(t, "images", readyImages(w), "app:2", "app:2")
}

func TestADaemonSetsSurgeIsStuckOnAHostPort(t *testing.T) {
	for port, want := range map[int32]string{0: "app:2", 80: "app:1"} {
		w, _ := start(t, 1)
		set := settled(w, simtest.With(simtest.DaemonSet("agent"), func(s *appsv1.DaemonSet) {
			s.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateDaemonSet{
				MaxSurge: new(intstr.FromInt32(1)), MaxUnavailable: new(intstr.FromInt32(0)),
			}
			s.Spec.Template.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: port}}
		}))
		w.Observe(func(e sim.Event) {
			if len(readyImages(w)) < 2 || len(slices.DeleteFunc(pods(w), func(p *corev1.Pod) bool { return kind.Terminating(p) })) > 3 {
				t.Errorf("too few or too many pods after %s", e.Fact)
			}
		})
		setImage(w, set, "app:2")
		simtest.Sequence(t, "images", readyImages(w), want, want)
		setImage(w, set, "app:3")
		isOutdated := func(p *corev1.Pod) bool { return p.Spec.Containers[0].Image == "app:2" }
		simtest.Equal(t, "a pod of the earlier rollout stays", slices.ContainsFunc(pods(w), isOutdated), false)
	}
}

func TestADaemonSetSaysWhyItsPodsAreRefused(t *testing.T) {
	w, _ := start(t, 1)
	set := settled(w, simtest.With(simtest.DaemonSet("agent"), func(s *appsv1.DaemonSet) { s.Spec.Template.Spec.PriorityClassName = "none" }))
	said := slices.ContainsFunc(simtest.All[*corev1.Event](w), func(e *corev1.Event) bool {
		return e.InvolvedObject.UID == set.UID && e.Reason == "FailedCreate" && strings.Contains(e.Message, "no PriorityClass")
	})
	simtest.Equal(t, "FailedCreate", said, true)
}

func TestADaemonSetMayBeginOnAnyNode(t *testing.T) {
	first := map[string]bool{}
	eachSeed(t, func(_ *testing.T, w simtest.World) {
		simtest.Create(w, simtest.DaemonSet("agent"))
		isPlaced := func(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" }
		w.RunUntil(time.Minute, func() bool { return slices.ContainsFunc(pods(w), isPlaced) })
		first[pods(w)[slices.IndexFunc(pods(w), isPlaced)].Spec.NodeName] = true
	})
	simtest.Equal(t, "nodes that came first", len(first), 2)
}
