package controllers

import (
	"cmp"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/event"
	"github.com/squall/squall/sim/kind"
)

// The wait before a failed pod is replaced.
const (
	firstJobBackoff = 10 * time.Second
	lastJobBackoff  = 10 * time.Minute
)

var jobs = controller{
	name:    "job-controller",
	kind:    kind.Job,
	lags:    true,
	expects: kind.Pod,
	sync:    func(s session, o kind.Object) error { return syncJob(s, o.(*batchv1.Job)) },
	watch: func(v *view, q *queue) {
		watchOwned(v, q, kind.Pod)
		watchFailures(v, q.world)
	},
}

// syncJob stores what it makes of the pods before it acts on them, so that a crash between the two loses no count.
func syncJob(s session, old *batchv1.Job) error {
	if by := old.Spec.ManagedBy; jobEnd(old) != nil || (by != nil && *by != batchv1.JobControllerName) {
		return nil
	}
	if s.expecting() {
		return nil
	}
	pods, err := claim[*corev1.Pod](s, old, old.Spec.Selector, nil)
	if err != nil {
		return err
	}
	job := old.DeepCopy()
	tally(job, pods)
	judge(s, job, pods)
	if !kind.Same(&job.Status, &old.Status) {
		return reportJob(s, job)
	}
	last := lastFailuresOf(job, pods)
	for _, pod := range pods {
		if tracked(pod) && (outcome(job, pod) != "" || kind.Terminating(job)) && !last.holds(job, pod) {
			// One at a time: the change has the Job queued again.
			return s.removeFinalizer(pod, batchv1.JobTrackingFinalizer)
		}
	}
	return matchParallelism(s, job, pods)
}

func reportJob(s session, job *batchv1.Job) error {
	err := s.updateStatus(job)
	if failed := jobCondition(job, batchv1.JobFailed); err == nil && failed != nil {
		event.Warn(s.Actor, job, failed.Reason, failed.Message)
	}
	return err
}

func matchParallelism(s session, job *batchv1.Job, pods []*corev1.Pod) error {
	if kind.Terminating(job) {
		return nil
	}
	running := slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool { return !active(pod) })
	wanted := wantedActive(job, len(running))
	if surplus := surplusPods(job, running, wanted); len(surplus) > 0 {
		return stopPods(s, job, surplus)
	}
	if *job.Spec.PodReplacementPolicy == batchv1.Failed {
		running = slices.DeleteFunc(slices.Clone(pods), kind.PodFinished)
	}
	if len(running) >= wanted || (!retriesByIndex(job) && !s.reached(s.failureStreaks[job.UID].retryAt(), job)) {
		return nil
	}
	for _, pod := range newJobPods(s, job, pods, running, wanted-len(running)) {
		pod.Finalizers = append(pod.Finalizers, batchv1.JobTrackingFinalizer)
		if err := s.createPod(pod, job); err != nil {
			return err
		}
	}
	return nil
}

func wantedActive(job *batchv1.Job, running int) int {
	succeeded, _ := totals(job)
	switch spec := &job.Spec; {
	case *spec.Suspend || verdict(job) != nil:
		return 0
	case spec.Completions != nil:
		return int(max(0, min(*spec.Parallelism, *spec.Completions-succeeded)))
	case succeeded > 0:
		return running // With no count to reach, one success means that the work has run out.
	}
	return int(*job.Spec.Parallelism)
}

// surplusPods returns the pods that have no index to work on, or else those that are least advanced.
func surplusPods(job *batchv1.Job, running []*corev1.Pod, wanted int) []*corev1.Pod {
	slices.SortStableFunc(running, func(a, b *corev1.Pod) int {
		return cmp.Or(cmp.Compare(progress(b), progress(a)), a.CreationTimestamp.Compare(b.CreationTimestamp.Time))
	})
	if idle := withoutWork(job, running); len(idle) > 0 {
		return idle
	}
	return running[min(wanted, len(running)):]
}

// stopPods first releases a pod that is merely not needed, so that its end does not count as a failure.
func stopPods(s session, job *batchv1.Job, pods []*corev1.Pod) error {
	for _, pod := range pods {
		if tracked(pod) && jobCondition(job, batchv1.JobFailureTarget) == nil {
			if err := s.removeFinalizer(pod, batchv1.JobTrackingFinalizer); err != nil {
				return err
			}
		}
		if err := s.delete(pod); err != nil {
			return err
		}
	}
	return nil
}

func newJobPods(s session, job *batchv1.Job, all, running []*corev1.Pod, n int) (pods []*corev1.Pod) {
	if indexed(job) {
		last := lastFailuresOf(job, all)
		for _, index := range openIndexes(job, running, n+len(last)) {
			if len(pods) == n || !s.reached(last.retryAt(index), job) {
				continue
			}
			pod := indexedPod(job, index)
			if retriesByIndex(job) {
				last.handOver(job, index, pod)
			}
			pods = append(pods, pod)
		}
		return pods
	}
	for range n {
		pods = append(pods, podFrom(&job.Spec.Template, job))
	}
	return pods
}

// failureStreak is kept apart from the pods, since those that failed by being deleted are gone.
type failureStreak struct {
	backoff time.Duration
	last    time.Time
}

func (f failureStreak) retryAt() time.Time { return f.last.Add(f.backoff) }

func watchFailures(v *view, w *sim.World) {
	v.Subscribe(kind.Job, func(c sim.Change) {
		if c.New == nil {
			delete(v.failureStreaks, c.Old.GetUID())
		}
	})
	v.Subscribe(kind.Pod, func(c sim.Change) {
		old, _ := c.Old.(*corev1.Pod)
		pod, _ := c.New.(*corev1.Pod)
		if old == nil || pod == nil || !tracked(pod) || active(pod) {
			return
		}
		switch job := v.jobOf(pod); {
		case job == nil || outcome(job, old) != "" || outcome(job, pod) == "":
		case pod.Status.Phase == corev1.PodSucceeded:
			delete(v.failureStreaks, job.UID)
		default:
			backoff := min(max(2*v.failureStreaks[job.UID].backoff, firstJobBackoff), lastJobBackoff)
			v.failureStreaks[job.UID] = failureStreak{backoff: backoff, last: w.Time()}
		}
	})
}

func (v *view) jobOf(pod kind.Object) (job *batchv1.Job) {
	if ref := metav1.GetControllerOfNoCopy(pod); ref != nil {
		job, _ = v.ownerOf(pod, *ref).(*batchv1.Job)
	}
	return job
}
