package cluster_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
)

func revisions(w simtest.World) (list []string) {
	for _, set := range simtest.All[*appsv1.ReplicaSet](w) {
		list = append(list, set.Annotations["deployment.kubernetes.io/revision"]+" "+set.Spec.Template.Spec.Containers[0].Image)
	}
	slices.Sort(list)
	return list
}

func TestARollingUpdateKeepsItsBounds(t *testing.T) {
	const replicas = 4
	for _, c := range []struct{ surge, unavailable int }{{1, 0}, {0, 1}, {1, 1}, {3, 2}} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			eachSeed(t, func(t *testing.T, w simtest.World) {
				d := simtest.Deployment("web", replicas)
				d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromInt(c.surge)), MaxUnavailable: new(intstr.FromInt(c.unavailable))}
				settled(w, d)
				w.Observe(func(e sim.Event) {
					// Kubernetes bounds what the ReplicaSets ask for: their pods can lag.
					asked := 0
					for _, set := range simtest.All[*appsv1.ReplicaSet](w) {
						asked += int(*set.Spec.Replicas)
					}
					if ready := len(readyImages(w)); asked > replicas+c.surge || ready < replicas-c.unavailable {
						t.Errorf("after %s: %d asked for, %d ready", e.Fact, asked, ready)
					}
				})
				simtest.Equal(t, "updated", setImage(w, d, "app:2").Status.UpdatedReplicas, replicas)
				simtest.Sequence(t, "images", readyImages(w), slices.Repeat([]string{"app:2"}, replicas)...)
			})
		})
	}
}

func TestRecreateNeverRunsTwoVersions(t *testing.T) {
	eachSeed(t, func(t *testing.T, w simtest.World) {
		d := simtest.Deployment("web", 2)
		d.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
		w.Observe(func(sim.Event) {
			all := pods(w)
			for _, pod := range all {
				simtest.Equal(t, "image", pod.Spec.Containers[0].Image, all[0].Spec.Containers[0].Image)
			}
		})
		setImage(w, settled(w, d), "app:2")
		simtest.Sequence(t, "images", readyImages(w), "app:2", "app:2")
	})
}

func TestHistoryIsTrimmedAndReusedByARollBack(t *testing.T) {
	w, _ := start(t, 1)
	d := settled(w, simtest.With(simtest.Deployment("web", 2), func(d *appsv1.Deployment) { d.Spec.RevisionHistoryLimit = new(int32(1)) }))
	setImage(w, d, "app:2")
	setImage(w, d, "app:3")
	simtest.Sequence(t, "history", revisions(w), "2 app:2", "3 app:3")
	setImage(w, d, "app:2")
	simtest.Sequence(t, "history after the roll-back", revisions(w), "3 app:3", "4 app:2")
	simtest.Sequence(t, "images", readyImages(w), "app:2", "app:2")
}

func TestAReplicaSetReplacesAPodThatLeavesItsSelector(t *testing.T) {
	w, _ := start(t, 1)
	settled(w, simtest.Deployment("web", 1))
	released := change(w, pods(w)[0], func(p *corev1.Pod) { p.Labels = nil })
	simtest.Equal(t, "owners", len(released.OwnerReferences), 0)
	simtest.Equal(t, "ready pods", len(readyImages(w)), 2)
}

func TestARollBackThatScalesNothingIsStillANewRevision(t *testing.T) {
	for _, strategy := range []appsv1.DeploymentStrategyType{appsv1.RollingUpdateDeploymentStrategyType, appsv1.RecreateDeploymentStrategyType} {
		w, _ := start(t, 1)
		d := settled(w, simtest.With(simtest.Deployment("web", 0), func(d *appsv1.Deployment) { d.Spec.Strategy.Type = strategy }))
		setImage(w, d, "app:2")
		setImage(w, d, "app:1")
		simtest.Sequence(t, string(strategy), revisions(w), "2 app:2", "3 app:1")
	}
}

func TestAScaleDownTakesACheapPodFirstAndThenAMuchYoungerOne(t *testing.T) {
	eachSeed(t, func(t *testing.T, w simtest.World) {
		names := func() (all []string) {
			for _, pod := range w.Objects().List(kind.Pod) {
				all = append(all, pod.GetName())
			}
			return all
		}
		scale := func(d *appsv1.Deployment, replicas int32) *appsv1.Deployment {
			return change(w, d, func(d *appsv1.Deployment) { *d.Spec.Replicas = replicas })
		}
		d := simtest.Deployment("web", 1)
		d.Spec.Template.Spec.NodeName = "node-1"
		d = settled(w, d)
		old := names()
		w.RunFor(24 * time.Hour)
		d = scale(scale(d, 3), 1)
		simtest.Sequence(t, "pods", names(), old...)

		d = scale(d, 2)
		change(w, sim.Lookup[*corev1.Pod](w.Objects(), d.Namespace, old[0]), func(pod *corev1.Pod) {
			metav1.SetMetaDataAnnotation(&pod.ObjectMeta, corev1.PodDeletionCost, "-1")
		})
		scale(d, 1)
		simtest.Equal(t, "the cheap pod stays", names()[0] == old[0], false)
	})
}
