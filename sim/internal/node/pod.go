package node

import (
	"slices"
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

	inits, containers []*container
	address           string
	// sandboxAt is when the pod's network and volumes are ready. It is never until they can be mounted.
	sandboxAt time.Duration
	// stopAt is when the containers will have ended, once the pod is being deleted. Those that trap SIGTERM
	// may take until killAt.
	stopAt, killAt time.Duration
	// next is the earliest time at which something more is due.
	next time.Duration
	// awaited is the latest time that the last pass was told to await.
	awaited time.Duration
	// wait keeps the world from settling until waitEnd, while a grace period or a probe's delay runs.
	wait    *sim.Timer
	waitEnd time.Duration
}

func (p *podWorker) run(a *sim.Actor) error {
	p.sandboxAt, p.stopAt, p.killAt = never, never, never
	a.OnExit(func(error) {
		p.node.unmounted.set(p, false)
		p.node.attachments.waiting.set(p, false)
		p.waitUntil(0, nil, nil)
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
		p.announceWait(pod)
		if p.next == never {
			a.Wait()
		} else {
			a.WaitAtMost(max(0, p.next-p.now()))
		}
	}
	return nil
}

// announceWait tells the world what the pod still has to wait for.
func (p *podWorker) announceWait(pod *corev1.Pod) {
	if p.stopAt != never {
		// A process that has ignored SIGTERM may still exit at any time.
		p.waitUntil(p.stopAt, pod, func() {
			p.stopAt = p.now()
			p.actor.Wake()
		})
		return
	}
	readyAt := p.awaited
	for _, containers := range [][]*container{p.inits, p.containers} {
		for _, c := range containers {
			if c.running() {
				readyAt = max(readyAt, c.readyAt)
			}
		}
	}
	p.waitUntil(readyAt, pod, nil)
}

func (p *podWorker) waitUntil(end time.Duration, pod *corev1.Pod, hurry func()) {
	if end == p.waitEnd {
		return
	}
	if p.wait != nil {
		p.wait.Stop()
	}
	p.wait, p.waitEnd = nil, end
	if end > p.now() {
		p.wait = p.node.world.AwaitPod(pod, end, hurry)
	}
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
	switch {
	case pod.DeletionTimestamp != nil:
		return p.terminate(pod)
	case kind.PodFinished(pod):
		for _, sidecar := range p.inits {
			sidecar.kill()
		}
		return nil
	}
	if p.sandboxAt == never && p.mountVolumes(pod) {
		p.sandboxAt = p.after(200*time.Millisecond, 3*time.Second)
	}
	if p.due(p.sandboxAt) {
		if p.address == "" {
			p.address = p.node.nextAddress()
		}
		p.advance(pod)
	}
	return p.report(pod)
}

func (p *podWorker) advance(pod *corev1.Pod) {
	p.node.unmounted.set(p, false)
	for i, c := range p.inits {
		if c.advance(pod, &pod.Spec.InitContainers[i]); !c.letsTheNextStart() {
			return
		}
	}
	for i, c := range p.containers {
		c.advance(pod, &pod.Spec.Containers[i])
	}
}

// terminate lets the containers take a few seconds to stop, and then removes the pod.
func (p *podWorker) terminate(pod *corev1.Pod) error {
	all := slices.Concat(p.inits, p.containers)
	grace := time.Duration(*pod.DeletionGracePeriodSeconds) * time.Second
	if p.stopAt == never {
		p.signal(all)
		switch {
		case !slices.ContainsFunc(all, (*container).running):
			p.stopAt = p.now()
		case grace > 0 && len(p.node.runtime.SlowStops) > 0:
			p.stopAt = p.now() + grace
			(*p.node.runtime.SlowStops[0])(pod)
		default:
			p.stopAt = p.after(0, min(grace, 5*time.Second))
		}
	}
	p.stopAt, p.killAt = min(p.stopAt, p.now()+grace), min(p.killAt, p.now()+grace)
	if !p.due(p.stopAt) || !p.stop(all) {
		return nil
	}
	if madeByJob(pod) && !kind.PodFinished(pod) {
		return p.reportStopped(pod) // The change wakes this worker again.
	}
	if grace == 0 {
		return nil // Only finalizers hold the pod now.
	}
	r := sim.Deletion(pod)
	r.Delete.GracePeriodSeconds = new(int64)
	_, err := p.actor.Do(r)
	return err
}
