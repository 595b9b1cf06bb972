package sim

import (
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/kind"
)

const (
	// stepsForEachPod lets each pod be replaced three times. A pod stops, goes, passes its probe, gets ready
	// and gets available.
	stepsForEachPod = 3 * 5
	mostDeadlines   = 3
	// While the world settles, one owner's size may rise mostGrowth times, and there may be mostOwners of them.
	// Past that, it is taken to grow without end.
	mostGrowth = 300
	mostOwners = 3000
)

// rollouts tells slow progress from going round in circles. The pods under one owner have a number of steps
// to take, which follows from how many they are. Pods that are replaced for ever run out of them.
type rollouts struct {
	world    *World
	byOwner  map[ownerID]*rollout
	owners   map[Key]*rollout
	lastStep time.Duration
	// deadlines counts those that each workload has passed.
	deadlines map[Key]int
}

// ownerID goes by name, so that an owner which is made again and again gains nothing.
type ownerID struct{ namespace, kind, name string }

type rollout struct{ pods, size, growth, steps int }

func newRollouts(w *World) *rollouts {
	r := &rollouts{world: w, byOwner: map[ownerID]*rollout{}, owners: map[Key]*rollout{}, deadlines: map[Key]int{}}
	for _, pod := range Only[*corev1.Pod](w.objects.List(kind.Pod)) {
		if !kind.PodFinished(pod) {
			of := r.of(pod)
			of.pods++
			of.size = max(of.size, of.pods, r.asked(pod))
		}
	}
	return r
}

// of remembers its answer, since a pod's owners may be gone before it is.
func (r *rollouts) of(pod *corev1.Pod) *rollout {
	key := KeyOf(pod)
	if r.owners[key] == nil {
		id := ownerID{namespace: pod.Namespace}
		// A pod's ReplicaSet, that one's Deployment, and whatever made the Deployment.
		for o, depth := kind.Object(pod), 0; o != nil && depth < 3; depth++ {
			ref := metav1.GetControllerOfNoCopy(o)
			if ref == nil {
				break
			}
			id.kind, id.name, o = ref.Kind, ref.Name, r.controllerOf(o)
		}
		if r.byOwner[id] == nil {
			r.byOwner[id] = &rollout{}
		}
		r.owners[key] = r.byOwner[id]
	}
	return r.owners[key]
}

// asked returns how many pods the pod's workload is to run, or 0.
func (r *rollouts) asked(pod *corev1.Pod) int {
	var count *int32
	switch workload := r.controllerOf(pod).(type) {
	case nil:
	case *batchv1.Job:
		count = workload.Spec.Completions
	default:
		if replicas := kind.Replicas(workload); replicas != nil {
			count = *replicas
		}
	}
	return int(ptr.Deref(count, 0))
}

// controllerOf returns an object's controller if that is of a built-in kind and still there, or else nil.
func (r *rollouts) controllerOf(o kind.Object) kind.Object {
	ref := metav1.GetControllerOfNoCopy(o)
	if ref == nil || kind.Named(ref.Kind) == nil {
		return nil
	}
	return r.world.objects.Get(Key{Kind: kind.Named(ref.Kind), Namespace: o.GetNamespace(), Name: ref.Name})
}

func (r *rollouts) observe(c Change) {
	if r == nil {
		return
	}
	pod := c.Object().(*corev1.Pod)
	before, _ := c.Old.(*corev1.Pod)
	wasLive, isLive := before != nil && !kind.PodFinished(before), c.New != nil && !kind.PodFinished(pod)
	switch {
	case isLive && !wasLive:
		of := r.of(pod)
		of.pods++
		if size := max(of.pods, r.asked(pod)); size > of.size {
			of.size = size
			of.growth++
		}
	case wasLive && !isLive:
		r.of(pod).pods--
		r.step(pod)
	case isLive && kind.PodReady(pod) && !kind.PodReady(before):
		r.step(pod)
	}
	if c.New == nil {
		delete(r.owners, KeyOf(pod))
	}
}

func (r *rollouts) step(pod *corev1.Pod) {
	if r != nil && r.mayStep(pod) {
		r.of(pod).steps++
		r.lastStep = r.world.now
	}
}

// passDeadline is a step too, so that a deadline may be longer than the world's patience.
func (r *rollouts) passDeadline(workload Key) {
	if r != nil && r.deadlines[workload] < mostDeadlines && len(r.deadlines) <= mostOwners {
		r.deadlines[workload]++
		r.lastStep = r.world.now
	}
}

func (r *rollouts) mayStep(pod *corev1.Pod) bool {
	of := r.of(pod)
	return of.steps < of.size*stepsForEachPod && of.growth <= mostGrowth && len(r.byOwner) <= mostOwners
}

// waiting reports whether a rollout's next step is only a matter of time.
func (r *rollouts) waiting() bool {
	return slices.ContainsFunc(r.world.waits, func(wait podWait) bool {
		return wait.timer.ticket != 0 && wait.pod != nil && r.mayStep(wait.pod)
	})
}
