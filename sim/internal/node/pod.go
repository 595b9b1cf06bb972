package node

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

const (
	never      = time.Duration(1<<63 - 1)
	retryDelay = 2 * time.Second
)

// podWorker runs one pod. Each pass moves its containers on as far as the time allows, and reports.
type podWorker struct {
	node  *Node
	actor *sim.Actor
	key   sim.Key
	uid   types.UID

	admitted          bool
	inits, containers []*container
	// initsPassed counts the init containers that no longer hold up the next.
	initsPassed int
	address     string
	// sandboxAt is when the pod's network and volumes are ready. It is never until they can be mounted.
	sandboxAt time.Duration
	// shutdown is nil until the containers are told to stop.
	shutdown *shutdown
	// conditions is the list that the kubelet last worked out.
	conditions []corev1.PodCondition

	// next is the earliest time at which something more is due, and awaited the latest that must not be missed.
	next, awaited  time.Duration
	wait, deadline hold
}

func (p *podWorker) run(a *sim.Actor) error {
	p.sandboxAt = never
	a.OnExit(func(error) {
		p.stopWaiting()
		p.wait.release()
		for c := range p.eachContainer {
			c.tellEnd()
		}
	})
	for pod := p.current(); pod != nil; pod = p.current() {
		if p.containers == nil {
			p.inits = p.recall(pod, true)
			p.containers = p.recall(pod, false)
		}
		p.next, p.awaited = never, 0
		if err := p.pass(pod); err != nil {
			p.due(p.now() + retryDelay)
		}
		p.wait.until(p.node.world, pod, p.awaited, p.hurry())
		if p.next == never {
			a.Wait()
		} else {
			a.WaitAtMost(max(0, p.next-p.now()))
		}
	}
	return nil
}

// stopWaiting is for a pod that will start nothing more.
func (p *podWorker) stopWaiting() {
	p.node.unmounted.set(p, false)
	p.node.attachments.waiting.set(p, false)
	p.deadline.release()
}

func (p *podWorker) current() *corev1.Pod {
	if pod, ok := p.node.world.Objects().Get(p.key).(*corev1.Pod); ok && pod.UID == p.uid {
		return pod
	}
	return nil
}

func (p *podWorker) now() time.Duration { return p.node.world.Now() }

// due reports whether a time has come, and otherwise has the worker woken when it does.
func (p *podWorker) due(at time.Duration) bool {
	if at > p.now() {
		p.next = min(p.next, at)
	}
	return at <= p.now()
}

// await is [podWorker.due] for a time before which the world must not count as settled.
func (p *podWorker) await(at time.Duration) bool {
	if at != never && at > p.now() {
		p.awaited = max(p.awaited, at)
	}
	return p.due(at)
}

func (p *podWorker) after(low, high time.Duration) time.Duration {
	return p.now() + p.actor.Rand().Between(low, high)
}

func (p *podWorker) pass(pod *corev1.Pod) error {
	if kind.PodFinished(pod) {
		return p.clearAway(pod)
	}
	if !p.admitted {
		err := p.admit(pod)
		if !p.admitted {
			return err
		}
	}
	if p.shutdown == nil && pod.DeletionTimestamp == nil && !p.isPastDeadline(pod) {
		p.advance(pod)
		if !p.hasRunItsCourse() {
			return p.report(pod)
		}
	}
	if !p.stop(pod) {
		return nil
	}
	return p.report(pod) // The change wakes this worker again.
}

func (p *podWorker) advance(pod *corev1.Pod) {
	if p.sandboxAt == never && p.mountVolumes(pod) {
		p.sandboxAt = p.after(200*time.Millisecond, 3*time.Second)
	}
	if !p.due(p.sandboxAt) {
		return
	}
	if p.address == "" {
		p.address = p.node.addressFor(pod)
	}
	p.node.unmounted.set(p, false)
	for i, c := range p.inits {
		c.advance(pod, &pod.Spec.InitContainers[i])
		if i == p.initsPassed {
			if !c.letsTheNextStart() {
				return
			}
			p.initsPassed++
		}
	}
	inHook := false
	for i, c := range p.containers {
		// Containers are started one by one, so a postStart hook holds up those after it.
		if !inHook || c.running() {
			c.advance(pod, &pod.Spec.Containers[i])
		}
		inHook = inHook || c.inPostStart
	}
}

// hasRunItsCourse reports whether nothing but sidecars will run again.
func (p *podWorker) hasRunItsCourse() bool {
	for _, c := range p.inits {
		if c.ended() && !c.completed() {
			return true
		}
	}
	return all(p.containers, (*container).ended)
}

// isPastDeadline counts from the pod's start time, which outlasts a reboot.
func (p *podWorker) isPastDeadline(pod *corev1.Pod) bool {
	if pod.Spec.ActiveDeadlineSeconds == nil || pod.Status.StartTime == nil {
		return false
	}
	w := p.node.world
	left := pod.Status.StartTime.Add(seconds(*pod.Spec.ActiveDeadlineSeconds)).Sub(w.Time())
	at := p.now().Truncate(time.Second) + left
	p.deadline.until(w, pod, at, func() {}) // A busy world need not be played up to a distant deadline.
	if !p.due(at) {
		return false
	}
	p.beginShutdown(pod).pastDeadline = true
	return true
}

// clearAway removes a pod that has ended, once it is deleted.
func (p *podWorker) clearAway(pod *corev1.Pod) error {
	// The phase may be somebody else's word.
	p.stopWaiting()
	for c := range p.eachContainer {
		c.kill()
	}
	if grace := pod.DeletionGracePeriodSeconds; grace == nil || *grace == 0 {
		return nil // It is not deleted, or only finalizers hold it.
	}
	r := sim.Deletion(pod)
	r.Delete.GracePeriodSeconds = new(int64)
	_, err := p.actor.Do(r)
	return err
}

func (p *podWorker) eachContainer(yield func(*container) bool) {
	for _, containers := range [...][]*container{p.inits, p.containers} {
		for _, c := range containers {
			if !yield(c) {
				return
			}
		}
	}
}

// seconds caps a time at a century, so that sums of a few cannot overflow.
func seconds[N int32 | int64 | float64](n N) time.Duration {
	const century = 100 * 365 * 24 * 60 * 60
	return time.Duration(min(float64(n), century) * float64(time.Second))
}
