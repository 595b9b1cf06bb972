package cluster_test

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
)

func TestAPodWaitsForItsClaim(t *testing.T) {
	w, _ := start(t, 1)
	pod := settled(w, mountingData())
	simtest.Equal(t, "reason", kind.PodCondition(pod, corev1.PodScheduled).Reason, corev1.PodReasonUnschedulable)
	settled(w, simtest.Claim("data"))
	simtest.Equal(t, "ready", kind.PodReady(simtest.Current(w, pod)), true)
}

func TestAPodCanLandOnEitherNodeButReplicasAreSpread(t *testing.T) {
	together := map[bool]int{}
	eachSeed(t, func(t *testing.T, w simtest.World) {
		together[settled(w, simtest.Pod("a")).Spec.NodeName == settled(w, simtest.Pod("b")).Spec.NodeName]++
		settled(w, simtest.StatefulSet("db", 2))
		simtest.Equal(t, "the replicas share a node", pods(w)[2].Spec.NodeName == pods(w)[3].Spec.NodeName, false)
	})
	if together[true] == 0 || together[false] <= together[true] {
		t.Errorf("two pods shared a node in %d runs, and not in %d", together[true], together[false])
	}
}

func TestAWaitingPodIsTriedAgainWhenItCanBeHelped(t *testing.T) {
	terms := []corev1.PodAffinityTerm{{
		TopologyKey: corev1.LabelTopologyRegion, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "other"}},
	}}
	labelled := func(app string) *corev1.Pod {
		return simtest.With(simtest.Pod(app), func(p *corev1.Pod) { p.Labels = map[string]string{"app": app} })
	}
	apart := func(s *corev1.PodSpec) {
		s.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}}
	}
	for name, c := range map[string]struct {
		needs func(*corev1.PodSpec)
		help  func(w simtest.World, pod, other *corev1.Pod)
	}{
		"a pod goes": {apart, func(w simtest.World, _, other *corev1.Pod) { w.Must(sim.Deletion(other)) }},
		"a pod is relabelled": {apart, func(w simtest.World, _, other *corev1.Pod) {
			simtest.Edit(w, other, func(p *corev1.Pod) { p.Labels = nil })
		}},
		"a pod comes": {
			func(s *corev1.PodSpec) {
				near := terms[0].DeepCopy()
				near.LabelSelector.MatchLabels["app"] = "third"
				s.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{
					RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{*near},
				}}
			},
			func(w simtest.World, _, _ *corev1.Pod) { simtest.Create(w, labelled("third")) },
		},
		"a node is labelled": {
			func(s *corev1.PodSpec) { s.NodeSelector = map[string]string{"disk": "ssd"} },
			func(w simtest.World, _, _ *corev1.Pod) {
				simtest.Edit(w, nodeNamed(w, "node-2"), func(n *corev1.Node) { n.Labels["disk"] = "ssd" })
			},
		},
		"its gate is lifted": {
			func(s *corev1.PodSpec) { s.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/gate"}} },
			func(w simtest.World, pod, _ *corev1.Pod) {
				simtest.Edit(w, pod, func(p *corev1.Pod) { p.Spec.SchedulingGates = nil })
			},
		},
	} {
		w, _ := start(t, 1)
		other := settled(w, labelled("other"))
		pod := settled(w, simtest.With(simtest.Pod("waits"), func(p *corev1.Pod) { c.needs(&p.Spec) }))
		simtest.Equal(t, "node before "+name, pod.Spec.NodeName, "")
		c.help(w, pod, other)
		w.Quiesce()
		simtest.Equal(t, "ready after "+name, kind.PodReady(simtest.Current(w, pod)), true)
	}
}

func TestTheRoomThatPreemptionMakesGoesToThePreemptor(t *testing.T) {
	eachSeed(t, func(t *testing.T, w simtest.World) {
		wholeNode := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("64")}
		simtest.Create(w, &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "urgent"}, Value: 1})
		settled(w, simtest.With(simtest.Deployment("web", 2), func(d *appsv1.Deployment) {
			d.Spec.Template.Spec.Containers[0].Resources.Requests = wholeNode
		}))
		deleted := 0
		w.Objects().Subscribe(kind.Pod, func(c sim.Change) {
			if c.New == nil {
				deleted++
			}
		})
		pod := settled(w, simtest.With(simtest.Pod("urgent"), func(p *corev1.Pod) {
			p.Spec.PriorityClassName, p.Spec.Containers[0].Resources.Requests = "urgent", wholeNode
		}))
		simtest.Equal(t, "ready", kind.PodReady(pod), true)
		simtest.Equal(t, "victims", deleted, 1)
	})
}

func TestAPodThatASpreadHoldsBackWaitsUntilTheOtherHasGone(t *testing.T) {
	w, c := start(t, 1)
	defer c.IgnoreSIGTERM(func(*corev1.Pod) {})()
	spread := func(name string) *corev1.Pod {
		pod := simtest.Pod(name)
		pod.Labels = map[string]string{"app": "spread"}
		pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			MaxSkew: 1, MinDomains: new(int32(2)), TopologyKey: corev1.LabelTopologyRegion, WhenUnsatisfiable: corev1.DoNotSchedule,
			LabelSelector: &metav1.LabelSelector{MatchLabels: pod.Labels},
		}}
		return settled(w, pod)
	}
	first, second := spread("a"), spread("b")
	isPlaced := func() bool { return sim.Lookup[*corev1.Pod](w.Objects(), second.Namespace, "b").Spec.NodeName != "" }
	if _, err := w.Do(sim.Identity{Name: "user", Role: sim.User}, sim.Deletion(first)); err != nil {
		t.Fatal(err)
	}
	w.RunFor(10 * time.Second)
	simtest.Equal(t, "placed while the first stops", isPlaced(), false)
	w.RunFor(time.Minute)
	simtest.Equal(t, "placed once it has gone", isPlaced(), true)
}
