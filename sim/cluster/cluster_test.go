package cluster_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
)

func start(t *testing.T, seed uint64) (simtest.World, *cluster.Cluster) {
	t.Helper()
	w := simtest.New(t, seed)
	c, err := cluster.Start(w.World)
	simtest.Check(t, err)
	return w, c
}

// eachSeed runs a test under several schedules.
func eachSeed(t *testing.T, test func(*testing.T, simtest.World)) {
	for seed := range uint64(20) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w, _ := start(t, seed)
			test(t, w)
		})
	}
}

// settled creates an object, and returns it as it is once the cluster has settled.
func settled[T kind.Object](w simtest.World, o T) T {
	w.T.Helper()
	o = simtest.Create(w, o)
	w.Quiesce()
	return simtest.Current(w, o)
}

func change[T kind.Object](w simtest.World, o T, edit func(T)) T {
	w.T.Helper()
	simtest.Edit(w, o, edit)
	w.Quiesce()
	return simtest.Current(w, o)
}

func send(w simtest.World, r sim.Request) {
	w.T.Helper()
	w.Must(r)
	w.Quiesce()
}

func setImage[T kind.Object](w simtest.World, o T, image string) T {
	w.T.Helper()
	return change(w, o, func(o T) { kind.Template(o).Spec.Containers[0].Image = image })
}

func pods(w simtest.World) []*corev1.Pod { return simtest.All[*corev1.Pod](w) }

func readyImages(w simtest.World) (images []string) {
	for _, pod := range pods(w) {
		if kind.PodReady(pod) {
			images = append(images, pod.Spec.Containers[0].Image)
		}
	}
	return images
}

// podSteps returns a function that gives the turning points of pods since it was last called.
func podSteps(w simtest.World) func() []string {
	var steps []string
	w.Objects().Subscribe(kind.Pod, func(c sim.Change) {
		name := c.Object().GetName()
		switch {
		case c.Old == nil:
			steps = append(steps, "add "+name)
		case c.New == nil:
			steps = append(steps, "gone "+name)
		case c.BeginsDeletion():
			steps = append(steps, "stop "+name)
		case kind.PodReady(c.New.(*corev1.Pod)) && !kind.PodReady(c.Old.(*corev1.Pod)):
			steps = append(steps, "ready "+name)
		}
	})
	return func() (taken []string) {
		taken, steps = steps, nil
		return taken
	}
}

func TestControllersConvergeAndReplayDespiteFailures(t *testing.T) {
	run := func(t *testing.T, seed uint64) uint64 {
		w, c := start(t, seed)
		w.Intercept(func(call sim.Call, next func(sim.Call) (sim.Response, error)) (sim.Response, error) {
			if w.Rand("refused").Percent(20) {
				return sim.Response{}, apierrors.NewServiceUnavailable("refused")
			}
			response, err := next(call)
			if w.Rand("lost").Percent(10) {
				return sim.Response{}, apierrors.NewTimeoutError("the answer was lost", 1)
			}
			return response, err
		})
		workloads := []kind.Object{withStorage(simtest.StatefulSet("db", 2)), simtest.Deployment("web", 3), simtest.DaemonSet("agent")}
		for _, o := range workloads {
			simtest.Create(w, o)
		}
		w.RunFor(2 * time.Second)
		c.RebootControllers(time.Minute)
		for _, o := range workloads {
			setImage(w, o, "app:2")
		}
		simtest.Sequence(t, "ready images", readyImages(w), slices.Repeat([]string{"app:2"}, 7)...)
		simtest.Equal(t, "volumes", len(simtest.All[*corev1.PersistentVolume](w)), 2)
		for _, o := range workloads {
			send(w, simtest.Propagated(simtest.Current(w, o), metav1.DeletePropagationForeground))
		}
		for _, k := range []*kind.Kind{kind.Pod, kind.ReplicaSet, kind.ControllerRevision, kind.StatefulSet, kind.Deployment, kind.DaemonSet} {
			simtest.Sequence(t, k.Resource, simtest.Names(w.Objects().List(k)))
		}
		return w.Digest()
	}
	for seed := range uint64(20) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { simtest.Equal(t, "digest of a replay", run(t, seed), run(t, seed)) })
	}
}

func TestWorkloadsConvergeAfterHurriedChanges(t *testing.T) {
	eachSeed(t, func(t *testing.T, w simtest.World) {
		set := withStorage(simtest.StatefulSet("db", 1))
		set.Spec.PersistentVolumeClaimRetentionPolicy = &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{WhenScaled: appsv1.DeletePersistentVolumeClaimRetentionPolicyType}
		workloads := []kind.Object{simtest.Create(w, set), simtest.Create(w, simtest.Deployment("web", 1)), simtest.Create(w, simtest.DaemonSet("agent"))}
		apply := func(o kind.Object, image string, replicas int) {
			simtest.Edit(w, o, func(o kind.Object) {
				kind.Template(o).Spec.Containers[0].Image = image
				if count := kind.Replicas(o); count != nil {
					**count = int32(replicas)
				}
			})
		}
		r := w.Rand("test")
		for range 60 {
			apply(workloads[r.IntN(3)], fmt.Sprint("app:", r.IntN(3)), r.IntN(4))
			if all := pods(w); len(all) > 0 && r.Percent(30) {
				w.Must(sim.Deletion(all[r.IntN(len(all))]))
			}
			w.RunFor(r.Between(0, 4*time.Second))
		}
		for _, o := range workloads {
			apply(o, "app:1", 2)
		}
		w.Quiesce()
		simtest.Equal(t, "pods", len(pods(w)), 6)
		simtest.Sequence(t, "ready images", readyImages(w), slices.Repeat([]string{"app:1"}, 6)...)
	})
}
