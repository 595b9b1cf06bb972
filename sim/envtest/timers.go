package envtest

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// reaction is the real time that a real controller gets to act on a poke.
const reaction = 400 * time.Millisecond

// timers has the real controllers' timers run out in virtual time. When one is due, the server's copy of its object is
// changed so that the controller finds it overdue. The world is not shown that change.
type timers struct {
	*backend
	running map[timerName]*sim.Timer
	// since holds when each began to count.
	since map[timerName]time.Duration
	// cut holds Jobs as they were before their deadline or their time to live was set to zero.
	cut map[timerName]*batchv1.Job
}

type timerName struct {
	of    types.UID
	field string
}

const (
	progressDeadline = "progressDeadlineSeconds"
	activeDeadline   = "activeDeadlineSeconds"
	timeToLive       = "ttlSecondsAfterFinished"
	// settling names the wait that keeps the world from settling before an object's timer.
	settling = "settling"
)

func startTimers(b *backend) *timers {
	t := &timers{
		backend: b, running: map[timerName]*sim.Timer{}, since: map[timerName]time.Duration{}, cut: map[timerName]*batchv1.Job{},
	}
	b.world.Objects().Subscribe(kind.Deployment, t.followDeployment)
	b.world.Objects().Subscribe(kind.Job, t.followJob)
	b.world.Objects().Subscribe(kind.Pod, t.followPod)
	b.world.Objects().Subscribe(kind.Pod, t.awaitJobBatch)
	b.world.Objects().Subscribe(quotaKind, b.awaitRecount)
	return t
}

func (t *timers) stop(name timerName) {
	if timer := t.running[name]; timer != nil {
		timer.Stop()
	}
	delete(t.running, name)
}

func (t *timers) set(name timerName, after time.Duration, due func()) {
	t.stop(name)
	t.running[name] = t.world.After(max(0, after), due)
}

// poke patches the server's copy of an object. One that has gone or changed meanwhile needs none.
func (b *backend) poke(key sim.Key, subresource string, how types.PatchType, patch string) {
	r := sim.Request{
		Verb: sim.VerbPatch, Kind: key.Kind, Namespace: key.Namespace, Name: key.Name, Subresource: subresource,
		PatchType: how, Patch: []byte(patch), Manager: controllerManager, SkipWebhooks: true,
	}
	outer := b.sending
	b.sending = r
	_, _ = b.remote.do(r)
	b.sending = outer
	b.holdFor(reaction)
}

func (b *backend) holdFor(d time.Duration) {
	if end := time.Now().Add(d); end.After(b.heldUntil) {
		b.heldUntil = end
	}
}

func seconds[T int32 | int64](n T) time.Duration {
	return time.Duration(min(int64(n), 1<<31)) * time.Second
}

// progressing returns the condition of a Deployment whose deadline is running, or nil.
func progressing(d *appsv1.Deployment) *appsv1.DeploymentCondition {
	if d == nil || d.Spec.Paused {
		return nil
	}
	i := slices.IndexFunc(d.Status.Conditions, func(c appsv1.DeploymentCondition) bool {
		return c.Type == appsv1.DeploymentProgressing && c.Status != corev1.ConditionFalse && c.Reason != "NewReplicaSetAvailable"
	})
	if i < 0 {
		return nil
	}
	return &d.Status.Conditions[i]
}

func (t *timers) followDeployment(c sim.Change) {
	old, _ := c.Old.(*appsv1.Deployment)
	d, _ := c.New.(*appsv1.Deployment)
	key, uid := sim.KeyOf(c.Object()), c.Object().GetUID()
	name, wait := timerName{uid, progressDeadline}, timerName{uid, settling}
	before, now := progressing(old), progressing(d)
	switch {
	case now == nil || *d.Spec.ProgressDeadlineSeconds == math.MaxInt32:
		t.stop(name)
		t.stop(wait)
		return
	case before == nil || before.Message != now.Message || advanced(&old.Status, &d.Status):
		t.since[name] = t.world.Now()
	case *old.Spec.ProgressDeadlineSeconds == *d.Spec.ProgressDeadlineSeconds:
		return
	}
	end := max(t.world.Now(), t.since[name]+seconds(*d.Spec.ProgressDeadlineSeconds)+time.Second)
	t.set(name, end-t.world.Now(), func() {
		t.poke(key, "status", types.StrategicMergePatchType,
			`{"status":{"conditions":[{"type":"Progressing","lastUpdateTime":"1900-01-01T00:00:00Z"}]}}`)
	})
	t.stop(wait)
	t.running[wait] = t.world.AwaitDeadline(key, end)
}

// advanced goes by the counts, since the condition's own time stands still for a whole real second.
func advanced(before, after *appsv1.DeploymentStatus) bool {
	gains := [...]int32{
		after.UpdatedReplicas - before.UpdatedReplicas, after.ReadyReplicas - before.ReadyReplicas,
		after.AvailableReplicas - before.AvailableReplicas,
		(before.Replicas - before.UpdatedReplicas) - (after.Replicas - after.UpdatedReplicas),
	}
	return slices.Max(gains[:]) > 0
}

func hasEnded(job *batchv1.Job) bool {
	return slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool {
		return (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed) && c.Status == corev1.ConditionTrue
	})
}

func (t *timers) followJob(c sim.Change) {
	job := c.Object().(*batchv1.Job)
	isActive := c.New != nil && job.Status.StartTime != nil && !*job.Spec.Suspend && !hasEnded(job)
	t.countDown(job, activeDeadline, isActive, job.Spec.ActiveDeadlineSeconds)
	var ttl *int64
	if job.Spec.TTLSecondsAfterFinished != nil {
		ttl = new(int64(*job.Spec.TTLSecondsAfterFinished))
	}
	t.countDown(job, timeToLive, c.New != nil && hasEnded(job), ttl)
}

// awaitJobBatch holds virtual time for the real Job controller, which looks at a pod's end only after a second.
func (t *timers) awaitJobBatch(c sim.Change) {
	pod := c.Object().(*corev1.Pod)
	if pod.Labels[batchv1.JobNameLabel] != "" && (kind.PodFinished(pod) || kind.Terminating(pod)) {
		t.holdFor(time.Second + reaction)
	}
}

// countDown sets a field of a Job to zero once a state has lasted for that many seconds.
func (t *timers) countDown(job *batchv1.Job, field string, inState bool, limit *int64) {
	name := timerName{job.UID, field}
	if _, begun := t.since[name]; !inState {
		delete(t.since, name)
	} else if !begun {
		t.since[name] = t.world.Now()
	}
	if !inState || limit == nil || *limit == 0 || t.cut[name] != nil {
		t.stop(name)
		return
	}
	t.set(name, t.since[name]+seconds(*limit)-t.world.Now(), func() {
		t.cut[name] = job
		t.poke(sim.KeyOf(job), "", types.MergePatchType, fmt.Sprintf(`{"spec":{%q:0}}`, field))
	})
}

// hide takes the pokes out of a copy of the server's object.
func (t *timers) hide(o kind.Object) {
	if t == nil {
		return
	}
	if _, retried := o.GetAnnotations()[retryAnnotation]; retried {
		o.SetAnnotations(maps.Clone(o.GetAnnotations()))
		delete(o.GetAnnotations(), retryAnnotation)
	}
	if pod, isPod := o.(*corev1.Pod); isPod {
		restoreReadiness(pod)
	}
	job, isJob := o.(*batchv1.Job)
	if !isJob {
		return
	}
	spec := &job.Spec
	if whole := t.cut[timerName{job.UID, activeDeadline}]; whole != nil && ptr.Deref(spec.ActiveDeadlineSeconds, 1) == 0 {
		spec.ActiveDeadlineSeconds, job.Generation = whole.Spec.ActiveDeadlineSeconds, job.Generation-1
	}
	if whole := t.cut[timerName{job.UID, timeToLive}]; whole != nil && ptr.Deref(spec.TTLSecondsAfterFinished, 1) == 0 {
		spec.TTLSecondsAfterFinished, job.Generation = whole.Spec.TTLSecondsAfterFinished, job.Generation-1
	}
}
