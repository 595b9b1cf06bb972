package cluster_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
)

// freeze has the controllers' cache of a kind stand still for a while.
func freeze(c *cluster.Cluster, frozen *kind.Kind, length time.Duration) {
	w := c.World()
	end := w.Now() + length
	w.ExtendFaults(length)
	w.After(length, c.LagControllers(func(k *kind.Kind) time.Duration {
		if k == frozen {
			return end - w.Now()
		}
		return time.Second
	}))
}

func TestAStaleStatefulSetMakesItsPodAndClaimAgain(t *testing.T) {
	w, c := start(t, 1)
	set := settled(w, withStorage(simtest.StatefulSet("db", 1)))
	claim := simtest.All[*corev1.PersistentVolumeClaim](w)[0]
	made := countCreations(w, kind.Pod)
	freeze(c, kind.StatefulSet, 30*time.Second)
	w.Must(sim.Deletion(set))
	send(w, sim.Deletion(claim))
	simtest.Equal(t, "a pod was made again", *made > 0, true)
	simtest.Sequence(t, "pods", simtest.Names(pods(w)))
	simtest.Equal(t, "the first claim is kept", w.Has(claim), false)
	simtest.Equal(t, "claims", len(simtest.All[*corev1.PersistentVolumeClaim](w)), 1)
}

func TestControllersWaitToSeeTheirOwnPodsForFiveMinutes(t *testing.T) {
	for length, want := range map[time.Duration]int{4 * time.Minute: 3, 7 * time.Minute: 6} {
		w, c := start(t, 1)
		made := countCreations(w, kind.Pod)
		freeze(c, kind.Pod, length)
		d := simtest.Create(w, simtest.Deployment("web", 2))
		job := simtest.Create(w, newJob(batchv1.JobSpec{}))
		w.RunFor(length - time.Minute)
		simtest.Edit(w, d, func(d *appsv1.Deployment) { d.Annotations["touched"] = "yes" })
		simtest.Edit(w, job, func(j *batchv1.Job) { j.Annotations = map[string]string{"touched": "yes"} })
		w.Quiesce()
		simtest.Equal(t, fmt.Sprint("pods made with a lag of ", length), *made, want)
		simtest.Equal(t, "ready pods", len(readyImages(w)), 2)
	}
}

func TestAStaleWorkloadDoesNotAdoptWhatItsDeletionOrphaned(t *testing.T) {
	w, c := start(t, 1)
	set := settled(w, simtest.StatefulSet("db", 1))
	pod := pods(w)[0]
	freeze(c, kind.StatefulSet, time.Minute)
	send(w, simtest.Propagated(set, metav1.DeletePropagationOrphan))
	simtest.Equal(t, "the pod is kept", w.Has(pod), true)
}

func TestAServiceGetsOneSliceThoughItsControllerCannotSeeIt(t *testing.T) {
	w, c := start(t, 1)
	made := countCreations(w, kind.EndpointSlice)
	freeze(c, kind.EndpointSlice, 10*time.Minute)
	simtest.Create(w, simtest.Deployment("web", 2))
	settled(w, simtest.With(simtest.Service("web", ""), func(s *corev1.Service) { s.Spec.Selector = map[string]string{"app": "web"} }))
	simtest.Sequence(t, "slices made, and endpoints", []int{*made, len(simtest.All[*discoveryv1.EndpointSlice](w)[0].Endpoints)}, 1, 2)
}

func TestWorkloadsConvergeAndReplayDespiteLags(t *testing.T) {
	run := func(seed uint64) uint64 {
		w, c := start(t, seed)
		workloads := []kind.Object{simtest.Create(w, withStorage(simtest.StatefulSet("db", 2))), simtest.Create(w, simtest.Deployment("web", 2))}
		job := simtest.Create(w, newJob(batchv1.JobSpec{Completions: new(int32(6)), Parallelism: new(int32(2))}))
		kinds := []*kind.Kind{kind.Pod, kind.Claim, kind.StatefulSet, kind.ControllerRevision, kind.Deployment, kind.ReplicaSet, kind.Job}
		r := w.Rand("test")
		for i := range 12 {
			w.RunFor(r.Between(0, 8*time.Second))
			freeze(c, kinds[r.IntN(len(kinds))], r.Between(time.Second, 20*time.Second))
			simtest.Edit(w, workloads[i%2], func(o kind.Object) { kind.Template(o).Spec.Containers[0].Image = fmt.Sprint("app:", i/2%3) })
			if r.Percent(10) {
				c.RebootControllers(time.Second)
			}
		}
		w.Quiesce()
		simtest.Sequence(t, "ready images", readyImages(w), slices.Repeat([]string{"app:2"}, 4)...)
		simtest.Sequence(t, "successes and pods", []int{int(simtest.Current(w, job).Status.Succeeded), len(pods(w))}, 6, 10)
		return w.Digest()
	}
	for seed := range uint64(10) {
		simtest.Equal(t, "digest of a replay", run(seed), run(seed))
	}
}
