package cluster_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
)

const gpu = "nvidia.com/gpu"

func nodeNamed(w simtest.World, name string) *corev1.Node {
	return sim.Lookup[*corev1.Node](w.Objects(), "", name)
}

func gpuNode() *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "big"},
		Spec:       corev1.NodeSpec{Taints: []corev1.Taint{{Key: gpu, Effect: corev1.TaintEffectNoSchedule}}},
		Status:     corev1.NodeStatus{Allocatable: corev1.ResourceList{gpu: resource.MustParse("1")}},
	}
}

func gpuPod(name string) *corev1.Pod {
	pod := simtest.Pod(name)
	pod.Spec.Containers[0].Resources.Limits = corev1.ResourceList{gpu: resource.MustParse("1"), "cpu": resource.MustParse("64")}
	pod.Spec.Tolerations = []corev1.Toleration{{Key: gpu, Operator: corev1.TolerationOpExists}}
	return pod
}

func TestNodesTakeZonesInTurnAndAReplacementTakesThatOfTheLostNode(t *testing.T) {
	w := simtest.New(t, 1)
	c, err := cluster.StartWithNodes(w.World, 4)
	simtest.Check(t, err)
	change(w, nodeNamed(w, "node-3"), func(n *corev1.Node) { n.Labels["disk"] = "ssd" })
	simtest.Check(t, c.PowerOff("node-3"))
	simtest.Check(t, c.AddNode())
	simtest.Check(t, c.AddNode())
	var zones []string
	for _, node := range simtest.All[*corev1.Node](w) {
		zones = append(zones, node.Labels[corev1.LabelTopologyZone])
	}
	simtest.Sequence(t, "zones", zones, "zone-a", "zone-b", "zone-c", "zone-a", "zone-c", "zone-b")
	labels := nodeNamed(w, "node-5").Labels
	simtest.Sequence(t, "labels", []string{labels["disk"], labels[corev1.LabelHostname]}, "ssd", "node-5")
}

func TestAKeptNodeComesBackWithItsTaintsAndResources(t *testing.T) {
	w, c := start(t, 1)
	simtest.Check(t, c.KeepNodeLike(gpuNode()))
	simtest.Check(t, c.PowerOff("big"))
	simtest.Check(t, c.AddNode())
	send(w, sim.Deletion(nodeNamed(w, "big")))
	simtest.Equal(t, "zone", nodeNamed(w, "big").Labels[corev1.LabelTopologyZone], "zone-c")
	simtest.Equal(t, "taints", len(nodeNamed(w, "big").Spec.Taints), 1)
	simtest.Equal(t, "node of the first", settled(w, gpuPod("a")).Spec.NodeName, "big")
	simtest.Equal(t, "node of the second", settled(w, gpuPod("b")).Spec.NodeName, "")
}

func TestAUsersNodeRunsPodsUntilItIsDeleted(t *testing.T) {
	w, c := start(t, 1)
	simtest.Create(w, gpuNode())
	pod := simtest.Create(w, gpuPod("a"))
	simtest.Check(t, c.AdoptNode("big"))
	w.Quiesce()
	simtest.Equal(t, "ready", kind.PodReady(simtest.Current(w, pod)), true)

	simtest.Check(t, c.PowerOff("big"))
	simtest.Check(t, c.AddNode())
	send(w, sim.Deletion(nodeNamed(w, "big")))
	simtest.Equal(t, "replaced once lost", nodeNamed(w, "big") != nil, true)

	send(w, sim.Deletion(nodeNamed(w, "big")))
	simtest.Equal(t, "gone once deleted", nodeNamed(w, "big") == nil, true)
	simtest.Sequence(t, "running", c.Nodes(), "node-1", "node-2")
}
